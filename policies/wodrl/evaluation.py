"""Traffic to train on, resampled from the training requests, and the score of a policy on it."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numba
import numpy as np

from policies.interface import Task
from policies.learning.baseline import best_rule
from policies.learning.episodes import held_out, resample
from policies.learning.search import merit
from policies.pricing.rule import examination, play
from policies.wodrl.pricing import Pricing
from policies.wodrl.problem import Problem
from scenarios.model import UNPLACED, Floats, Requests

_FEWEST, _MOST = 3, 12  # episodes into which a round's work is cut
_PER_NODE = 20  # an episode with fewer requests for each node would be a different problem


class Setting(NamedTuple):
    """A task, as a kind of problem, with the rule that a policy corrects and its belief of what is hidden."""

    task: Task
    kind: type[Problem]
    rule: Floats | None = None
    belief: Floats | None = None

    def problem(self) -> Problem:
        """That of the real run."""
        return self.kind(self.task.topology, self.task.requests, self.task.horizon).given(
            self.rule, self.belief
        )

    def episodes(self, effort: float, rng: np.random.Generator) -> tuple[Problem, list[Requests]]:
        """Fresh episodes, which together take about the same time whatever the size of the task."""
        task, kind = self.task, self.kind
        budget = effort * kind.work / (len(task.topology) + kind.overhead)
        limit = max(round(budget / _FEWEST), _PER_NODE * len(task.topology))
        # As in a real run, the requests that the policy was told to expect are not the ones that come.
        topology, expected = resample(task, rng, limit)
        count = max(round(min(budget / len(expected), _MOST * effort)), 1)
        problem = kind(topology, expected, len(expected)).given(self.rule, self.belief)
        return problem, [resample(task, rng, limit)[1] for _ in range(count)]

    def examine(self, table: Floats, whale: Floats) -> dict[str, float]:
        """The objective of a policy, and of the best rule, on the held-out episode."""
        task = self.task
        if isinstance(problem := self.problem(), Pricing):
            episode, rule = examination(task)
            own = play(episode, *problem.decode(table, whale)).traffic.objective(task.objective)
            return {"held_out": own, "best_rule": rule}
        topology, requests = held_out(task)
        problem = self.kind(topology, task.requests, len(requests)).given(self.rule, self.belief)
        (plan,), (total,) = problem.play(requests, table, whale[None])
        return {"held_out": total / max((plan != UNPLACED).sum(), 1), "best_rule": best_rule(task)}


class Scores(NamedTuple):
    """One entry per whale."""

    score: Floats
    admitted: Floats  # as a share of the requests
    objective: Floats  # the cost per request, or else the scenario's objective


class Evaluator:
    """Fixed episodes on which all policies are judged, so that luck favours none."""

    def __init__(
        self, setting: Setting, effort: float, admission_weight: float, rng: np.random.Generator
    ) -> None:
        self._problem, self._episodes = setting.episodes(effort, rng)
        self._objective, self._admission_weight = setting.task.objective, admission_weight

    def evaluate(self, table: Floats, whales: Floats) -> Scores:
        with ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS) as pool:  # type: ignore[attr-defined]
            plays = list(pool.map(lambda each: self._problem.play(each, table, whales), self._episodes))
        admitted = np.sum([(play.plans != UNPLACED).sum(axis=1) for play in plays], axis=0)
        offered = sum(map(len, self._episodes))
        total = np.sum([play.totals for play in plays], axis=0)
        objective = total / (np.maximum(admitted, 1) if self._objective.timed else offered)
        score = merit(admitted / offered, objective, self._admission_weight)
        return Scores(score, admitted / offered, objective)
