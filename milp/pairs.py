"""The pairs of a request and a node, a block at a time, so that no table need hold them all."""

from collections.abc import Iterator

import numpy as np

from scenarios.model import Bools, Floats, Ints, Requests, Topology
from scenarios.simulation.ledger import eq1, has_room, room

BLOCK = 250_000
"""The most pairs in a block."""
_WORTH_HALVING = 4000
"""Below so many needless pairs, one more block would take longer than they do."""


def origins(topology: Topology, requests: Requests) -> Ints:
    """Per request, its gateway and tier as one number: its row in `eligible`, with those two axes joined."""
    return requests.gateway * len(topology.tiers) + requests.tier


def by_gateway(requests: Requests, *first: np.ndarray) -> Ints:
    """An order in which neighbours have the same nodes to choose among, after any keys that come `first`."""
    return np.lexsort([requests.tier, requests.gateway, *first])


def blocks(
    topology: Topology, requests: Requests, order: Ints, most: int = BLOCK
) -> Iterator[tuple[Ints, Ints]]:
    """Runs of the rows in `order`, each with the nodes for which any of them is eligible."""
    eligible = topology.eligible.reshape(-1, len(topology))
    origin, counts = origins(topology, requests), eligible.sum(axis=1)
    waiting = [order] if len(order) else []
    while waiting:
        rows = waiting.pop()
        own = origin[rows]
        nodes = np.flatnonzero(eligible[np.unique(own)].any(axis=0))
        pairs, needed = len(rows) * len(nodes), int(counts[own].sum())
        sparse = pairs > 2 * needed + _WORTH_HALVING and len(rows) > 256
        if len(rows) > 1 and (pairs > most or sparse):
            waiting += np.array_split(rows, 2)[::-1]
        else:
            yield rows, nodes


def eligible(topology: Topology, requests: Requests, nodes: Ints) -> Bools:
    """requests x `nodes`: Eq. 4 lets the request go there."""
    return _rows(topology.eligible.reshape(-1, len(topology)), origins(topology, requests), nodes)


def allowed(topology: Topology, requests: Requests, nodes: Ints) -> Bools:
    """requests x `nodes`: it is eligible, and would fit if the node were empty."""
    fits_alone = has_room(requests.demand(topology)[..., None], room(topology.capacity[:, nodes]))
    return eligible(topology, requests, nodes) & fits_alone


def costs(topology: Topology, requests: Requests, nodes: Ints) -> Floats:
    """requests x `nodes`: Eq. 1."""
    network_cost = _rows(topology.network_cost, requests.gateway, nodes)
    demand = requests.demand(topology)[..., None]
    return eq1(demand, topology.prices[:, nodes], requests.size[:, None], network_cost)


def placeable(topology: Topology, requests: Requests) -> Bools:
    """Per request, whether any node is allowed. Most fit on their largest node, which settles it."""
    capacity = topology.capacity
    by_size = np.argsort(-capacity.argsort(axis=1).argsort(axis=1).min(axis=0))
    largest = by_size[topology.eligible[:, :, by_size].argmax(axis=2)][requests.gateway, requests.tier]
    found = has_room(requests.demand(topology), room(capacity[:, largest]))
    found &= topology.eligible[requests.gateway, requests.tier, largest]
    doubtful = np.flatnonzero(~found)
    for rows, nodes in blocks(topology, requests, doubtful[by_gateway(requests.take(doubtful))]):
        found[rows] = allowed(topology, requests.take(rows), nodes).any(axis=1)
    return found


def _rows(table: np.ndarray, rows: Ints, columns: Ints) -> np.ndarray:
    distinct, which = np.unique(rows, return_inverse=True)
    return table[np.ix_(distinct, columns)][which]
