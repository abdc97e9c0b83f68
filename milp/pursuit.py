"""The search for the best plan under an objective other than cost: admissions first, then the objective."""

import math
from dataclasses import replace

import numpy as np

from milp.bounds.bracket import Bracket
from milp.budget import Budget
from milp.options import Options, least_costs
from milp.search.enumeration import Enumeration
from milp.search.narrowing import Effort
from milp.splitting import split
from milp.standing import Standing
from milp.timed import FEW_PLANS, narrow_standing
from milp.together import join, narrow_all, offer_all
from scenarios.model import UNPLACED, Ints, Requests, Topology

_ACROSS_SETS = 5e7  # the work that a search of fixed effort gives to trying other sets of admitted requests


class Pursuit:
    """One thread runs it, and others may read its figures."""

    def __init__(
        self, topology: Topology, requests: Requests, by_cost: list[Bracket], budget: Budget
    ) -> None:
        """`by_cost` are the brackets of Eqs. 1-5, which settle the admissions."""
        self._topology, self._requests, self._by_cost, self._budget = topology, requests, by_cost, budget
        self._standing: Standing | None = None
        self._by_least: list[Bracket] = []
        self._lowest, self._declines = 0.0, True

    @property
    def plan(self) -> Ints:
        """In row order."""
        if self._standing:
            return self._standing.plan[self._requests.turn]
        return join(self._by_least or self._by_cost, len(self._requests))

    @property
    def figures(self) -> tuple[float, float, float]:
        """The plan's objective; a bound for the same requests; and one for any choice of as many."""
        bounds = math.fsum(each.cost_bound for each in self._by_least)  # before the plans that they hold for
        admitted = max(sum(each.best.admitted for each in self._by_least), 1)
        lowest = max(bounds / admitted, self._lowest)
        if standing := self._standing:
            bound = max(standing.bound, lowest)
            return standing.value, bound, lowest if self._declines else bound
        return math.fsum(each.best.cost for each in self._by_least) / admitted, lowest, lowest

    def run(self, effort: Effort) -> None:
        topology, requests, budget = self._topology, self._requests, self._budget
        separable = topology.is_separable(requests)
        narrow_all(self._by_cost, replace(effort, gap=math.inf), budget.part(1 / 3))
        self._declines = any(each.declined for each in self._by_cost)
        if separable or self._declines:
            # The requests' least values choose whom to admit. Their sum bounds every such choice.
            brackets = [Bracket(group) for group in split(topology, requests, costs=least_costs(topology))]
            offer_all(brackets, self.plan)
            self._by_least = brackets
            if separable:
                narrow_all(brackets, effort, budget.part(1))
            else:
                narrow_all(brackets, replace(effort, rounds=2), budget.part(1 / 3))
            offer_all(self._by_cost, self.plan)
            for by_cost, by_least in zip(self._by_cost, brackets, strict=True):
                by_cost.admitted_bound = min(by_cost.admitted_bound, by_least.admitted_bound)
        if not separable and (self.plan != UNPLACED).any():
            self._place(self.plan[requests.order], effort)

    def _place(self, plan: Ints, effort: Effort) -> None:
        standing = self._start_from(plan)
        narrow_standing(standing, effort, self._budget)
        if self._declines and not self._budget.spent:
            self._try_other_sets(standing, effort)

    def _start_from(self, plan: Ints) -> Standing:
        standing = Standing(self._topology, self._requests, plan != UNPLACED, self._budget)
        standing.offer(plan)
        self._standing = standing
        return standing

    def _try_other_sets(self, standing: Standing, effort: Effort) -> None:
        everyone = np.ones(len(self._requests), bool)
        options = Options.of(standing.topology, self._requests, everyone, self._budget)
        if self._budget.spent or not Enumeration.is_worth_trying(options):
            return
        enumeration = Enumeration(standing.topology, self._requests, options, standing.count)
        endless = not effort.rounds or Enumeration.size(options, True) <= FEW_PLANS
        found = enumeration.search(standing.value, np.inf if endless else _ACROSS_SETS, self._budget)
        if found is not None:
            standing = self._start_from(found)
        if enumeration.finished:
            self._lowest = standing.value * (1 - 1e-9)
        elif found is not None:
            narrow_standing(standing, replace(effort, rounds=1), self._budget)
