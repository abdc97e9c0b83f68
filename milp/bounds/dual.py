"""Bounds from prices on capacity: the Lagrangian dual of Eqs. 2-3.

Charge each request for the room that it holds, let it take its cheapest option whatever the others do, and
refund the price of all capacity. For any prices >= 0 the total is at most the cost of any feasible plan,
and for the best prices it is the LP bound. So a bound never depends on how well the search for prices went.

The search smooths each request's minimum to a soft minimum and lowers its temperature in steps.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from milp.bounds.ascent import Point, newton, quasi_newton
from milp.budget import Budget
from milp.group import Group
from scenarios.model import Floats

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


def options(group: Group, cost: Floats, prices: Floats, decline: float) -> Floats:
    """(nodes + 1) x requests: each option's priced cost. Declining is last, so `UNPLACED` indexes it."""
    table = np.empty((len(cost) + 1, len(group)))
    np.add(cost, group.charges(prices), out=table[:-1])
    table[-1] = decline
    return table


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
    smooth = _Smoothed(thin, cost, np.inf if declined == 0 else decline, declined or 0, prices)
    method = newton if len(thin.instants) == 1 and prices.size <= _NEWTON_VARIABLES else quasi_newton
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
    everywhere = np.zeros(group.shape)
    everywhere[:, :, kept] = smooth.best.prices
    return Dual(everywhere, smooth.best.decline, smooth.best.value)


def _allowance(count: int, budget: Budget) -> Iterator[None]:
    for _ in range(count):
        if budget.spent:
            return
        yield None


class _Smoothed:
    """The smoothed dual, of the scaled prices and then the price of declining. Keeps the best true dual."""

    def __init__(self, group: Group, cost: Floats, decline: float, declined: int, prices: Floats) -> None:
        self._group, self._cost, self._declined = group, cost, declined
        self._prices, self._decline = prices, decline
        # A larger request is smoothed more, so that all change their minds over a like range of prices.
        self._softness = 0.1 + 0.45 * (group.size / group.typical_size).sum(axis=0)
        self.best = self._true(prices, decline, options(group, cost, prices, decline).min(axis=0))

    def cool(self, share: float) -> None:
        """Set the temperature, and scale the variables so that the curvature is of order 1."""
        group = self._group
        typical = options(group, self._cost, self._prices, self._decline).min(axis=0).mean()
        self.temperature = share * (typical or self._scale_of_free_requests())
        held = group.capacity * group.typical_size
        self._scale = np.sqrt(
            self.temperature / np.append(np.broadcast_to(held, group.shape), self._declined + 1)
        )

    def variables(self) -> Floats:
        return np.append(self._prices, self._decline if self._declined else 0) / self._scale

    def accept(self, point: Point) -> None:
        self._prices, self._decline = self._unpack(point.at)

    def __call__(self, variables: Floats) -> Point:
        group, (prices, decline) = self._group, self._unpack(variables)
        shares = options(group, self._cost, prices, decline)
        least, heat = shares.min(axis=0), self.temperature * self._softness
        true = self._true(prices, decline, least)
        bound = true.cost_bound(self._declined)
        if bound >= self.best.cost_bound(self._declined):
            self.best = true
        # An option's share is exp(-(its priced cost - the least) / heat), over the sum of those.
        shares -= least
        shares *= -1 / heat
        np.exp(np.maximum(shares, -40, out=shares), out=shares)  # tinier numbers are slow to compute with
        total = shares.sum(axis=0)
        shares /= total
        # The slope in a price is load - room, and in that of declining, declines - those allowed.
        excess = np.append(group.loads(shares[:-1]) - group.room, shares[-1].sum() - self._declined)
        excess[-1] *= self._declined > 0
        curvature = partial(self._curvature, shares, heat, total)
        return Point(variables, bound - heat @ np.log(total), excess * self._scale, curvature)

    def _curvature(self, shares: Floats, heat: Floats, total: Floats) -> Floats:
        """The covariance of what each request uses, over its temperature. Only for a single instant."""
        (nodes, resources, _), torn = self._group.shape, np.flatnonzero(total > 1 + 1e-7)
        each = np.arange(nodes * resources).reshape(nodes, resources)
        curvature = np.zeros((each.size + 1, each.size + 1))
        for block in np.array_split(torn, 1 + len(torn) // 2048):
            root = heat[block] ** -0.5
            part, size = shares[:, block], self._group.size[:, block] * root
            used = np.vstack([(part[:-1, None] * size).reshape(each.size, len(block)), part[-1] * root])
            curvature -= used @ used.T
            curvature[each[:, :, None], each[:, None]] += (used[:-1] @ size.T).reshape(
                nodes, resources, resources
            )
            curvature[-1, -1] += used[-1] @ root
        if not self._declined:
            curvature[-1] = curvature[:, -1] = 0
        return curvature * self._scale * self._scale[:, None]

    def _unpack(self, variables: Floats) -> tuple[Floats, float]:
        values = variables * self._scale
        return values[:-1].reshape(self._group.shape), float(values[-1]) if self._declined else self._decline

    def _true(self, prices: Floats, decline: float, least: Floats) -> Dual:
        # value = the sum of each request's least priced cost - the sum of price x room
        paid, refund = float(least.sum()), float((prices * self._group.room).sum())
        return Dual(
            prices, decline, paid - refund - _ROUNDING * (paid + refund) * bool(refund or self._declined)
        )

    def _scale_of_free_requests(self) -> float:
        """A cost to measure by when every request's best option is free."""
        dearest = self._cost.max(axis=0, where=np.isfinite(self._cost), initial=0).mean()
        return float(dearest or (self._decline if 0 < self._decline < np.inf else 1))
