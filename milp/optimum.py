"""The best plan for a scenario, or a plan and proof of how near to the best it is."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from milp.bounds.bracket import PROVEN, Bracket
from milp.budget import Budget
from milp.search.narrowing import Effort
from milp.splitting import split
from milp.threads import side_by_side
from milp.together import join, narrow_all
from scenarios.errors import RunError
from scenarios.model import Floats, Ints, Requests, Topology
from scenarios.simulation.ledger import Booking, replay


@dataclass(frozen=True)
class Bounds:
    """A plan's figures beside what any plan could reach."""

    admitted: int
    cost: float
    admitted_bound: int  # no plan admits more
    cost_bound: float  # no plan that admits at least as many requests in each group costs less


@dataclass(frozen=True)
class Totals(Bounds):
    """The same for a whole scenario, with its objective."""

    objective_value: float
    objective_bound: float  # for every placement of the same requests
    lowest_objective: float  # for every plan that admits as many in each group, whichever they are

    @property
    def objective_gap(self) -> float:
        return excess(self.objective_value, self.objective_bound)

    @property
    def gap(self) -> float:
        """By what share the objective may exceed the least."""
        return excess(self.objective_value, self.lowest_objective)

    @property
    def status(self) -> Literal["optimal", "bounded"]:
        return "optimal" if self.admitted == self.admitted_bound and self.gap <= PROVEN else "bounded"


@dataclass(frozen=True, eq=False)
class Solution(Totals):
    """A plan that the ledger has accepted, and its bounds."""

    plan: Ints  # per request in row order, its node or UNPLACED
    tiers: dict[str, Bounds]
    groups: dict[int, Bounds]  # those that were solved apart, by their first node
    admission_prices: Floats  # nodes x resources: admissions gained per extra unit
    cost_prices: Floats  # nodes x resources: cost saved per extra unit, at the same admissions
    interrupted: bool = False

    def within(self, nodes: Ints) -> Bounds:
        """The figures of the groups on these nodes."""
        return _sum([self.groups[node] for node in nodes.tolist() if node in self.groups])


def optimise(
    topology: Topology,
    requests: Requests,
    time_limit: float = 60,
    *,
    gap: float = PROVEN,
    strict: bool = False,
    solver: str | None = None,
    progress: Callable[[Totals], None] | None = None,
) -> Solution:
    """Admit the most requests, at the least objective.

    It returns when the admissions are proven and the objective is within a share `gap` of its bound, after
    `time_limit` seconds, or on Ctrl-C; with `strict`, also once it is proven that not all can be admitted.
    `progress` is called several times a second, in the calling thread.
    """
    budget = Budget(max(time_limit, 0))

    def watch(totals: Totals) -> None:
        if progress:
            progress(totals)
        if strict and totals.admitted_bound < len(requests):
            budget.stop()

    return search(topology, requests, Effort(gap, solver=solver), budget, watch)


def search(
    topology: Topology,
    requests: Requests,
    effort: Effort,
    budget: Budget,
    watch: Callable[[Totals], None] = lambda totals: None,
) -> Solution:
    brackets = [Bracket(group) for group in split(topology, requests)]
    if not topology.conditions.objective.timed:
        interrupted = narrow_all(brackets, effort, budget, lambda: watch(_totals(topology, _total(brackets))))
        return conclude(topology, requests, brackets, interrupted)
    from milp.pursuit import Pursuit  # it needs Numba, which a small problem of cost never waits for

    pursuit = Pursuit(topology, requests, brackets, budget)

    def show() -> None:
        watch(_totals(topology, _total(brackets), pursuit.figures))

    interrupted = side_by_side([partial(pursuit.run, effort)], budget, show)
    return conclude(topology, requests, brackets, interrupted, pursuit.plan, pursuit.figures)


def conclude(
    topology: Topology,
    requests: Requests,
    brackets: Sequence[Bracket],
    interrupted: bool = False,
    plan: Ints | None = None,
    figures: tuple[float, float, float] | None = None,
) -> Solution:
    """Have the ledger check a plan: the brackets' own, or else one that was found for another objective."""
    plan = join(brackets, len(requests)) if plan is None else plan
    booking, prices = replay(topology, requests, plan), np.zeros((2, *topology.capacity.T.shape))
    if (booking.plan != plan).any():
        raise RunError("the ledger refused the solver's plan; please report this scenario")
    groups, tiers = {}, dict[str, list[Bounds]]()
    for bracket in brackets:
        group = bracket.group
        own = bracket.offer(group.local(plan)) if figures else bracket.best
        groups[int(group.nodes[0])] = bounds = _bounds(bracket, own)
        tiers.setdefault(group.tier, []).append(bounds)
        prices[:, group.nodes] = bracket.worth
    total = _sum(list(groups.values()))
    # The two costs are the same terms summed in another order.
    cost_bound = booking.cost if total.cost_bound >= total.cost else min(total.cost_bound, booking.cost)
    whole = Bounds(booking.admitted, booking.cost, total.admitted_bound, cost_bound)
    return Solution(
        **vars(_totals(topology, whole, figures)),
        plan=plan,
        tiers={name: _sum(parts) for name, parts in tiers.items()},
        groups=groups,
        admission_prices=prices[0],
        cost_prices=prices[1],
        interrupted=interrupted,
    )


def excess(value: float, bound: float) -> float:
    """`value / bound - 1`, which is 0 where the two differ only by rounding, and so where both are 0."""
    if math.isclose(value, bound, rel_tol=1e-12):
        return 0.0
    return value / bound - 1 if bound else math.inf


def checked_bound(value: float, bound: float, what: str = "a plan's objective") -> float:
    """A bound, moved down to a value that it exceeds only as far as two clocks or two sums may differ."""
    if value < bound * (1 - PROVEN):
        raise RunError(
            f"{what} is {value:.9g}, below its proven bound of {bound:.9g}; please report this scenario"
        )
    return min(bound, value)


def _totals(topology: Topology, bounds: Bounds, figures: tuple[float, float, float] | None = None) -> Totals:
    """`figures` are the objective's, as in `Totals`, unless it is cost."""
    scale = topology.conditions.objective.vector.cost / max(bounds.admitted, 1)
    value, bound, lowest = figures or (scale * bounds.cost, *[scale * bounds.cost_bound] * 2)
    return Totals(
        **vars(bounds),
        objective_value=value,
        objective_bound=checked_bound(value, bound),
        lowest_objective=checked_bound(value, lowest),
    )


def _bounds(bracket: Bracket, booking: Booking | None = None) -> Bounds:
    """Another thread may be narrowing it. A bound does not hold for earlier plans, so it is read first."""
    admitted_bound, cost_bound = bracket.admitted_bound, bracket.cost_bound
    booking = bracket.best if booking is None else booking
    return Bounds(booking.admitted, booking.cost, admitted_bound, cost_bound)


def _total(brackets: Sequence[Bracket]) -> Bounds:
    return _sum([_bounds(each) for each in brackets])


def _sum(parts: Sequence[Bounds]) -> Bounds:
    return Bounds(
        sum(part.admitted for part in parts),
        math.fsum(part.cost for part in parts),
        sum(part.admitted_bound for part in parts),
        math.fsum(part.cost_bound for part in parts),
    )
