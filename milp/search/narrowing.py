"""Narrowing one group's bracket: a first plan, prices, and then annealing and branching by turns.

Every step is measured in work done, never in seconds, so only the deadline can change the result.
"""

import itertools
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from milp.bounds.bracket import PROVEN, Bracket
from milp.bounds.dual import solve_dual
from milp.budget import Budget
from milp.group import Group
from milp.model import first_alike
from milp.search.exact import Core
from milp.search.greedy import first_fit
from milp.search.large import LargeSearch, improve_by_parts

if TYPE_CHECKING:
    from milp.search.branching import Tree

_TINY = 400
"""A core of this size goes straight to branch and bound, so that small instances never wait for Numba."""
_LARGEST_CORE = 12_000
_FEW, _MOST_ROWS = 25, 250
"""Branch and price takes groups of more requests than the first, and at most the second with their nodes."""
_GROWTH = 100_000_000
"""Its work in the first round."""
_COMPILING = 9.0
"""Seconds that must be left for its kernels to be compiled."""
_ATTEMPTS, _WORTH_ANNEALING = 3, 8e-3
_WORTH_BRANCHING = 2e-3
"""A search of a few rounds ends with a short branch and bound only if it is left with a wider gap."""


@dataclass(frozen=True)
class Effort:
    """How hard to try."""

    gap: float = PROVEN  # stop with the admissions proven and the cost within this share of its bound
    rounds: int | None = None  # or after so many rounds, each twice as long as the last
    solver: str | None = None  # PuLP's name for a solver to consult


