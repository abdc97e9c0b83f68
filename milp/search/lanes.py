"""Local search where links do not queue. A change then touches only two nodes, and only until they idle.

A node's *lane* is its requests in order. A move or a swap is judged by playing those stretches again.
"""

from typing import NamedTuple

import numpy as np

from milp.options import Options
from milp.search.holdings import Holdings, effort_of_check, is_held, move
from milp.search.improving import Goal, LocalSearch, value_of
from scenarios.model import UNPLACED, Floats, Ints
from scenarios.simulation.clock import advance, forget, send
from scenarios.simulation.jit import outer_kernel, subroutine
from scenarios.simulation.stations import NONE
from scenarios.simulation.stepper import Stepper
from scenarios.simulation.timing import INSTANT

ENTRY = np.dtype([(name, "i8") for name in ("before", "after", "fresh")] + [("value", "f8"), ("clear", "f8")])
"""A turn in its lane. It is `fresh` if it found its node idle. By `clear`, all up to it had ended."""


class Lanes(NamedTuple):
    entries: np.ndarray  # by turn
    first: Ints  # per node, its first turn
    latest: Ints  # and its last before the turn that is being visited
    tried: np.ndarray  # the entries that a change would give, each with its turn as `before`
    visit: Ints  # one number: the turn


class LaneSearch(LocalSearch):
    temperatures, work_to_melt = (0.15, 0.007), 5000

    def begin(self, plan: Ints, goal: Goal) -> None:
        entries, tried = np.zeros((2, len(plan)), ENTRY)
        first, latest = np.full((2, len(self.standing.topology)), NONE)
        self._lanes = Lanes(entries, first, latest, tried, np.zeros(1, np.int64))
        holdings = Holdings.of(self.standing.topology, self.standing.requests, plan)
        self.proceed(plan, holdings, goal, -1.0, np.empty((0, 3)))

    def proceed(self, plan: Ints, holdings: Holdings, goal: Goal, temperature: float, draws: Floats) -> int:
        options = self.standing.options
        return _anneal(self.stepper, options, self._lanes, holdings, plan, goal, temperature, draws)


@outer_kernel
def _anneal(
    stepper: Stepper,
    options: Options,
    lanes: Lanes,
    holdings: Holdings,
    plan: Ints,
    goal: Goal,
    temperature: float,
    draws: Floats,
) -> int:
    """Try a change for one turn after another. With no draws, it only fills in the lanes."""
    books, entries, latest, work = stepper.books, lanes.entries, lanes.latest, 0
    if not len(draws):
        _fill(stepper, lanes, plan, goal)
    for draw in draws:
        turn = lanes.visit[0]
        if turn == 0:
            latest[:] = NONE
        count, source = options.first[turn + 1] - options.first[turn], plan[turn]
        if count > 1:
            # Better options are tried more often.
            option = options.table[options.first[turn] + int(draw[0] ** 1.5 * count)]
            other, threshold = _partner(lanes, option.node, draw[1]), -temperature * np.log(1 - draw[2])
            if other != NONE and not books.eligible[books.gateway[other], books.tier[other], source]:
                other = NONE
            # No option is worth trying that is far worse alone than the present one is in company.
            ceiling = 3 * entries[turn].value + threshold + (entries[other].value if other != NONE else 0.0)
            if option.node != source and option.least < ceiling + goal.overtime * option.time:
                work += _try(stepper, lanes, holdings, plan, goal, turn, option.node, other, threshold)
        if plan[turn] != UNPLACED:
            latest[plan[turn]] = turn
        lanes.visit[0] = (turn + 1) % len(plan)
    return work + len(draws) // 2


@subroutine
def _partner(lanes: Lanes, node: int, draw: float) -> int:
    """The request on the node to swap with: one just before or after the turn, or none, for a move."""
    other, steps = lanes.latest[node], int(draw * 8) - 1
    if steps > 2:
        return NONE
    if steps < 0:
        return NONE if other == NONE else lanes.entries[other].before
    for _ in range(steps):
        other = lanes.first[node] if other == NONE else lanes.entries[other].after
        if other == NONE:
            break
    return other


