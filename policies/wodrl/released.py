"""Runs the models of version 0.1.0 as they ran then."""

import zlib

import numpy as np

from policies.interface import Task
from policies.learning.placing import Placer
from policies.wodrl.pricing import Pricing
from scenarios.model import UNPLACED, Floats, Ints
from scenarios.request import Request
from scenarios.view import Nodes

_BIDS = 6  # the length of a whale on `response_time`
_SPEEDS, _PER_HALVING = 24, 2  # speed classes, in geometric steps down from the tier's fastest node
_LEVELS = 12  # backlogs at which a class's values are held; those between them are interpolated


def problem(task: Task, layout: Ints, whale: Floats) -> "FixedPrices | Auction | None":
    """What runs a model, if its shape says that it is of that version."""
    if task.objective.timed:
        return Auction(task) if len(whale) == _BIDS else None
    return FixedPrices(task.topology, task.requests, task.horizon) if layout.ndim == 2 else None


class FixedPrices(Pricing):
    """On `cost`, prices open at the table's on any nodes of the same names, and are never settled anew."""

    watchful = False

    def misfit(self, layout: Ints) -> str | None:
        names, tiers = self._task.topology.names, self._task.topology.tier
        if len(layout) != len(names):
            return f"it holds prices for {len(layout)} nodes, not {len(names)}"
        here = np.c_[tiers, [zlib.crc32(name.encode()) for name in names]]
        for node in np.flatnonzero((layout != here).any(axis=1)):
            return (
                f"it holds a price for each node, and had another name or tier in the place of {names[node]}"
            )
        return None

    def carried_over(self, task: Task, table: Floats, layout: Ints) -> Floats:
        return table


class Auction:
    """On `response_time`, each node that fits bids, and the lowest bid wins."""

    dimensions = _BIDS

    def __init__(self, task: Task) -> None:
        topology, expected = task.topology, task.requests
        self._topology = topology
        self._fastest, self._length = np.empty((2, len(topology)))  # per node, those of its tier
        for tier in np.unique(topology.tier):
            own, lengths = topology.tier == tier, expected.length[topology.covers[expected.tier, tier]]
            self._fastest[own] = fastest = topology.mips[own].max()
            self._length[own] = (lengths if len(lengths) else expected.length).mean() or fastest
        self._slowness = self._fastest / topology.mips
        speed = np.minimum(np.rint(np.log2(self._slowness) * _PER_HALVING), _SPEEDS - 1).astype(np.int64)
        self._cells = (topology.tier * _SPEEDS + speed) * _LEVELS

    def misfit(self, layout: Ints) -> str | None:
        for node in np.flatnonzero(~np.isin(self._cells, layout)):
            name, tier = self._topology.names[node], self._topology.tiers[self._topology.tier[node]]
            speed = f"{1 / self._slowness[node]:.0%} of the tier's best speed"
            return f"it was trained on no node like {name}: in the {tier} tier, with {speed}"
        return None

    def carried_over(self, task: Task, table: Floats, layout: Ints) -> Floats:
        return table

    def placer(self, table: Floats, whale: Floats) -> Placer:
        (travel, crowd, queue), (wait, future, tilt) = 4.0 ** whale[:3], whale[3:]
        pace = self._slowness**-tilt / self._topology.mips
        unit, cells = (1 + future) ** 2 * (self._length / self._fastest), np.arange(len(table))

        def worth(backlog: Floats) -> Floats:
            level = (_LEVELS - 1) * backlog / (backlog + 2 * self._length)
            return np.interp(self._cells + level, cells, table)

        def place(request: Request, nodes: Nodes) -> int:
            length, backlog = request.length, nodes.backlog
            # bid = (length + 2 x min(running x length, backlog)) / speed + travel + the worth forgone,
            # each with the whale's weight
            overlap = np.minimum(crowd * nodes.running * length, queue * backlog)
            bids = pace * (length + 2 * overlap + wait**3 / 2 * backlog) + travel * nodes.travel
            bids += unit * np.maximum(worth(backlog) - worth(backlog + length), 0)
            return int(np.where(nodes.fits, bids, np.inf).argmin()) if nodes.fits.any() else UNPLACED

        return place