def narrow(bracket: Bracket, effort: Effort, budget: Budget) -> None:
    group = bracket.group
    plan, least = first_fit(group, budget)
    bracket.offer(plan)
    bracket.bound_cost(float(np.sort(least)[: len(group) - bracket.may_decline].sum()))
    if bracket.closed(0) or budget.spent:
        return
    if group.large:
        LargeSearch(bracket, effort.gap, budget).run(effort.rounds, partial(_narrow_part, budget=budget))
        return
    search = _Search(bracket, effort, budget)
    by_patterns = not search.over and _suits_patterns(group)
    if effort.rounds or not (by_patterns and _can_grow(budget)):
        search.branch(_TINY, nodes=1000)
    for round_ in itertools.islice(itertools.count(), effort.rounds):
        if search.over:
            return
        if not can_anneal(group, budget):
            search.round_prices()
            return
        search.anneal(round_)
        if effort.rounds is None:
            if growing := by_patterns and _can_grow(budget):
                search.grow(_GROWTH << min(round_, 10))
            if round_ % 3 == 2 and not (growing and round_ == 2):
                search.branch(min(_LARGEST_CORE, 1000 << round_ // 3), min(2**30, 500 * 8 ** (round_ // 3)))
    # Where all are known to fit, try longer if they do not yet, or if leases leave a wide gap.
    for round_ in range(effort.rounds or 0, _ATTEMPTS if bracket.all_fit else 0):
        leased = len(group.instants) > 1
        is_wide = leased and not bracket.closed(round_ * _WORTH_ANNEALING)
        if not search.over and (bracket.declined or is_wide):
            search.anneal(round_)
    if bracket.closed(max(_WORTH_BRANCHING, effort.gap)):
        return
    if by_patterns and _can_grow(budget):
        search.grow(_GROWTH * (effort.rounds or 1))
    else:
        search.branch(2 * _TINY, nodes=200)


def improve(bracket: Bracket, budget: Budget) -> None:
    """Lower the cost of a plan that came from elsewhere, by a fixed amount of work."""
    if bracket.group.large:
        improve_by_parts(bracket, 0, partial(improve, budget=budget), budget)
    elif can_anneal(bracket.group, budget):
        from milp.search.annealing import polish

        bracket.offer(polish(bracket.group, bracket.best.plan, 0, budget))


def _narrow_part(part: Bracket, budget: Budget) -> None:
    search = _Search(part, Effort(rounds=1), budget)
    if can_anneal(part.group, budget) and not search.over:
        search.anneal(0)


def can_anneal(group: Group, budget: Budget) -> bool:
    """Whether the annealing is compiled, or there is time to compile it."""
    from milp.search.annealers import compiled

    return not budget.nearly_spent or compiled(group)


def _suits_patterns(group: Group) -> bool:
    """HiGHS is quick with fewer requests, or with many that are alike. With more, neither proves much."""
    if len(group.instants) > 1 or len(group) <= _FEW or len(group) + len(group.nodes) > _MOST_ROWS:
        return False
    return 2 * len(np.unique(first_alike(group, group.cost))) > len(group)


def _can_grow(budget: Budget) -> bool:
    from milp.search.branching import compiled

    return budget.left > _COMPILING or compiled()


class _Search:
    def __init__(self, bracket: Bracket, effort: Effort, budget: Budget) -> None:
        self._bracket, self._effort, self._budget = bracket, effort, budget
        self._consulted: set[bool] = set()
        self._tree: Tree | None = None
        group = bracket.group
        work, detail = (1e7, 25) if effort.rounds else (3e8, 100)
        evaluations = min(max(int(work / (group.cost.size + 10_000)), 100), 100 + 4 * len(group), 3000)
        self._solve_dual = partial(solve_dual, group, budget=budget, evaluations=evaluations, detail=detail)
        if bracket.may_decline:
            bracket.take_admission_dual(self._solve_dual(group.no_cost, decline=1.0, temperatures=(1, 1e-3)))
        decline = group.admission_value if bracket.may_decline else np.inf
        self._guide = self._solve_dual(group.cost, decline=decline)
        self._priced_for = None if bracket.may_decline else 0
        bracket.take_cost_dual(self._guide)

    @property
    def over(self) -> bool:
        return self._budget.spent or self._bracket.closed(self._effort.gap)

    def round_prices(self) -> None:
        group = self._bracket.group
        self._bracket.offer(first_fit(group, self._budget, group.holding, self._guide.prices)[0])

    def anneal(self, round_: int) -> None:
        from milp.search.annealing import DETAIL, anneal, polish

        bracket, group = self._bracket, self._bracket.group
        insist = not bracket.may_decline or (bracket.admitted_bound == len(group) and round_ % 2)
        decline = group.admission_value * (1000 if insist else 1)
        found = bracket.offer(anneal(group, self._guide, decline, round_, self._budget))
        if (found.admitted < bracket.best.admitted or group.coarsened(DETAIL) is not group) and not self.over:
            bracket.offer(polish(group, bracket.best.plan, round_, self._budget))
        self._bound_cost()

    def branch(self, largest: int, nodes: int) -> None:
        """Branch and bound on the admissions, and on the cost once those are proven, if the core is small."""
        bracket = self._bracket
        if self.over or bracket.group.cost.size > 300 * largest:
            return
        if bracket.admissions_proven:
            self._bound_cost()
        core = Core(bracket)
        if core.size > largest:
            return
        if self._effort.solver and core.seeks_admissions not in self._consulted:
            self._consulted.add(core.seeks_admissions)
            core.consult(self._effort.solver, self._budget)
        else:
            core.branch(self._effort.gap, nodes, self._budget)
            if not (core.seeks_admissions and bracket.admissions_proven):
                return
        self.branch(largest, nodes)

    def grow(self, work: float) -> None:
        """Branch and price, on the admissions and then on the cost. It goes on from where it last stopped."""
        from milp.search.branching import Tree

        bracket = self._bracket
        while not self.over:
            if self._tree is None or self._tree.seeks_admissions == bracket.admissions_proven:
                self._bound_cost()
                self._tree = Tree(bracket, self._effort.gap)
            self._tree.grow(work, self._budget)
            if not (self._tree.seeks_admissions and bracket.admissions_proven):
                return

    def _bound_cost(self) -> None:
        """Find the prices for the number that the best plan admits."""
        bracket, group = self._bracket, self._bracket.group
        if self._priced_for == bracket.may_decline:
            return
        self._priced_for = bracket.may_decline
        bracket.take_cost_dual(self._guide)
        if not self.over:
            guess = group.admission_value / 10
            bracket.take_cost_dual(self._solve_dual(group.cost, decline=guess, declined=bracket.may_decline))
