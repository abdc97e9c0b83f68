"""Prices for a group that is too large for one table.

They are found on a sample of the requests. What they prove is then added up over every request and every
node, a block at a time, so a poor sample can loosen a bound but never make it false.
"""

import math
from dataclasses import replace

import numpy as np

from milp import pairs
from milp.bounds.dual import Dual, Piece, ascend, proven, softness
from milp.budget import Budget
from milp.group import Group
from scenarios.model import Floats, Ints

_PRICES = 100_000
"""The most that are sought at once."""
_DETAIL = 10
"""The instants of a typical lease that are priced."""


class Sample:
    def __init__(self, group: Group, most_pairs: int, budget: Budget) -> None:
        self._group, self._budget = group, budget
        self.relaxed = _relax(group)
        size = softness(self.relaxed, self.relaxed.size)
        width = sum(len(rows) * len(nodes) for rows, nodes in group.blocks()) / len(group)
        chance = _chances(size, max(most_pairs / width, 1))
        # Even steps through the requests, by gateway and size, give each kind its share.
        order = np.argsort(size, kind="stable")
        order = order[pairs.by_gateway(group.requests.take(order))]
        drawn = order[np.diff(np.floor(0.5 + np.cumsum(chance[order])), prepend=0) > 0]
        # Sizes are scaled so that it asks for as much as the group does. On full nodes, a little more would
        # not fit, and the prices would rise without end.
        whole = self.relaxed.holding
        held = whole.size * np.diff(whole.span, axis=0)
        asked = held[:, drawn] @ (1 / chance[drawn])
        scale = np.divide(held.sum(axis=1), asked, out=np.ones(len(asked)), where=asked > 0)
        scaled = replace(whole, size=whole.size * scale[:, None])
        self._pieces = [
            self._piece(rows, nodes)._replace(holding=scaled.take(rows), weight=1 / chance[rows])
            for rows, nodes in group.blocks(drawn)
        ]

    def search(
        self, decline: float, evaluations: int, declined: int | None = None, admissions: bool = False
    ) -> Dual:
        """Good prices, as for `solve_dual`, whose value is not yet known. `admissions` ignores cost."""
        pieces = [_without_cost(piece) for piece in self._pieces] if admissions else self._pieces
        # The sample may not fit where the group does, so it may always decline.
        price = decline if math.isfinite(decline) else self._group.admission_value
        start = Dual(np.zeros(self.relaxed.shape), price, -np.inf)
        found = ascend(self.relaxed, pieces, start, declined, (0.3, 1e-3), evaluations, self._budget)
        return Dual(found.prices, found.decline if declined else decline, -np.inf)

    def prove(self, dual: Dual, admissions: bool = False) -> Dual:
        """What prices prove. A request that there is no time for pays 0, which is less than its due."""
        least = np.zeros(len(self._group))
        for rows, nodes in self._group.blocks():
            if self._budget.spent:
                break
            piece = _without_cost(self._piece(rows, nodes)) if admissions else self._piece(rows, nodes)
            least[rows] = piece.priced_options(dual.prices, dual.decline).min(axis=0)
        return self.dual(dual, least)

    def dual(self, dual: Dual, least: Floats) -> Dual:
        """The same, given each request's least priced cost on any node."""
        paid = float(np.minimum(least, dual.decline).sum())
        return proven(self.relaxed, dual.prices, dual.decline, paid, math.isfinite(dual.decline))

    def _piece(self, rows: Ints, nodes: Ints) -> Piece:
        return Piece(nodes, self._group.cost_of(rows, nodes).T.copy(), self.relaxed.holding.take(rows))


def _relax(group: Group) -> Group:
    """The group with few enough instants to price, or with its mean load if they would miss most leases."""
    if len(group.instants) == 1:
        return group
    most = min(_PRICES, group.most_cells) / (len(group.nodes) * len(group.size))
    detail = min(_DETAIL, most * group.mean_span / len(group.instants))
    return group.thinned(detail) if detail >= min(2, group.mean_span) > 0 else group.averaged()


def _chances(size: Floats, count: float) -> Floats:
    """Of being drawn: in proportion to size, at most 1, and about `count` in all."""
    chance = size * count / size.sum()
    for _ in range(20):
        chance = np.minimum(chance, 1)
        chance *= count / chance.sum()
    return np.minimum(chance, 1)


def _without_cost(piece: Piece) -> Piece:
    return piece._replace(cost=np.where(np.isfinite(piece.cost), 0, np.inf))
