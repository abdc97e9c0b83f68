"""Rules that take the node with the least score."""

import numpy as np

from scenarios.model import Floats
from scenarios.request import Request
from scenarios.view import Nodes


def least(score: Floats, nodes: Nodes) -> int | None:
    """The first node with the least score among those that fit."""
    fits = nodes.fits
    node = np.where(fits, score, np.inf).argmin()
    return int(node) if fits[node] else None


def cheapest(request: Request, nodes: Nodes) -> int | None:
    """The least Eq. 1 cost."""
    return least(nodes.cost, nodes)


def nearest(request: Request, nodes: Nodes) -> int | None:
    """The least latency."""
    return least(nodes.latency, nodes)


def best_fit(request: Request, nodes: Nodes) -> int | None:
    """The least room left afterwards, summed over the resources as shares of the node's."""
    left = nodes.free - np.array(request.demand)[:, None]
    return least(np.divide(left, nodes.capacity, out=left, where=nodes.capacity > 0).sum(axis=0), nodes)


def least_loaded(request: Request, nodes: Nodes) -> int | None:
    """The fewest running requests, ties to the faster node."""
    return least(nodes.running - nodes.mips / (2 * nodes.mips.max()), nodes)


def soonest(request: Request, nodes: Nodes) -> int | None:
    """The soonest response, if the node stayed as busy as it is now."""
    return least(nodes.response_time, nodes)


def greedy(request: Request, nodes: Nodes) -> int | None:
    """The least objective for this request, if nothing else arrived."""
    return least(nodes.objective, nodes)
