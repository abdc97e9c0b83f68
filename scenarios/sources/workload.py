"""Generated requests, and the columns that a trace lacks."""

from statistics import NormalDist

import numpy as np

from scenarios.model import Floats, Ints, Table, limits
from scenarios.model.tables import TIERS
from scenarios.sources.blocks import RequestsBlock

# Instances of the Google ClusterData 2019 sample (CC-BY 4.0), by tier: their share, and the quantiles of
# their sizes. The ends of the distribution are a quarter of the 5th percentile, and the largest seen.
TIER_SHARE = np.array([0.544, 0.093, 0.364])
_LEVELS = [-4, *map(NormalDist().inv_cdf, (0.05, 0.25, 0.5, 0.75, 0.95, 0.99)), 4]
_QUANTILES = {
    "cpu": [
        [0.0014, 0.0051, 0.0077, 0.016, 0.045, 0.084, 0.45],
        [0.0042, 0.0057, 0.010, 0.016, 0.032, 0.065, 0.58],
        [0.0002, 0.0052, 0.012, 0.022, 0.097, 0.17, 0.58],
    ],
    "memory": [
        [0.0010, 0.0026, 0.0040, 0.0092, 0.065, 0.19, 0.29],
        [0.0015, 0.0016, 0.0036, 0.0065, 0.033, 0.068, 0.26],
        [0.0003, 0.0013, 0.0020, 0.0074, 0.042, 0.078, 0.29],
    ],
}
_CORRELATION = 0.43  # between the normal scores of CPU and memory


def draw_sizes(count: int, nodes: Table, rng: np.random.Generator) -> Table:
    tier = _draw_tiers(count, nodes, rng)
    cpu, noise = rng.standard_normal((2, count))
    scores = {"cpu": cpu, "memory": _CORRELATION * cpu + np.sqrt(1 - _CORRELATION**2) * noise}
    table: Table = {"tier": tier}
    for resource, score in scores.items():
        table[resource] = np.empty(count)
        for code, quantiles in enumerate(_QUANTILES[resource]):
            curve = np.log([quantiles[0] / 4, *quantiles])
            table[resource][tier == code] = np.exp(np.interp(score[tier == code], _LEVELS, curve))
    return table


def drawn_columns(block: RequestsBlock) -> list[str]:
    """Those that `complete` draws where they are not given."""
    return ["gateway", "tier", "response_size", "arrival", "length"] + ["duration"] * (
        block.mean_duration is not None
    )


def complete(
    given: Table, block: RequestsBlock, nodes: Table, gateways: int, rng: np.random.Generator
) -> Table:
    """`given` with every other column drawn. Each has its own stream, which no other setting shifts."""
    count = len(given["cpu"])
    for_tier, for_gateway, for_response, for_length, for_arrival, for_duration = rng.spawn(6)
    demand = 1 / np.arange(1, gateways + 1) ** block.skew
    table: Table = {
        "tier": _draw_tiers(count, nodes, for_tier),
        "gateway": for_gateway.choice(gateways, count, p=demand / demand.sum()),
        "response_size": for_response.exponential(block.mean_response_size, count),
        "length": block.mean_length * _unit_mean(count, block.length_spread, for_length),
    }
    if block.mean_duration is not None:
        table["duration"] = np.maximum(for_duration.exponential(block.mean_duration, count), limits.SMALLEST)
    table |= given
    if "arrival" not in table:
        gap = 1 / block.rate if block.rate else _mean_gap(table, nodes, block.utilisation)
        table["arrival"] = np.cumsum(for_arrival.exponential(gap, count))
    return table


def _draw_tiers(count: int, nodes: Table, rng: np.random.Generator) -> Ints:
    share = TIER_SHARE * np.isin(np.arange(len(TIERS)), nodes["tier"])
    return rng.choice(len(TIERS), count, p=share / share.sum())


def _unit_mean(count: int, spread: float, rng: np.random.Generator) -> Floats:
    return rng.gamma(spread**-2, spread**2, count) if spread > 1e-9 else np.ones(count)


def _mean_gap(table: Table, nodes: Table, utilisation: float) -> float:
    """The time between arrivals at which the busiest tier's processors have the given utilisation."""
    work = np.bincount(table["tier"], table["length"], len(TIERS)) / len(table["tier"])
    speed = np.bincount(nodes["tier"], nodes["mips"], len(TIERS))
    return float((work[speed > 0] / speed[speed > 0]).max() / utilisation)
