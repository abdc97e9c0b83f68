"""Narrowing one tier's bracket: a first plan, prices, and then annealing and branching by turns.

Every step is measured in work done, never in seconds, so only the deadline can change the result.
"""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from milp.bracket import PROVEN, Bracket
from milp.budget import Budget
from milp.dual import Dual, solve_dual
from milp.exact import Core
from milp.tier import Tier
from scenarios.ledger import Ledger, has_room
from scenarios.model import UNPLACED, Floats, Ints

_TINY = 400
"""A core of this size goes straight to branch and bound, so that small instances never wait for Numba."""
_LARGEST_CORE = 12_000
_GRACE = 0.3
"""Seconds past the deadline that the first plan may take: without it there is nothing to return."""


@dataclass(frozen=True)
class Effort:
    """How hard to try."""

    gap: float = PROVEN  # stop with the admissions proven and the cost within this share of its bound
    rounds: int | None = None  # or after so many rounds, each twice as long as the last
    solver: str | None = None  # PuLP's name for a solver to consult


def narrow(bracket: Bracket, effort: Effort, budget: Budget) -> None:
    tier = bracket.tier
    bracket.offer(first_fit(tier, budget))
    cheapest = np.sort(tier.cost.min(axis=0))
    bracket.bound_cost(float(cheapest[: len(tier) - bracket.may_decline].sum()))
    if bracket.closed(0 if effort.rounds is None else effort.gap) or budget.spent:
        return
    search = _Search(bracket, effort, budget)
    search.branch(_TINY, 2000)
    for turn in itertools.islice(itertools.count(), effort.rounds):
        if search.over:
            return
        search.anneal(turn)
        if turn % 3 == 2 and effort.rounds is None:
            search.branch(min(_LARGEST_CORE, 1000 * 2 ** (turn // 3)), min(2**30, 500 * 8 ** (turn // 3)))


def first_fit(tier: Tier, budget: Budget) -> Ints:
    """Each request in turn takes the cheapest node that has room."""
    ledger, order = Ledger(tier.topology, tier.requests), tier.requests.order
    for request, cpu, memory in zip(order.tolist(), *tier.size[:, order].tolist(), strict=True):
        if budget.left < -_GRACE:
            break
        costs = np.where(
            has_room(cpu, memory, ledger.cpu_room, ledger.memory_room), tier.cost[:, request], np.inf
        )
        node = int(costs.argmin())
        ledger.book(node if costs[node] < math.inf else UNPLACED)
    return ledger.plan


class _Search:
    def __init__(self, bracket: Bracket, effort: Effort, budget: Budget) -> None:
        self._bracket, self._effort, self._budget = bracket, effort, budget
        tier = bracket.tier
        self._consulted: set[bool] = set()
        self._evaluations = int(
            np.clip((3e7 if effort.rounds else 3e8) / (tier.cost.size + 20_000), 60, 3000)
        )
        if len(tier.instants) > 1 and tier.cost.size < 2000:
            self._evaluations = 150
        if bracket.may_decline:
            bracket.take_admission_dual(self._dual(tier.no_cost, decline=1.0, temperatures=(1, 1e-3)))
        self._guide = self._dual(tier.cost, decline=tier.admission_value if bracket.may_decline else np.inf)
        self._priced_for = -1 if bracket.may_decline else 0
        bracket.take_cost_dual(self._guide)

    @property
    def over(self) -> bool:
        return self._budget.spent or self._bracket.closed(self._effort.gap)

    def anneal(self, turn: int) -> None:
        bracket, tier = self._bracket, self._bracket.tier
        if turn or not self._budget.nearly_spent:  # the first call may compile, which nothing interrupts
            from milp.annealing import anneal, steps_per_sweep

            steps = min(1e6, 2000 * len(tier)) * 2 ** min(turn, 5 + turn % 3)
            sweeps = max(25 * 2 ** min(turn, 7), int(steps / steps_per_sweep(tier)))
            bracket.offer(anneal(tier, self._guide, tier.admission_value, sweeps, turn, self._budget))
        self._bound_cost()

    def branch(self, largest: int, nodes: int) -> None:
        for _ in ("admissions", "cost"):
            if self._bracket.tier.cost.size > 300 * largest or self.over:
                return
            if self._bracket.admissions_proven:
                self._bound_cost()
            if (core := Core(self._bracket)).size > largest:
                return
            if self._effort.solver and core.seeks_admissions not in self._consulted:
                self._consulted.add(core.seeks_admissions)
                core.consult(self._effort.solver, self._budget)
                core = Core(self._bracket)
            core.branch(self._effort.gap, nodes, self._budget)
            if not (core.seeks_admissions and self._bracket.admissions_proven):
                return

    def _bound_cost(self) -> None:
        """Find the prices for the number that the best plan admits."""
        bracket, tier = self._bracket, self._bracket.tier
        if self._priced_for != bracket.may_decline and not self.over:
            self._priced_for = bracket.may_decline
            bracket.take_cost_dual(self._guide)
            bracket.take_cost_dual(
                self._dual(tier.cost, decline=tier.admission_value / 10, declined=bracket.may_decline)
            )

    def _dual(self, cost: Floats, **terms) -> Dual:
        return solve_dual(self._bracket.tier, cost, self._budget, evaluations=self._evaluations, **terms)
