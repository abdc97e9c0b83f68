"""The load on each tier, and generated nodes that are sized for one."""

from collections.abc import Collection, Sequence

import numpy as np

from scenarios.errors import WARNING
from scenarios.model import Floats, Table
from scenarios.model.tables import RESOURCES, TIERS, covering, lease_end
from scenarios.sources.blocks import NodesBlock, Tier

DEFAULT_LOAD = 0.9
Load = float | dict[Tier, float]


def tier_loads(nodes: Table, requests: Table, tiers: Sequence[str]) -> Floats:
    """resources x tiers: demand over capacity. A lease counts for its share of the arrivals' time span."""
    span = np.ptp(requests["arrival"])
    held = np.minimum(requests["duration"] / span, 1) if span else 1.0
    return np.array(
        [_spread(nodes, nodes[name], requests, requests[name] * held, tiers) for name in _resources(nodes)]
    )


def processor_loads(nodes: Table, requests: Table, tiers: Sequence[str]) -> Floats:
    """Per tier, work offered a second over speed. NaN if all arrive at once."""
    count, span = len(requests["arrival"]), np.ptp(requests["arrival"])
    # n arrivals have n - 1 gaps between them
    seconds = span * count / (count - 1) if span else np.nan
    return _spread(nodes, nodes["mips"] * nodes["cores"], requests, requests["length"], tiers) / seconds


def peak_loads(nodes: Table, requests: Table, tiers: Sequence[str]) -> Floats:
    """resources x tiers: the most demand at any one time, over capacity."""
    arrival, covers = requests["arrival"], covering(tiers)
    end = np.maximum(lease_end(arrival, requests["duration"]), np.nextafter(arrival, np.inf))
    order = np.argsort(np.concatenate([end, arrival]), kind="stable")  # room is freed before it is taken
    asked, loads = np.tile(requests["tier"], 2)[order], []
    for name in _resources(nodes):
        capacity = np.bincount(nodes["tier"], nodes[name], len(tiers))
        change = np.concatenate([-requests[name], requests[name]])[order] / _in_reach(capacity, tiers)[asked]
        peaks = [(change * covers[asked, tier]).cumsum().max() for tier in range(len(tiers))]
        loads.append(peaks * (capacity > 0))
    return np.array(loads)


def size_nodes(
    block: NodesBlock, nodes: Table, requests: Table, tiers: Sequence[str], traced: Collection[str]
) -> list[str]:
    """Real machines keep their capacity, unless a load is given. Nodes have GPUs if requests need any.

    `traced` are the requests' columns that a trace gave. Returns what is to be said.
    """
    is_real, load = block.trace and "latitude" not in nodes, block.load or DEFAULT_LOAD
    if not requests["gpu"].any():
        nodes.pop("gpu", None)
    elif not is_real:
        nodes["gpu"] = nodes["cpu"].copy()
    if is_real and not block.load:
        return []
    if {"duration", "gpu"}.isdisjoint(traced):
        _scale_to_load(nodes, requests, tiers, load)
    elif lighter := _fit_to_trace(nodes, requests, tiers, load):
        loads = ", ".join(f"{tier} {each:.2g}" for tier, each in lighter.items())
        return [
            f"{WARNING}nodes are made large enough for the largest requests, so the peak load is less than "
            f"nodes.load ({loads}). For more contention, give fewer nodes or a higher requests.load."
        ]
    return []


def _scale_to_load(nodes: Table, requests: Table, tiers: Sequence[str], load: Load) -> None:
    """Scale CPU and memory by one factor, so that the scarcer has the given load. GPUs get their own."""
    loads = tier_loads(nodes, requests, tiers)
    loads[:2] = loads[:2].max(axis=0)
    _scale(nodes, loads, load)


def _fit_to_trace(nodes: Table, requests: Table, tiers: Sequence[str], load: Load) -> dict[str, float]:
    """Scale each resource to the load at its peak, but leave no node too small for a request of its tier.

    Returns the tiers that had to stay below their load for that, with the load that they have.
    """
    _scale(nodes, peak_loads(nodes, requests, tiers), load)
    wanted, allowed = peak_loads(nodes, requests, tiers).max(axis=0), covering(tiers)[requests["tier"]]
    for name in _resources(nodes):
        largest = np.array([requests[name][rows].max(initial=0) for rows in allowed.T])
        nodes[name] = np.maximum(nodes[name], largest[nodes["tier"]])
    reached = peak_loads(nodes, requests, tiers).max(axis=0)
    return {
        tier: float(reached[code])
        for code, tier in enumerate(TIERS)
        for group, _ in _groups(load)
        if code in group and wanted[code] == wanted[group].max() and reached[code] < 0.99 * wanted[code]
    }


def _scale(nodes: Table, loads: Floats, load: Load) -> None:
    for group, target in _groups(load):
        for name, of_tiers in zip(_resources(nodes), loads, strict=True):
            if busiest := of_tiers[group].max(initial=0):
                nodes[name][np.isin(nodes["tier"], group)] *= busiest / target


def _groups(load: Load) -> list[tuple[list[int], float]]:
    """Tiers that keep their ratio, and the busiest one's load. Those that a mapping omits are a group."""
    named = {TIERS.index(tier): value for tier, value in load.items()} if isinstance(load, dict) else {}
    others = [tier for tier in range(len(TIERS)) if tier not in named]
    return [
        *(([tier], each) for tier, each in named.items()),
        (others, DEFAULT_LOAD if isinstance(load, dict) else load),
    ]


def _spread(nodes: Table, supply: Floats, requests: Table, demand: Floats, tiers: Sequence[str]) -> Floats:
    """Per tier. A request that may go to several counts on each in proportion to its capacity."""
    capacity = np.bincount(nodes["tier"], supply, len(tiers))
    asked = np.bincount(requests["tier"], demand, len(tiers))
    return (asked / _in_reach(capacity, tiers)) @ covering(tiers) * (capacity > 0)


def _in_reach(capacity: np.ndarray, tiers: Sequence[str]) -> Floats:
    """Per tier of request, the capacity that it may use; infinite if none, so that it adds no load."""
    within = covering(tiers) @ capacity
    return np.where(within > 0, within, np.inf)


def _resources(nodes: Table) -> list[str]:
    return [name for name in RESOURCES if name in nodes]
