"""Narrowing a `Standing`: a first plan, and then rounds in which a search and a bound run side by side."""

import contextlib
import hashlib
import itertools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from milp.bounds.labels import Labels
from milp.bounds.multipliers import Relaxation
from milp.bounds.passages import Passages
from milp.budget import Budget
from milp.rounds import Round
from milp.search.enumeration import Enumeration
from milp.search.improving import LocalSearch, first_plan
from milp.search.lanes import LaneSearch
from milp.search.narrowing import Effort
from milp.search.rollouts import RolloutSearch
from milp.standing import Standing
from scenarios.files.atomic import replacing
from scenarios.files.cache import cache_dir, source_digest

FEW_PLANS = 7.1
"""log10 of the most plans that are all tried, whatever the effort."""
_AT_ONCE, _WORTH_TRYING = 4.5, 24  # the same: tried before any other search; and tried for a while
_FIRST_ROUND, _FOR_EACH_REQUEST, _GROWTH = 3e7, 20_000, 4
_MOST_LEVELS = 20_000_000  # turns x turns with a choice, which an enumeration keeps


def narrow_standing(standing: Standing, effort: Effort, budget: Budget, by_room: Callable[[], None]) -> None:
    """`by_room` offers a plan and a bound that heed only the ledger. It is asked if room is short."""
    options, requests = standing.options, standing.requests
    standing.bound_sum(float(options.smallest("least").sum()))
    standing.makespan_bound = float(
        (requests.arrival[requests.order] + options.smallest("time")).max() - standing.start
    )
    plan, short_of_room = first_plan(standing)
    standing.offer(plan)
    if short_of_room and not standing.closed(0):
        by_room()
    if standing.closed(0) or budget.spent or standing.value == np.inf:
        return
    size, work = Enumeration.size(options, False), min(_FIRST_ROUND, _FOR_EACH_REQUEST * standing.count)
    worth_trying = (
        size <= _WORTH_TRYING and len(requests) * np.count_nonzero(options.counts > 1) <= _MOST_LEVELS
    )
    enumeration = Enumeration(standing.topology, requests, options, standing.count) if worth_trying else None
    searches, seconds = None, 0.0
    for number in itertools.islice(itertools.count(), effort.rounds):
        if size > _AT_ONCE or not enumeration:
            searches, left = searches or _Searches(standing), budget.left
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
            standing.joint_bound = max(
                standing.joint_bound, standing.value * (1 - 1e-9) * enumeration.finished
            )
        if budget.spent or standing.closed(effort.gap):
            return
        work *= _GROWTH


class _Searches:
    def __init__(self, standing: Standing) -> None:
        self._standing, weights = standing, standing.weights
        self._least = float(standing.options.smallest("least").sum())
        # How far a typical request is above its least value sets the scale of temperatures and of prices.
        excess = max(standing.value - standing.bound, 1e-3 * standing.value)
        self._search: LocalSearch = (RolloutSearch if standing.topology.links else LaneSearch)(
            standing, excess
        )
        kinds = (
            [Labels] * Labels.apply_to(standing) + [Passages] if weights.response_time or weights.late else []
        )
        self._relaxations: list[Relaxation] = [kind(standing, excess) for kind in kinds]

    def run(self, number: int, work: float, budget: Budget, last: bool) -> None:
        with ThreadPoolExecutor(1, "milp") as pool:
            bounding = pool.submit(self._bound, Round(number, work, budget, last))
            self._search.anneal(Round(number, work, budget, last))
            bounding.result()

    def _bound(self, stretch: Round) -> None:
        """The first is the stronger where it applies to every node. One that lags is given up."""
        for relaxation in self._relaxations:
            self._standing.bound_sum(
                relaxation.climb(stretch.part(1 if relaxation is self._relaxations[-1] else 0.75))
            )
        gains = [max(relaxation.best - self._least, 0) for relaxation in self._relaxations]
        self._relaxations = [
            each for each, gain in zip(self._relaxations, gains, strict=True) if gain >= 0.9 * max(gains)
        ]


def recall(standing: Standing, effort: Effort) -> bool:
    """Fill in a new standing from the user's cache. A missing or damaged file leaves it as it was."""
    try:
        with np.load(_path(standing, effort)) as saved:
            plan, (value, bound) = saved["plan"], saved["figures"].tolist()
    except Exception:  # damage shows as any of a dozen errors, and the remedy is the same: solve again
        return False
    standing.plan, standing.value, standing.joint_bound = plan, value, bound
    return True


def remember(standing: Standing, effort: Effort) -> None:
    """A cache that cannot be written only costs time, so that is no error."""
    with (
        contextlib.suppress(OSError),
        replacing(_path(standing, effort)) as scratch,
        scratch.open("wb") as file,
    ):
        np.savez_compressed(file, plan=standing.plan, figures=[standing.value, standing.bound])


def _path(standing: Standing, effort: Effort) -> Path:
    topology, code = standing.topology, (source_digest("milp"), source_digest("scenarios"))
    key = (
        topology.digest,
        topology.conditions,
        standing.requests.digest,
        standing.admitted.tobytes(),
        effort,
        code,
    )
    return cache_dir("optimum") / f"{hashlib.sha256(repr(key).encode()).hexdigest()}.npz"
