"""Nodes and paths drawn from Tables II and III of the FDQN paper. Rows follow `TIERS`."""

from typing import Any

import numpy as np

from scenarios.model import Floats, Table
from scenarios.model.tables import TIERS
from scenarios.sources.blocks import NodesBlock, PathsBlock

CAPACITY_RATIO = np.array([60, 3.75, 1])
PRICE = np.array([0.032339, 0.080848, 0.485090])
PUE = np.array([[1.25, 1.55], [1.55, 1.8], [2, 2.5]])
BANDWIDTH = np.array([[100, 150], [10, 15], [1, 1.5]])  # Gb/s
DISTANCE = np.array([[100, 120], [10, 20], [3, 5]])  # km
HOPS = np.array([[100, 100], [12, 13], [1, 10]])

# The paper gives no times or watts.
SECONDS_PER_KM = 5e-6  # light in fibre
SECONDS_PER_HOP = 2e-4
EDGE_IDLE_WATTS, EDGE_BUSY_WATTS = 80, 110


def draw_nodes(block: NodesBlock, rng: np.random.Generator) -> Table:
    """Nodes whose capacities are the bare ratios."""
    counts = block.cloud, block.medium, block.edge
    tier = np.repeat(np.arange(len(TIERS)), counts)
    rank = np.concatenate([np.arange(count) for count in counts])
    size = CAPACITY_RATIO[tier]
    energy_cost = PRICE[tier] * rng.uniform(*PUE[tier].T)
    return {
        "name": np.array([f"{TIERS[t]}-{r + 1}" for t, r in zip(tier, rank, strict=True)], object),
        "tier": tier,
        "cpu": size.copy(),
        "memory": size.copy(),
        "cpu_cost": block.cpu_weight * energy_cost,
        "memory_cost": block.memory_weight * energy_cost,
        "mips": block.edge_mips * size * np.array(block.speeds, float)[rank % len(block.speeds)],
        "idle_power": EDGE_IDLE_WATTS * size,
        "busy_power": EDGE_BUSY_WATTS * size,
    }


def draw_paths(block: PathsBlock, nodes: Table, rng: np.random.Generator, real_km: Floats | None) -> Table:
    """gateways x nodes matrices. `real_km` replaces the drawn distances where it is not NaN."""
    tier = nodes["tier"]
    bandwidth, distance, hops = np.moveaxis(rng.random((block.gateways, 3, len(tier))), 1, 0)
    bandwidth = _between(BANDWIDTH[tier], bandwidth)
    distance = _between(DISTANCE[tier], distance)
    hops = np.floor(_between(HOPS[tier] + [0, 1], hops))
    weight: Any = block.network_weight
    if isinstance(weight, dict):
        weight = np.array([weight.get(name, 0) for name in TIERS])[tier]
    route = np.ones(hops.shape, bool)
    if real_km is not None:
        distance = np.where(np.isnan(real_km), distance, real_km)
        if block.radius is not None:
            route = ~(real_km > np.maximum(block.radius, np.nanmin(real_km, axis=1, keepdims=True)))
    return {
        "route": route,
        "latency": SECONDS_PER_KM * distance + SECONDS_PER_HOP * hops,
        "bandwidth": bandwidth,
        "distance": distance,
        "hops": hops,
        "network_cost": weight * hops * distance / bandwidth,
    }


def _between(ranges: np.ndarray, share: Floats) -> Floats:
    return ranges[:, 0] + share * (ranges[:, 1] - ranges[:, 0])
