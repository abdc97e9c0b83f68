"""What the two local searches on the clock share: the value of a request, and the cooling."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np

from milp.rounds import Round
from milp.search.holdings import Holdings
from milp.standing import Standing
from scenarios.model import Floats, Ints
from scenarios.model.objective import Weights
from scenarios.simulation.jit import subroutine
from scenarios.simulation.scoring import Scorer, cost_of, outcome_value
from scenarios.simulation.stepper import Stepper

_WORK_A_CALL = 300_000
_TARGET = 0.97  # of the best makespan so far


class Goal(NamedTuple):
    """A makespan hangs on one request, so a search charges every request that ends after a `target`."""

    weights: Weights
    target: float
    overtime: float  # per second


class LocalSearch(ABC):
    """Simulated annealing from the best plan so far."""

    temperatures: ClassVar[tuple[float, float]]  # first and last, as shares of a typical request's excess
    work_to_melt: ClassVar[float]  # the work for each request at which a round starts at full heat

    def __init__(self, standing: Standing) -> None:
        self.standing, self._excess = standing, standing.excess
        self.stepper = Scorer(standing.topology, standing.requests).stepper

    @abstractmethod
    def begin(self, plan: Ints, goal: Goal) -> None: ...

    @abstractmethod
    def proceed(self, plan: Ints, holdings: Holdings, goal: Goal, temperature: float, draws: Floats) -> int:
        """Go on through the turns, changing the plan, until the `draws` are used up. Returns the work."""

    def anneal(self, stretch: Round) -> None:
        standing, rng = self.standing, np.random.default_rng(stretch.number)
        plan, goal, (hottest, coldest) = standing.plan.copy(), self._goal(), self.temperatures
        holdings = Holdings.of(standing.topology, standing.requests, plan)
        self.begin(plan, goal)
        # With few visits to each request there is no time to recover from much heat.
        if not stretch.last:
            hottest *= min(max(stretch.work / (self.work_to_melt * standing.count), coldest / hottest), 1)
        tries, checked = 16, 0.0
        for progress in stretch.progress():
            temperature = self._excess * hottest * (coldest / hottest) ** progress * (progress < 0.97)
            work = self.proceed(plan, holdings, goal, temperature, rng.random((tries, 3))) + 200
            stretch.done += work
            tries = int(np.clip(tries * min(_WORK_A_CALL, stretch.work / 50) / work, 1, 4 * tries))
            if stretch.done - checked > 50 * len(plan):
                checked = stretch.done
                standing.offer(plan)
        standing.offer(plan)

    def _goal(self) -> Goal:
        standing, weights = self.standing, self.standing.weights
        if not weights.makespan:
            return Goal(weights, np.inf, 0.0)
        scorer = Scorer(standing.topology, standing.requests)
        scorer(standing.plan[None])
        ends = scorer.stepper.clock.jobs["back"][standing.admitted]
        target = standing.start + max(_TARGET * (ends.max() - standing.start), standing.makespan_bound)
        return Goal(weights, target, weights.makespan * standing.count / max(int((ends > target).sum()), 1))


@subroutine
def value_of(stepper: Stepper, goal: Goal, turn: int) -> float:
    """What a request that has ended counts for."""
    row, job = stepper.clock.rows[turn], stepper.clock.jobs[turn]
    value = outcome_value(goal.weights, row, job) + goal.overtime * max(job.back - goal.target, 0.0)
    return value + goal.weights.cost * cost_of(stepper, turn, job.node) if goal.weights.cost else value
