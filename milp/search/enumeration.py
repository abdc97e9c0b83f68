"""Trying every plan, depth first in the order of decision, and leaving out those that cannot be better.

What has happened before a decision is the same in every plan that follows, so it bounds them all. So does
what the nodes have yet to do for the requests that are sure to land as they would now.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from milp.budget import Budget
from milp.options import Options
from scenarios.model import UNPLACED, Bools, Floats, Ints, Requests, Topology
from scenarios.model.objective import Weights
from scenarios.simulation.clock import catch_up, drain_processors
from scenarios.simulation.jit import outer_kernel, subroutine
from scenarios.simulation.scoring import Scorer, outcome_value
from scenarios.simulation.snapshots import Snapshots, restore, save
from scenarios.simulation.stations import GONE
from scenarios.simulation.stepper import Stepper, copy_room, step
from scenarios.simulation.timing import INSTANT

_THREADS = 2  # fixed, so that the plan is the same on any machine
_WORK_A_CALL = 400_000
_MOST_PLANS = 24  # log10
_MOST_KEPT = 500_000  # turns x levels, for which each thread keeps the clock
_SHARED_FROM = 64  # the branches are dealt to the threads at the first level that has this many


class Tree(NamedTuple):
    """A level is a turn that has a choice. The first turn is always one, and a last entry is the end."""

    turns: Ints
    to_come: Floats  # (turns + 1) x declines left: the least sum of the turns from there on
    ending: Floats  # per turn: the run ends no sooner, whatever is chosen from there on
    admitted: int
    start: float
    shared: int  # the level at which branches are dealt


class Walk(NamedTuple):
    """One thread's place in the tree."""

    tried: Ints  # per level, how many choices
    spare: Ints  # per level, how many more may be declined
    least: Floats  # per level, the sum of the `least` of the options taken before it
    room: Floats  # per level, the ledger's
    taken: Ints  # by turn, the option
    best: Ints  # the best plan that this thread has found
    state: Ints  # the level, the branches dealt so far, and this thread's number
    seen: Bools


class Enumeration:
    """All plans that admit `admitted` of the turns that have options."""

    def __init__(self, topology: Topology, requests: Requests, options: Options, admitted: int) -> None:
        counts, scorers = options.counts, [Scorer(topology, requests) for _ in range(_THREADS)]
        spare = int(np.count_nonzero(counts)) - admitted
        choices = counts + (counts > 0) * (spare > 0)
        turns = np.append(np.union1d([0], np.flatnonzero(choices > 1)), len(counts))
        arrival = requests.arrival[requests.order]
        ending = np.append(arrival + options.smallest("time") * (spare == 0), arrival[-1])
        branches = np.cumprod(np.maximum(choices[turns[:-1]], 1.0))
        shared = min(int(np.searchsorted(branches, _SHARED_FROM)), len(turns) - 2)
        to_come = _least_sums(options.smallest("least"), counts > 0, spare)
        ending = np.maximum.accumulate(ending[::-1])[::-1].copy()
        tree = Tree(turns, to_come, ending, admitted, scorers[0].start, shared)
        self._fixed, self._threads = (options, scorers[0].weights, tree), []
        for number, scorer in enumerate(scorers):
            walk = Walk(
                np.zeros(len(turns), np.int64),
                np.full(len(turns), spare),
                np.zeros(len(turns)),
                np.repeat(scorer.stepper.capacity[None], len(turns), axis=0),
                np.zeros(len(counts), np.int64),
                np.full(len(counts), UNPLACED),
                np.array([0, 0, number]),
                np.zeros(len(counts), bool),
            )
            self._threads.append((scorer.stepper, Snapshots.of(scorer.stepper.clock, len(turns)), walk))

    @staticmethod
    def size(options: Options, declines: bool) -> float:
        """log10 of the number of plans; infinite if some options were left out."""
        counts = options.counts[options.counts > 0]
        return np.inf if np.isfinite(options.rest).any() else float(np.log10(counts + declines).sum())

    @staticmethod
    def is_worth_trying(options: Options) -> bool:
        levels = int(np.count_nonzero(options.counts))
        return Enumeration.size(options, False) <= _MOST_PLANS and len(options.rest) * levels <= _MOST_KEPT

    @property
    def finished(self) -> bool:
        return all(walk.state[0] < 0 for _, _, walk in self._threads)

    def search(self, to_beat: float, work: float, budget: Budget) -> Ints | None:
        """Go on for some work. Returns the best plan, by turn, if one is better than `to_beat`."""
        best = None
        with ThreadPoolExecutor(_THREADS, "milp") as pool:
            while work > 0 and not (self.finished or budget.spent):
                calls = [pool.submit(_walk, *thread, *self._fixed, to_beat) for thread in self._threads]
                for call, (_, _, walk) in zip(calls, self._threads, strict=True):
                    if (value := call.result()) < to_beat:
                        to_beat, best = value, walk.best.copy()
                work -= _WORK_A_CALL
        return best


