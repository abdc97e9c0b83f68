"""The rounds of an objective with a makespan term: price the stations, balance the nodes, and branch."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from milp.batch import formulate_makespan, is_batch
from milp.bounds.makespan import Priced, ascend, pooled_bound, solve_relaxation
from milp.bounds.workloads import Workloads, rounding
from milp.budget import Budget
from milp.rounds import Round
from milp.search.balancing import balance
from milp.search.solvers import run_highs
from milp.standing import Standing
from scenarios.model import Bools, Floats, Ints

_LP_OPTION, _BRANCH_NODE = 100, 2000  # the work of each
_HALVINGS, _STEPS = 8, (10, 400)
_MOST_FREE = 600  # options to branch on, beyond one for each request
_SIZE = 1e4  # of the MILP's objective, so that HiGHS's tolerances are far below a proof's


class MakespanSearch:
    def __init__(self, standing: Standing) -> None:
        self._standing, self._complete = standing, standing.options.complete
        self._has_more = sum(standing.weights) > standing.weights.makespan
        self._bounds = bool(self._complete.any())
        self._balances = bool((self._complete == standing.admitted).all())
        self.suffices = False  # it is a batch, on which no other search does better
        self._since = pooled_bound(standing)[1]

    def run(self, stretch: Round) -> None:
        standing, work, budget = self._standing, stretch.work, stretch.budget
        if standing.closed(0) or budget.spent or not (self._bounds or self._balances):
            return
        # A plan whose makespan is above this is worse than the best so far.
        ceiling = (standing.value - standing.mean_bound) / standing.weights.makespan * (1 + 1e-9)
        model = Workloads.of(standing, self._complete, ceiling, self._since)
        priced = _price(model, model.value, work, budget)
        self._take(model, priced.bound)
        if self._bounds:
            of_makespan = _price(model, 0 * model.value, work, budget) if self._has_more else priced
            self._bound(model, of_makespan, stretch)
        if self._balances and not standing.closed(0):
            before, self.suffices = standing.value, is_batch(standing, model)
            self._search(model, priced, stretch)
            self._balances = self.suffices or standing.value < before

    def _take(self, model: Workloads, bound: float) -> None:
        """A bound on the model's objective holds for the plans that are no worse than the best so far."""
        standing = self._standing
        others = standing.options.smallest("least")[~self._complete].sum() / standing.count
        seconds = bound * model.ceiling - rounding(standing, model.ceiling)
        joint = min(others + standing.weights.makespan * seconds, standing.value)
        standing.joint_bound = max(standing.joint_bound, float(joint))

    def _bound(self, model: Workloads, priced: Priced, stretch: Round) -> None:
        """A lower ceiling rules out slow options and late drops, so bisect for the one that proves most.

        The bisection heeds only the last requests, as many as there is work for.
        """
        standing, high = self._standing, model.ceiling
        later = (standing.options.counts * self._complete)[::-1].cumsum()[::-1]
        among: Bools = self._complete & (later <= stretch.work / _LP_OPTION / _HALVINGS)
        self._bounds = bool((among != self._complete).any())
        for left in range(_HALVINGS, -1, -1):
            bound = min(priced.bound, 1) * model.ceiling - rounding(standing, model.ceiling)
            standing.makespan_bound = low = max(standing.makespan_bound, bound)
            if priced.bound < 1:  # no ceiling proves more until it rules out a part of this solution
                high = min(high, priced.lapses * model.ceiling)
            if not left or high <= low * (1 + 1e-9) or stretch.budget.spent or not among.any():
                return
            model = Workloads.of(standing, among, (low + high) / 2, self._since)
            priced = solve_relaxation(model, 0 * model.value, stretch.budget)

    def _search(self, model: Workloads, priced: Priced, stretch: Round) -> None:
        """A batch gets the whole round. Other problems get a third, if it is nodes that hold them up."""
        standing, share = self._standing, 1 if self.suffices else 1 / 3
        starts = [priced.chosen] * (standing.offer(model.plan_of(priced.chosen)) < np.inf)
        starts.append(model.options_of(standing.plan))
        if stretch.budget.spent or not (self.suffices or priced.prices[model.of_nodes].sum() > 0.5):
            return
        # Only an option whose reduced cost is within the gap can be part of a better plan.
        gap = standing.value / (standing.weights.makespan * model.ceiling) - priced.bound
        core = np.union1d(np.flatnonzero(priced.reduced <= gap + 1e-9), starts[-1])
        branches = self.suffices and len(core) - standing.count <= _MOST_FREE
        budget = stretch.budget.part(share)

        def search(thread: int) -> Ints:
            own = Round(stretch.number, stretch.work * share, budget, stretch.last)
            if thread and branches:
                return self._branch(model, core, starts[-1], own)
            return balance(standing, model, priced, starts, own, thread)

        with ThreadPoolExecutor(1, "milp") as pool:
            other = pool.submit(search, 1)
            for chosen in (search(0), other.result()):
                standing.offer(model.plan_of(chosen))

    def _branch(self, model: Workloads, core: Ints, start: Ints, stretch: Round) -> Ints:
        standing = self._standing
        second = _SIZE / (model.ceiling * standing.weights.makespan)
        problem, variables = formulate_makespan(standing, model, core, second)
        nodes = 2**31 - 1 if stretch.last else int(min(stretch.work / _BRANCH_NODE, 2**30))
        taken = np.isin(core, start).astype(float)
        answer = run_highs(problem, variables, taken, 2e-7, nodes, stretch.budget)
        self._take(model, answer.bound / _SIZE)
        if answer.values is None:
            return start
        shares = np.zeros(len(model.turn))
        shares[core] = answer.values
        chosen = model.cheapest(-shares)
        if stretch.last and standing.offer(model.plan_of(chosen)) < np.inf and standing.closed(1e-6):
            stretch.budget.stop()  # the other thread's too
        return chosen


def _price(model: Workloads, costs: Floats, work: float, budget: Budget) -> Priced:
    if len(costs) * _LP_OPTION <= work:
        return solve_relaxation(model, costs, budget)
    return ascend(model, costs, int(np.clip(10 * work / len(costs), *_STEPS)), budget)