@subroutine
def _try(
    stepper: Stepper,
    lanes: Lanes,
    holdings: Holdings,
    plan: Ints,
    goal: Goal,
    turn: int,
    target: int,
    other: int,
    threshold: float,
) -> int:
    """Move a turn to a node, and `other` the opposite way. Keep that if the sum rises under `threshold`."""
    source, entries = plan[turn], lanes.entries
    _exchange(lanes, holdings, plan, turn, other, source, target)
    since, until = (turn, turn) if other == NONE else (min(turn, other), max(turn, other))
    change, count = 0.0, 0
    for node in (source, target):
        more, count = _replay(stepper, lanes, goal, node, _last_before(lanes, node, since), until, count)
        change += more
    work = count + 4
    if change < threshold:
        work += 2 * effort_of_check(holdings, turn)
        if is_held(holdings, plan, turn) and (other == NONE or is_held(holdings, plan, other)):
            _accept(entries, lanes.tried, count)
            return work
    _exchange(lanes, holdings, plan, turn, other, target, source)
    return work


@subroutine
def _exchange(
    lanes: Lanes, holdings: Holdings, plan: Ints, turn: int, other: int, source: int, target: int
) -> None:
    for moved, old, new in ((turn, source, target), (other, target, source)):
        if moved != NONE:
            _unlink(lanes, moved, old)
            _link(lanes, moved, new, _last_before(lanes, new, moved))
            move(holdings, plan, moved, new)
            if lanes.latest[new] < moved < lanes.visit[0]:
                lanes.latest[new] = moved


@subroutine
def _last_before(lanes: Lanes, node: int, turn: int) -> int:
    at = lanes.latest[node]
    while at != NONE and at >= turn:
        at = lanes.entries[at].before
    while True:
        following = lanes.first[node] if at == NONE else lanes.entries[at].after
        if following == NONE or following >= turn:
            return at
        at = following


@subroutine
def _unlink(lanes: Lanes, turn: int, node: int) -> None:
    _join(lanes, node, lanes.entries[turn].before, lanes.entries[turn].after)
    if lanes.latest[node] == turn:
        lanes.latest[node] = lanes.entries[turn].before


@subroutine
def _link(lanes: Lanes, turn: int, node: int, before: int) -> None:
    _join(lanes, node, turn, lanes.first[node] if before == NONE else lanes.entries[before].after)
    _join(lanes, node, before, turn)


@subroutine
def _join(lanes: Lanes, node: int, before: int, after: int) -> None:
    if before == NONE:
        lanes.first[node] = after
    else:
        lanes.entries[before].after = after
    if after != NONE:
        lanes.entries[after].before = before


@subroutine
def _replay(
    stepper: Stepper, lanes: Lanes, goal: Goal, node: int, unchanged: int, until: int, count: int
) -> tuple[float, int]:
    """Play a lane from the last idle moment after which it changed, to the first at which it is as it was.

    Returns the rise in the sum, and how many of `tried` are now in use.
    """
    clock, entries, tried, begin = stepper.clock, lanes.entries, lanes.tried, count
    turn = lanes.first[node] if unchanged == NONE else entries[unchanged].after
    if turn != NONE and unchanged != NONE and entries[unchanged].clear > clock.rows[turn].arrival:
        turn = unchanged
        while not entries[turn].fresh:
            turn = entries[turn].before
    while turn != NONE:
        advance(clock, clock.rows[turn].arrival + INSTANT)
        idle = clock.stations[node].running == 0
        if idle and turn > until and entries[turn].fresh:
            break
        send(clock, turn, node)
        tried[count].before, tried[count].fresh = turn, idle
        turn, count = entries[turn].after, count + 1
    advance(clock, np.inf)
    change = clear = 0.0
    for at in range(begin, count):
        turn = tried[at].before
        job = clock.jobs[turn]
        clear = max(clear, job.back if job.dropped else job.done)
        tried[at].value, tried[at].clear = value_of(stepper, goal, turn), clear
        change += tried[at].value - entries[turn].value
    if count > begin:
        forget(clock, tried[begin].before)
    return change, count


@subroutine
def _accept(entries: np.ndarray, tried: np.ndarray, count: int) -> None:
    for new in tried[:count]:
        entry = entries[new.before]
        entry.fresh, entry.value, entry.clear = new.fresh, new.value, new.clear


@subroutine
def _fill(stepper: Stepper, lanes: Lanes, plan: Ints, goal: Goal) -> None:
    for turn in range(len(plan)):
        if plan[turn] != UNPLACED:
            _link(lanes, turn, plan[turn], lanes.latest[plan[turn]])
            lanes.latest[plan[turn]] = turn
    for node in range(len(lanes.first)):
        _accept(lanes.entries, lanes.tried, _replay(stepper, lanes, goal, node, NONE, len(plan), 0)[1])
