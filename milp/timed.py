"""Narrowing a `Standing`: a first plan, and then rounds in which a search and a bound run side by side."""

import itertools
import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from milp.bounds.bracket import Bracket
from milp.bounds.makespan import alone_bound, pooled_bound
from milp.bounds.queues import QueueBounds
from milp.budget import Budget
from milp.options import least_costs
from milp.rounds import Round
from milp.search import store
from milp.search.dispatch import Dispatch
from milp.search.enumeration import Enumeration
from milp.search.improving import LocalSearch
from milp.search.lanes import LaneSearch
from milp.search.makespan import MakespanSearch
from milp.search.narrowing import Effort
from milp.search.rollouts import RolloutSearch
from milp.splitting import split
from milp.standing import Standing
from milp.threads import side_by_side
from milp.together import join, narrow_all

FEW_PLANS = 7.1
"""log10 of the most plans that are all tried, whatever the effort."""
_AT_ONCE = 4.5  # the same, tried before any other search


class _Work(NamedTuple):
    for_a_request: float
    least: float
    most: float

    def of(self, standing: Standing) -> float:
        return min(max(self.for_a_request * standing.count, self.least), self.most)


_OPENING, _FIRST_ROUND = _Work(1500, 1e5, 1.2e7), _Work(2000, 3e5, 4e6)
_GROWTH = 4
_WORTH_A_ROUND = 500  # work for each request


def settle_standing(standing: Standing, effort: Effort, budget: Budget) -> None:
    """Narrow a new standing, unless the cache has it. What the clock cut short is not kept."""
    topology = standing.topology
    key = topology.digest, topology.conditions, standing.requests.digest, standing.admitted.tobytes(), effort
    if kept := store.recall(key):
        standing.plan, (standing.value, standing.joint_bound) = kept
    elif side_by_side([partial(narrow_standing, standing, effort, budget)], budget):
        raise KeyboardInterrupt
    elif not budget.nearly_spent:
        store.remember(key, standing.plan, [standing.value, standing.bound])


def narrow_standing(standing: Standing, effort: Effort, budget: Budget) -> None:
    options, requests = standing.options, standing.requests
    separable = standing.topology.is_separable(requests)
    standing.bound_sum(float(options.smallest("least").sum()))
    if standing.weights.makespan:
        standing.makespan_bound = max(alone_bound(standing), pooled_bound(standing)[0])
    (dispatch := Dispatch(standing)).by_queues()
    if dispatch.short_of_room and not standing.closed(0):
        _heed_room(standing, replace(effort, rounds=1), budget.part(1 / 3))
    if standing.closed(0) or budget.spent or separable or standing.value == np.inf:
        return
    size, work = Enumeration.size(options, False), _FIRST_ROUND.of(standing)
    enumeration = None
    if Enumeration.is_worth_trying(options):
        enumeration = Enumeration(standing.topology, requests, options, standing.count)
    searches, seconds = None, 0.0
    for number in itertools.islice(itertools.count(), effort.rounds):
        if size > _AT_ONCE or not enumeration:
            searches, left = searches or _Searches(standing, dispatch, budget), budget.left
            # A round that would leave too little time for the next takes all of it.
            last = not effort.rounds and number > 1 and left < seconds * _GROWTH * (1 + _GROWTH / 2)
            searches.run(number, work, budget, last)
            seconds = left - budget.left
            if last:
                return
        if enumeration and not standing.closed(effort.gap):
            found = enumeration.search(standing.value, np.inf if size <= FEW_PLANS else work, budget)
            if found is not None:
                standing.offer(found)
            if enumeration.finished:
                standing.joint_bound = max(standing.joint_bound, standing.value * (1 - 1e-9))
        if budget.spent or standing.closed(max(effort.gap, 2e-9)):
            return
        work *= _GROWTH


def _heed_room(standing: Standing, effort: Effort, budget: Budget) -> None:
    """Eqs. 1-5, with each option's least value as its cost, give a plan that fits and a bound."""
    topology, requests = standing.topology, standing.requests
    groups = split(topology, requests, standing.admitted[requests.turn], least_costs(topology))
    narrow_all(brackets := [Bracket(group, all_fit=True) for group in groups], effort, budget)
    standing.offer(join(brackets, len(requests))[requests.order])
    standing.bound_sum(math.fsum(bracket.cost_bound for bracket in brackets))


class _Searches:
    def __init__(self, standing: Standing, dispatch: Dispatch, budget: Budget) -> None:
        self._standing, self._bounds, weights = standing, None, standing.weights
        if weights.response_time or weights.late:
            self._bounds = QueueBounds(standing)
            opening = Round(0, _OPENING.of(standing), budget)
            dispatch.by_prices(self._bounds.open(opening), budget)
        self._search: LocalSearch = (RolloutSearch if standing.topology.links else LaneSearch)(standing)
        self._makespan = MakespanSearch(standing) if weights.makespan else None

    def run(self, number: int, work: float, budget: Budget, last: bool) -> None:
        if self._makespan:
            self._makespan.run(Round(number, work, budget, last))
            if self._makespan.suffices or self._standing.closed(0):
                return
        if work < _WORTH_A_ROUND * self._standing.count and not last:
            return
        steps = [self._search.anneal, *([self._bounds.climb] if self._bounds else [])]
        side_by_side([partial(step, Round(number, work, budget, last)) for step in steps], budget)
