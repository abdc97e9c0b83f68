"""Bounds from prices on capacity: the Lagrangian dual of Eqs. 2-3.

Charge each request for the room that it holds, let it take its cheapest option whatever the others do, and
refund the price of all capacity. For any prices >= 0 the total is at most the cost of any feasible plan,
and for the best prices it is the LP bound. So a bound never depends on how well the search for prices went.

The search smooths each request's minimum to a soft minimum and lowers its temperature in steps.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from milp.bounds.ascent import Point, newton, quasi_newton
from milp.budget import Budget
from milp.group import Group
from milp.holding import Holding
from scenarios.model import Floats, Ints

_NEWTON_VARIABLES = 260
_ROUNDING = 1e-13
"""More than the relative error of the sums in a bound."""


@dataclass(frozen=True, eq=False)
class Dual:
    """Prices, and what they prove: every feasible plan has `cost + decline * declined >= value`."""

    prices: Floats  # nodes x resources x instants
    decline: float  # the price of declining a request; infinite where none may be
    value: float

    def cost_bound(self, declined: int) -> float:
        """No plan that declines at most so many requests costs less."""
        return self.value - self.decline * declined if declined else self.value


class Piece(NamedTuple):
    """Some of a group's requests. The dual is a sum over requests, and so over pieces."""

    nodes: Ints  # those that they may go to
    cost: Floats  # nodes x requests
    holding: Holding
    weight: Floats | None = None  # how many requests each stands for, in a sample

    def priced_options(self, prices: Floats, decline: float) -> Floats:
        """(nodes + 1) x requests: each option's priced cost. Declining is last, so `UNPLACED` indexes it."""
        table = np.empty((len(self.cost) + 1, self.cost.shape[1]))
        np.add(self.cost, self.holding.charges(prices[self.nodes]), out=table[:-1])
        table[-1] = decline
        return table

    def weighed(self, values: Floats) -> Floats:
        return values if self.weight is None else values * self.weight


def priced_options(group: Group, cost: Floats, prices: Floats, decline: float) -> Floats:
    """`Piece.priced_options` of a whole group."""
    return Piece(np.arange(len(cost)), cost, group.holding).priced_options(prices, decline)


def proven(group: Group, prices: Floats, decline: float, paid: float, declines: bool) -> Dual:
    """The dual at which the requests' least priced costs add up to `paid`."""
    # value = the sum of each request's least priced cost - the sum of price x room
    refund = float((prices * group.room).sum())
    return Dual(prices, decline, paid - refund - _ROUNDING * (paid + refund) * bool(refund or declines))


def softness(group: Group, size: Floats) -> Floats:
    """A larger request is smoothed more, so that all change their minds over a like range of prices."""
    return 0.1 + 0.45 * (size / group.typical_size).sum(axis=0)


def solve_dual(
    group: Group,
    cost: Floats,
    budget: Budget,
    *,
    decline: float,
    declined: int | None = None,
    start: Floats | None = None,
    temperatures: tuple[float, float] = (1, 1e-4),
    evaluations: int = 1000,
    detail: int = 100,
) -> Dual:
    """Good prices for the least cost, where declining a request costs `decline`.

    If `declined` is given, at most so many may be declined, and `decline` is only a first guess at the price.
    Temperatures are shares of a typical priced cost. About `detail` instants of each lease are priced.
    """
    thin = group.thinned(detail)
    kept = np.searchsorted(group.instants, thin.instants)
    prices = np.zeros(thin.shape) if start is None else np.ascontiguousarray(start[:, :, kept])
    whole = Piece(np.arange(len(cost)), cost, thin.holding)
    best = ascend(thin, [whole], Dual(prices, decline, -np.inf), declined, temperatures, evaluations, budget)
    everywhere = np.zeros(group.shape)
    everywhere[:, :, kept] = best.prices
    return Dual(everywhere, best.decline, best.value)


