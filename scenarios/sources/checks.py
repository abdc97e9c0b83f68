"""What makes a scenario's results mislead though it loads. Every command says it."""

from collections.abc import Iterator

import numpy as np

from scenarios.errors import WARNING
from scenarios.model import Bools, Requests, Topology
from scenarios.simulation.ledger import has_room, room

NOT_THE_TRACES = (
    "gives no lengths, so they are generated. Response times, energy and processor utilisation follow from "
    "those, and are not the trace's."
)
_SHOWN = 5
_YEAR, _LONG = 365.25 * 86_400, 1e9


def warnings(topology: Topology, requests: Requests) -> Iterator[str]:
    # gateways x tiers: some node of the tier is in reach
    served = (topology.route.astype(np.float32) @ topology.members.T > 0)[requests.gateway, requests.tier]
    for rows, cause in (
        (~served, "their gateway reaches no node of their tier"),
        (served & ~_fit(topology, requests, served), "they are larger than every node that they may go to"),
    ):
        if rows.any():
            counts = np.bincount(requests.tier[rows], minlength=len(topology.tiers))
            by_tier = ", ".join(f"{n:,} {tier}" for tier, n in zip(topology.tiers, counts, strict=True) if n)
            yield (
                f"{WARNING}{rows.sum():,} of {len(rows):,} requests fit nowhere: {cause} ({by_tier}). "
                "Every policy fails them, and no gap counts them."
            )
    if len(apart := np.flatnonzero(~topology.route.any(axis=0))):
        names = ", ".join(topology.node_names(apart[:_SHOWN])) + ", ..." * (len(apart) > _SHOWN)
        count = f"{len(apart):,} of {len(topology):,}"
        yield f"{WARNING}{count} nodes are out of every gateway's reach ({names})."
    if (last := requests.arrival.max()) >= _LONG:
        yield (
            f"{WARNING}the last arrival is {last / _YEAR:,.0f} years after time 0, where times are exact "
            f"only to {np.spacing(last):.1g} s. Check `start`, the unit of arrival, and for stray zeros."
        )
    if len(deadlines := requests.deadline[np.isfinite(requests.deadline)]) and deadlines.min() >= _LONG:
        yield f"{WARNING}every deadline looks like a clock time, but is read as seconds from its arrival."


def _fit(topology: Topology, requests: Requests, served: Bools) -> Bools:
    """Per request that is `served`, whether some node that it may go to would hold it when empty."""
    demand, capacity = requests.demand(topology), room(topology.capacity)
    largest = np.zeros((len(demand), len(topology.tiers)))
    for of_tiers, asked in zip(largest, demand, strict=True):
        np.maximum.at(of_tiers, requests.tier, asked)
    # Most scenarios end here: each gateway reaches a node that would hold any request of the tier.
    ample = has_room(largest[:, :, None], capacity) & topology.members
    fits = (topology.route.astype(np.float32) @ ample.T > 0)[requests.gateway, requests.tier]
    rows = np.flatnonzero(served & ~fits & has_room(demand, capacity.max(axis=1)))
    for node in np.lexsort(capacity)[::-1]:
        if not len(rows):
            break
        may = topology.route[requests.gateway[rows], node] & topology.members[requests.tier[rows], node]
        fits[rows] = may & has_room(demand[:, rows], capacity[:, node])
        rows = rows[~fits[rows]]
    return fits
