"""Traffic to train on, resampled from the training requests, and the score of a policy on it."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numba
import numpy as np

from policies.interface import Task
from policies.learning.episodes import resample
from policies.wodrl.balancing import Balancing
from policies.wodrl.pricing import Pricing
from policies.wodrl.problem import Problem
from scenarios.model import UNPLACED, Floats, Objective, Requests

_FEWEST, _MOST = 3, 12  # episodes into which a round's work is cut
_PER_NODE = 20  # an episode with fewer requests for each node would be a different problem


def kind_of(objective: Objective) -> type[Problem]:
    return Balancing if objective.timed else Pricing


def episodes(task: Task, effort: float, rng: np.random.Generator) -> tuple[Problem, list[Requests]]:
    """Fresh episodes, which together take about the same time whatever the size of the task."""
    kind = kind_of(task.objective)
    budget = effort * kind.work / (len(task.topology) + kind.overhead)
    limit = max(round(budget / _FEWEST), _PER_NODE * len(task.topology))
    # As in a real run, the requests that the policy was told to expect are not the ones that come.
    topology, expected = resample(task, rng, limit)
    count = max(round(min(budget / len(expected), _MOST * effort)), 1)
    return kind(topology, expected, len(expected)), [resample(task, rng, limit)[1] for _ in range(count)]


def problem_of(task: Task) -> Problem:
    """The problem of the task's real run."""
    return kind_of(task.objective)(task.topology, task.requests, task.horizon)


class Scores(NamedTuple):
    """One entry per whale."""

    score: Floats
    admitted: Floats  # as a share of the requests
    objective: Floats  # the cost per request, or the mean response time


class Evaluator:
    """Fixed episodes on which all policies are judged, so that luck favours none."""

    def __init__(self, task: Task, effort: float, admission_weight: float) -> None:
        self._problem, self._episodes = episodes(task, effort, task.rng())
        self._objective, self._admission_weight = task.objective, admission_weight

    def evaluate(self, table: Floats, whales: Floats) -> Scores:
        with ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS) as pool:  # type: ignore[attr-defined]
            plays = list(pool.map(lambda each: self._problem.play(each, table, whales), self._episodes))
        admitted = np.sum([(play.plans != UNPLACED).sum(axis=1) for play in plays], axis=0)
        offered = sum(map(len, self._episodes))
        total = np.sum([play.totals for play in plays], axis=0)
        objective = total / (np.maximum(admitted, 1) if self._objective.timed else offered)
        # score = -admission weight x the share not admitted - log(objective)
        # The logarithm makes differences of score free of units.
        score = self._admission_weight * (admitted / offered - 1) - np.log(objective + np.finfo(float).tiny)
        return Scores(score, admitted / offered, objective)
