"""Traffic to train on, resampled from the training requests, and the score of a policy on it."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numba
import numpy as np

from policies.interface import Task
from policies.rollout import rehearsal
from policies.wodrl.balancing import Balancing
from policies.wodrl.pricing import Pricing
from policies.wodrl.problem import Problem
from scenarios.model import UNPLACED, Floats, Objective, Requests

PROBLEMS: dict[Objective, type[Problem]] = {"cost": Pricing, "response_time": Balancing}

_WORK = {"cost": 3e6, "response_time": 2.5e6}  # requests x (nodes + overhead) for one whale in one round
_OVERHEAD = {"cost": 100, "response_time": 20}  # a request's fixed work, in nodes
_FEWEST, _MOST = 3, 12  # episodes into which that work is cut
_PER_NODE = 20  # an episode with fewer requests for each node would be a different problem


class Episode(NamedTuple):
    problem: Problem
    requests: Requests


def episodes(task: Task, effort: float, rng: np.random.Generator) -> list[Episode]:
    """Fresh episodes, which together take about the same time whatever the size of the task."""
    budget = effort * _WORK[task.objective] / (len(task.topology) + _OVERHEAD[task.objective])
    length = min(len(task.requests), max(round(budget / _FEWEST), _PER_NODE * len(task.topology)))
    count = max(round(min(budget / length, _MOST * effort)), 1)
    # As in a real run, the requests that the policy was told to expect are not the ones that come.
    problem = PROBLEMS[task.objective](*rehearsal(task, rng, length))
    return [Episode(problem, rehearsal(task, rng, length)[1]) for _ in range(count)]


class Marks(NamedTuple):
    """One entry per whale."""

    score: Floats
    admitted: Floats  # as a share of the requests
    objective: Floats  # the cost per request, or the mean response time


class Panel:
    """Fixed episodes on which all policies are judged, so that luck favours none."""

    def __init__(self, task: Task, effort: float, admission_weight: float) -> None:
        self._episodes = episodes(task, effort, task.rng())
        self._by_admitted, self._admission_weight = task.objective == "response_time", admission_weight

    def judge(self, table: Floats, whales: Floats) -> Marks:
        with ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS) as pool:
            plays = list(
                pool.map(lambda each: each.problem.play(each.requests, table, whales), self._episodes)
            )
        admitted = sum((play.plans != UNPLACED).sum(axis=1) for play in plays)
        offered = sum(len(each.requests) for each in self._episodes)
        total = np.sum([play.totals for play in plays], axis=0)
        objective = total / (np.maximum(admitted, 1) if self._by_admitted else offered)
        # The logarithm makes differences of score free of units.
        score = self._admission_weight * (admitted / offered - 1) - np.log(objective + np.finfo(float).tiny)
        return Marks(score, admitted / offered, objective)
