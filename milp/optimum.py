"""The best plan for a scenario, or a plan and proof of how near to the best it is."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Literal

import numpy as np
from threadpoolctl import threadpool_limits

from milp.bounds.bracket import PROVEN, Bracket
from milp.budget import Budget
from milp.group import split
from milp.search.narrowing import Effort, narrow
from scenarios.errors import RunError
from scenarios.model import UNPLACED, Floats, Ints, Requests, Topology
from scenarios.simulation.ledger import replay


@dataclass(frozen=True)
class Bounds:
    """A plan's figures beside what any plan could reach."""

    admitted: int
    cost: float
    admitted_bound: int  # no plan admits more
    cost_bound: float  # no plan that admits at least as many requests in each group costs less

    @property
    def gap(self) -> float:
        """By what share the cost may exceed the least."""
        return excess(self.cost, self.cost_bound)

    @property
    def status(self) -> Literal["optimal", "bounded"]:
        return "optimal" if self.admitted == self.admitted_bound and self.gap <= PROVEN else "bounded"


@dataclass(frozen=True, eq=False)
class Solution(Bounds):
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
    progress: Callable[[Bounds], None] | None = None,
) -> Solution:
    """Admit the most requests, at the least cost.

    It returns when the admissions are proven and the cost is within a share `gap` of its bound, after
    `time_limit` seconds, or on Ctrl-C; with `strict`, also once it is proven that not all can be admitted.
    `progress` is called several times a second, in the calling thread.
    """
    budget = Budget(max(time_limit, 0))
    brackets = [Bracket(group) for group in split(topology, requests)]

    def watch() -> None:
        total = _total(brackets)
        if progress:
            progress(total)
        if strict and total.admitted_bound < len(requests):
            budget.stop()

    interrupted = narrow_all(brackets, Effort(gap, solver=solver), budget, watch)
    return conclude(topology, requests, brackets, interrupted)


def narrow_all(
    brackets: Sequence[Bracket],
    effort: Effort,
    budget: Budget,
    watch: Callable[[], None] = lambda: None,
) -> bool:
    """Search all groups at once; NumPy, Numba and HiGHS release the GIL. Returns whether Ctrl-C ended it."""
    interrupted = False
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(len(brackets) or 1, "milp") as pool:
        searches = []
        try:
            searches += [pool.submit(narrow, bracket, effort, budget) for bracket in brackets]
            while wait(searches, 0.1, FIRST_EXCEPTION).not_done:
                if any(search.done() and search.exception() for search in searches):
                    break
                watch()
        except KeyboardInterrupt:
            interrupted = True
        finally:
            if len(searches) < len(brackets) or not all(search.done() for search in searches):
                budget.stop()
    for search in searches:
        search.result()
    return interrupted


def conclude(
    topology: Topology, requests: Requests, brackets: Sequence[Bracket], interrupted: bool = False
) -> Solution:
    """Join the groups' plans, and have the ledger check the whole."""
    plan, prices = join(brackets, len(requests)), np.zeros((2, *topology.capacity.T.shape))
    for bracket in brackets:
        prices[:, bracket.group.nodes] = bracket.worth
    booking, total = replay(topology, requests, plan), _total(brackets)
    if (booking.plan != plan).any():
        raise RunError("the ledger refused the solver's plan; please report this scenario")
    names = dict.fromkeys(bracket.group.tier for bracket in brackets)
    tiers = {name: _total([each for each in brackets if each.group.tier == name]) for name in names}
    # The two costs are the same terms summed in another order.
    cost_bound = booking.cost if total.cost_bound >= total.cost else min(total.cost_bound, booking.cost)
    return Solution(
        booking.admitted,
        booking.cost,
        total.admitted_bound,
        cost_bound,
        plan,
        tiers,
        {int(bracket.group.nodes[0]): _total([bracket]) for bracket in brackets},
        prices[0],
        prices[1],
        interrupted,
    )


def join(brackets: Sequence[Bracket], requests: int) -> Ints:
    """The groups' best plans as one plan for so many requests."""
    plan = np.full(requests, UNPLACED)
    for bracket in brackets:
        plan[bracket.group.rows] = np.append(bracket.group.nodes, UNPLACED)[bracket.best.plan]
    return plan


def excess(cost: float, bound: float) -> float:
    """`cost / bound - 1`, which is 0 where the two differ only by rounding, and so where both are 0."""
    if math.isclose(cost, bound, rel_tol=1e-12):
        return 0.0
    return cost / bound - 1 if bound else math.inf


def _total(brackets: Sequence[Bracket]) -> Bounds:
    return _sum(
        [
            Bounds(each.best.admitted, each.best.cost, each.admitted_bound, each.cost_bound)
            for each in brackets
        ]
    )


def _sum(parts: Sequence[Bounds]) -> Bounds:
    return Bounds(
        sum(part.admitted for part in parts),
        math.fsum(part.cost for part in parts),
        sum(part.admitted_bound for part in parts),
        math.fsum(part.cost_bound for part in parts),
    )