def ascend(
    group: Group,
    pieces: Sequence[Piece],
    start: Dual,
    declined: int | None,
    temperatures: tuple[float, float],
    evaluations: int,
    budget: Budget,
) -> Dual:
    """The best dual that is found from `start`. If the pieces are a sample, its value proves nothing."""
    smooth = _Smoothed(group, pieces, np.inf if declined == 0 else start.decline, declined or 0, start.prices)
    method = newton if len(group.instants) == 1 and start.prices.size <= _NEWTON_VARIABLES else quasi_newton
    temperature, coldest = temperatures
    if method is quasi_newton and evaluations < 500:  # too few to gain from the coldest steps
        temperature, coldest = min(temperature, 0.3), max(coldest, 1e-3)
    stages = 1 + max(0, round(np.log(temperature / coldest) / np.log(4)))
    for stage in np.geomspace(temperature, coldest, stages):
        if budget.spent:
            break
        smooth.cool(stage)
        enough = len(group) * smooth.temperature * min(1e-3, max(stage, 1e-4) / 10)
        allowance = _allowance(max(evaluations // stages, 2), budget)
        smooth.accept(method(smooth, smooth.variables(), enough, allowance))
    return smooth.best


def _allowance(count: int, budget: Budget) -> Iterator[None]:
    for _ in range(count):
        if budget.spent:
            return
        yield None


class _Smoothed:
    """The smoothed dual, of the scaled prices and then the price of declining. Keeps the best true dual."""

    def __init__(
        self, group: Group, pieces: Sequence[Piece], decline: float, declined: int, prices: Floats
    ) -> None:
        self._group, self._pieces, self._declined = group, pieces, declined
        self._prices, self._decline = prices, decline
        self._softness = [softness(group, piece.holding.size) for piece in pieces]
        self.best = proven(group, prices, decline, self._paid(), declined > 0)

    def cool(self, share: float) -> None:
        """Set the temperature, and scale the variables so that the curvature is of order 1."""
        group = self._group
        self.temperature = share * (self._paid() / len(group) or self._scale_of_free_requests())
        held = group.capacity * group.typical_size
        amounts = np.append(np.broadcast_to(held, group.shape), self._declined + 1)
        self._scale = np.sqrt(self.temperature / amounts)

    def variables(self) -> Floats:
        return np.append(self._prices, self._decline if self._declined else 0) / self._scale

    def accept(self, point: Point) -> None:
        self._prices, self._decline = self._unpack(point.at)

    def __call__(self, variables: Floats) -> Point:
        group, (prices, decline) = self._group, self._unpack(variables)
        paid = entropy = declines = 0.0
        loads, spread = np.zeros(group.shape), []
        for piece, soft in zip(self._pieces, self._softness, strict=True):
            shares = piece.priced_options(prices, decline)
            least, heat = shares.min(axis=0), self.temperature * soft
            # An option's share is exp(-(its priced cost - the least) / heat), over the sum of those.
            shares -= least
            shares *= -1 / heat
            np.exp(np.maximum(shares, -40, out=shares), out=shares)  # tinier numbers are slow to compute with
            total = shares.sum(axis=0)
            shares /= total
            weighed = piece.weighed(shares)
            loads[piece.nodes] += piece.holding.loads(weighed[:-1])
            paid += float(piece.weighed(least).sum())
            entropy += piece.weighed(heat) @ np.log(total)
            declines += weighed[-1].sum()
            if prices.size <= _NEWTON_VARIABLES:
                spread.append((piece, shares, heat, total))
        true = proven(group, prices, decline, paid, self._declined > 0)
        bound = true.cost_bound(self._declined)
        if bound >= self.best.cost_bound(self._declined):
            self.best = true
        # The slope in a price is load - room, and in that of declining, declines - those allowed.
        excess = np.append(loads - group.room, declines - self._declined)
        excess[-1] *= self._declined > 0
        return Point(variables, bound - entropy, excess * self._scale, partial(self._curvature, spread))

    def _curvature(self, spread: list[tuple[Piece, Floats, Floats, Floats]]) -> Floats:
        """Only for a single instant."""
        nodes, resources, _ = self._group.shape
        curvature = np.zeros((nodes * resources + 1,) * 2)
        for piece, *rest in spread:
            own = np.append(piece.nodes[:, None] * resources + np.arange(resources), -1)
            curvature[np.ix_(own, own)] += _covariance(piece, *rest)
        if not self._declined:
            curvature[-1] = curvature[:, -1] = 0
        return curvature * self._scale * self._scale[:, None]

    def _unpack(self, variables: Floats) -> tuple[Floats, float]:
        values = variables * self._scale
        return values[:-1].reshape(self._group.shape), float(values[-1]) if self._declined else self._decline

    def _paid(self) -> float:
        return sum(
            float(piece.weighed(piece.priced_options(self._prices, self._decline).min(axis=0)).sum())
            for piece in self._pieces
        )

    def _scale_of_free_requests(self) -> float:
        """A cost to measure by when every request's best option is free."""
        dearest = [each.cost.max(axis=0, where=np.isfinite(each.cost), initial=0) for each in self._pieces]
        return float(np.concatenate(dearest).mean() or (self._decline if 0 < self._decline < np.inf else 1))


def _covariance(piece: Piece, shares: Floats, heat: Floats, total: Floats) -> Floats:
    """That of what each request uses, over its temperature, summed over the requests."""
    nodes, resources, torn = len(piece.nodes), len(piece.holding.size), np.flatnonzero(total > 1 + 1e-7)
    each, roots = np.arange(nodes * resources).reshape(nodes, resources), heat**-0.5
    roots = roots if piece.weight is None else roots * piece.weight**0.5
    summed = np.zeros((each.size + 1, each.size + 1))
    for block in np.array_split(torn, 1 + len(torn) // 2048):
        # `take` keeps the rows contiguous, where an index would not.
        root, used = roots[block], np.empty((each.size + 1, len(block)))
        part, size = shares.take(block, axis=1), piece.holding.size.take(block, axis=1) * root
        np.multiply(part[:-1, None], size, out=used[:-1].reshape(nodes, resources, len(block)))
        used[-1] = part[-1] * root
        summed -= used @ used.T
        summed[each[:, :, None], each[:, None]] += (used[:-1] @ size.T).reshape(nodes, resources, resources)
        summed[-1, -1] += used[-1] @ root
    return summed