def _least_sums(least: Floats, placeable: Bools, spare: int) -> Floats:
    """With d declines left, a turn is either placed at its least or declined."""
    sums = np.full((len(least) + 1, spare + 1), np.inf)
    sums[-1, 0] = 0
    for turn in reversed(range(len(least))):
        sums[turn] = sums[turn + 1] + least[turn]
        if placeable[turn]:
            sums[turn, 1:] = np.minimum(sums[turn, 1:], sums[turn + 1, :-1])
    return sums


@outer_kernel
def _walk(
    stepper: Stepper,
    saved: Snapshots,
    walk: Walk,
    options: Options,
    weights: Weights,
    tree: Tree,
    to_beat: float,
) -> float:
    """Go on through the tree for a fixed amount of work. Returns the best value known."""
    clock, books, level, work = stepper.clock, stepper.books, walk.state[0], 0
    if level == 0 and walk.tried[0] == 0:
        save(clock, saved, 0, walk.seen)
    while level >= 0 and work < _WORK_A_CALL:
        turn, end, choice = tree.turns[level], tree.turns[level + 1], walk.tried[level]
        count, walk.tried[level] = options.first[turn + 1] - options.first[turn], choice + 1
        if choice >= count + (walk.spare[level] > 0 or count == 0) or (choice and not count):
            level -= 1
            continue
        work += 1
        if not _decide(stepper, walk, options, level, turn, end, choice):
            continue
        spare, bar = walk.spare[level + 1], to_beat * (1 - 1e-9)
        rest = tree.to_come[end, spare] / tree.admitted
        ending = weights.makespan * (tree.ending[end] - tree.start)
        if walk.least[level + 1] / tree.admitted + rest + ending >= bar:
            continue
        if level == tree.shared and _is_others(walk, level):
            continue
        restore(clock, saved, level)
        whole, work = end == len(books.plan), work + 2 + len(clock.stations) // 8
        now = np.inf if whole else clock.rows[end].arrival
        catch_up(clock, books.plan, end, now)
        work += (1 + 2 * clock.state[0].linked) * (end - turn + saved.kept[level])
        if not whole:
            save(clock, saved, level + 1, walk.seen)
            if clock.state[0].linked:
                drain_processors(clock)
            else:
                catch_up(clock, books.plan, end, np.inf)
        value = _value(stepper, walk, options, weights, tree, end, now, whole) + rest
        if value < bar and whole:
            to_beat = value
            for each in range(end):
                walk.best[each] = books.plan[each]
        elif value < bar:
            level += 1
            walk.tried[level] = 0
    walk.state[0] = level
    return to_beat


@subroutine
def _is_others(walk: Walk, level: int) -> bool:
    """Whether this branch is another thread's. It goes by the choices alone, as threads prune differently."""
    mixed = 0
    for above in range(level + 1):
        mixed += walk.tried[above]
    return mixed % _THREADS != walk.state[2]


@subroutine
def _decide(
    stepper: Stepper, walk: Walk, options: Options, level: int, turn: int, end: int, choice: int
) -> bool:
    """Book a level's choice, and the turns after it that have none. Says whether the ledger took all."""
    books, spare, least = stepper.books, walk.spare[level], walk.least[level]
    copy_room(walk.room[level], books.room)
    for each in range(turn, end):
        index, node = options.first[each] + (choice if each == turn else 0), int(UNPLACED)
        if index < options.first[each + 1]:
            option, walk.taken[each] = options.table[index], index
            node, least = option.node, least + option.least
        elif options.first[each] < options.first[each + 1]:
            spare -= 1
        books.plan[each] = UNPLACED
        if step(stepper, each, node) != node:
            return False
    copy_room(books.room, walk.room[level + 1])
    walk.spare[level + 1], walk.least[level + 1] = spare, least
    return True


@subroutine
def _value(
    stepper: Stepper,
    walk: Walk,
    options: Options,
    weights: Weights,
    tree: Tree,
    end: int,
    now: float,
    whole: bool,
) -> float:
    """The least that the turns before `end` add to the objective, with the makespan. Exact if `whole`."""
    clock, total, last = stepper.clock, 0.0, tree.ending[end]
    for turn in range(end):
        if stepper.books.plan[turn] != UNPLACED:
            row, job, option = clock.rows[turn], clock.jobs[turn], options.table[walk.taken[turn]]
            if job.state != GONE or (clock.state[0].linked and not whole and job.back > now + INSTANT):
                # It has taken at least until now, and is as late as its node has made it.
                waited = max(now - row.arrival - option.time, 0.0)
                waited = job.done - option.done if job.done - option.done > waited else waited
                late = row.deadline + INSTANT < option.time + waited and option.time <= row.deadline
                delayed = option.alone + weights.response_time * waited + weights.late * late
                total += min(delayed, option.dropped)
                taken = option.time + waited
                last = max(last, row.arrival + (min(taken, row.deadline) if clock.state[0].drops else taken))
                continue
            value = option.cost + outcome_value(weights, row, job)
            total += value if whole or job.back <= now else min(value, option.dropped)
            last = max(last, job.back)
    return total / tree.admitted + weights.makespan * (last - tree.start)
