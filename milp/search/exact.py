"""Branch and bound on the options that the prices cannot rule out: first the admissions, then the cost."""

import numpy as np
import pulp

from milp.bounds.bracket import Bracket
from milp.bounds.dual import priced_options
from milp.budget import Budget
from milp.group import Group
from milp.model import Alphas, Pairs, first_alike, formulate
from milp.search.solvers import run_highs, run_other
from scenarios.model import Bools, Floats, Ints

_OBJECTIVE_SCALE = 1e4
"""The incumbent's cost as the solver sees it, which puts the solver's absolute tolerances far below ours."""


class Core:
    """The part of a group's problem in which a better plan could lie."""

    def __init__(self, bracket: Bracket) -> None:
        group, self._bracket = bracket.group, bracket
        self.seeks_admissions = not bracket.admissions_proven
        if self.seeks_admissions:
            cost, dual, incumbent = group.no_cost, bracket.admission_dual, 0.0
        else:
            cost, dual, incumbent = group.cost, bracket.cost_dual, bracket.best.cost
        self._allowed: Bools = np.vstack([np.isfinite(cost), np.full(len(group), bracket.declined > 0)])
        if dual is not None:
            # A plan exceeds the dual's bound by at least the regret of each option that it takes.
            regret = priced_options(group, cost, dual.prices, dual.decline if bracket.declined else np.inf)
            regret -= regret.min(axis=0)
            self._allowed &= regret <= (incumbent - dual.cost_bound(bracket.declined)) * (1 + 1e-6)
            self._allowed[bracket.best.plan, np.arange(len(group))] = True
        self._alike = first_alike(group, np.where(self._allowed[:-1], cost, np.inf), self._allowed[-1])

    @property
    def size(self) -> int:
        """About how many coefficients each of Eqs. 2-4 has."""
        choices = self._allowed.sum(axis=0)
        own = (self._alike == np.arange(len(choices))) & (choices > 1)
        return int(choices[own] @ np.maximum(np.diff(self._bracket.group.span, axis=0)[0, own], 1))

    def consult(self, solver: str, budget: Budget) -> None:
        """Take a plan from another solver, and none of its claims."""
        problem, alphas, _ = self._problem()
        values = run_other(problem, alphas.variables, solver, budget).values if alphas.variables else None
        if values is not None:
            self._bracket.offer(alphas.plan(values))

    def branch(self, gap: float, nodes: int, budget: Budget) -> None:
        """Improve the plan and its bound with HiGHS."""
        bracket, covers = self._bracket, list[tuple[int, Bools, int]]()
        while not budget.spent:
            problem, alphas, unit = self._problem()
            if not alphas.variables:  # nothing is open, so the incumbent is the only plan left
                self._prove(bracket.declined if self.seeks_admissions else bracket.best.cost)
                return
            for node, among, most in covers:
                most -= int((among & (alphas.settled == node)).sum())
                chosen = np.flatnonzero((alphas.f == node) & among[alphas.s])
                problem += pulp.lpSum(alphas.variables[index] for index in chosen) <= most
            start, within = alphas.values(bracket.best.plan), 0 if self.seeks_admissions else gap / 2
            answer = run_highs(problem, alphas.variables, start, within, nodes, budget)
            plan = bracket.best.plan if answer.values is None else alphas.plan(answer.values)
            booked = bracket.offer(plan).plan
            self._prove(answer.bound * unit)
            if (booked == plan).all():
                return
            # The solver lets a node overflow by more than the ledger does. Forbid that, and solve again.
            refused = np.flatnonzero(booked != plan).tolist()
            covers += [_cover(bracket.group, plan, booked, request) for request in refused]
            self._alike = np.arange(len(plan))
            if self.size > 20_000 or len(covers) > 200:
                return

    def _problem(self) -> tuple[pulp.LpProblem, Alphas, float]:
        """The problem, its variables, and what one unit of its objective stands for."""
        bracket, problem = self._bracket, pulp.LpProblem("fogbridge", pulp.LpMinimize)
        pairs = Pairs.among(bracket.group, self._allowed)
        alphas = formulate(problem, bracket.group, pairs, self._alike, settle=True)
        if self.seeks_admissions:
            problem.setObjective(len(bracket.group) - alphas.admitted)
            return problem, alphas, 1.0
        if bracket.declined:
            problem += alphas.admitted >= bracket.best.admitted, "admitted"
        unit = (bracket.best.cost or 1) / _OBJECTIVE_SCALE
        problem.setObjective(alphas.cost / unit)
        return problem, alphas, unit

    def _prove(self, bound: float) -> None:
        """Record a bound. One that a plan in hand beats by more than rounding is the solver's error."""
        bracket = self._bracket
        if self.seeks_admissions:
            if bound <= bracket.declined + 1e-6:
                bracket.bound_declines(bound)
        elif bound <= bracket.best.cost * (1 + 1e-7):
            bracket.bound_cost(min(bound, bracket.best.cost))


def _cover(group: Group, plan: Ints, booked: Ints, refused: int) -> tuple[int, Bools, int]:
    """`(node, among, most)`: the node holds at most so many of these requests, and `plan` put more on it."""
    node, requests = int(plan[refused]), group.requests
    live = (requests.turn <= requests.turn[refused]) & (requests.turn[refused] < requests.release)
    together = live & (booked == node)
    together[refused] = True
    size: Floats = group.size[(group.size[:, together].sum(axis=1) / group.room[node, :, 0]).argmax()]
    together &= size > 0
    # Any as large as the largest of them may stand in for one of them.
    return node, together | (live & (size >= size[together].max())), int(together.sum()) - 1
