"""Rules that look only at which nodes fit."""

import numpy as np

from policies.interface import Task
from scenarios.request import Request
from scenarios.view import Nodes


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
