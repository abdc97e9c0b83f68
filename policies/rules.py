"""The simple rules. Each chooses among the nodes that fit, and declines only when none does."""

import numpy as np

from policies.interface import Task
from scenarios.model import Floats
from scenarios.view import Nodes, Request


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
    """The least room left afterwards, as shares of the node's CPU and memory."""
    cpu_left = (nodes.free_cpu - request.cpu) / nodes.cpu
    return least(cpu_left + (nodes.free_memory - request.memory) / nodes.memory, nodes)


def least_loaded(request: Request, nodes: Nodes) -> int | None:
    """The fewest running requests, ties to the faster node."""
    return least(nodes.running - nodes.mips / (2 * nodes.mips.max()), nodes)


def soonest(request: Request, nodes: Nodes) -> int | None:
    """The soonest response, if the node stayed as busy as it is now."""
    return least(nodes.response_time, nodes)


class RoundRobin:
    """The next node that fits, with one turn order for each tier."""

    def __init__(self) -> None:
        self._last: dict[str, int] = {}

    def start(self, task: Task) -> None:
        self._last.clear()

    def place(self, request: Request, nodes: Nodes) -> int | None:
        (fitting,) = nodes.fits.nonzero()
        if not len(fitting):
            return None
        after = fitting.searchsorted(self._last.get(request.tier, -1), side="right")
        self._last[request.tier] = node = int(fitting[after % len(fitting)])
        return node


class Random:
    """Any node that fits, each as likely as the others."""

    def __init__(self) -> None:
        self._rng = np.random.default_rng(0)

    def start(self, task: Task) -> None:
        self._rng = task.rng()

    def place(self, request: Request, nodes: Nodes) -> int | None:
        (fitting,) = nodes.fits.nonzero()
        return int(fitting[int(self._rng.random() * len(fitting))]) if len(fitting) else None
