"""Local search where links queue, so that a change may reach any request.

It goes through the run. At each turn it plays the next few requests with the turn's own node, and again with
others. The final check of the whole plan corrects what lies beyond that window.
"""

import numpy as np

from milp.options import Options
from milp.search.holdings import Holdings, effort_of_check, is_held, move
from milp.search.improving import Goal, LocalSearch, value_of
from scenarios.model import UNPLACED, Bools, Floats, Ints
from scenarios.simulation.clock import catch_up, rewind
from scenarios.simulation.jit import outer_kernel, subroutine
from scenarios.simulation.snapshots import Snapshots, restore, save
from scenarios.simulation.stations import GONE
from scenarios.simulation.stepper import Stepper, finish

_TRIES = 3  # other options at each visit
_WINDOW = 1.0  # in mean response times
_FEWEST, _MOST = 12, 400  # requests in a window


class RolloutSearch(LocalSearch):
    temperatures, work_to_melt = (0.2, 0.02), 10_000

    def begin(self, plan: Ints, goal: Goal) -> None:
        clock, turns = self.stepper.clock, np.arange(len(plan))
        rewind(clock)
        finish(clock, plan)
        arrival = clock.rows["arrival"]
        response = np.nanmean(clock.jobs["back"] - arrival)
        ahead = np.searchsorted(arrival, arrival + _WINDOW * response, side="right")
        self._window = np.minimum(np.clip(ahead, turns + _FEWEST, turns + _MOST), len(plan))
        self._state = Snapshots.of(clock, 1), np.zeros(len(plan), bool), np.zeros(1, np.int64)

    def proceed(self, plan: Ints, holdings: Holdings, goal: Goal, temperature: float, draws: Floats) -> int:
        fixed = self.stepper, self.standing.options, self._window
        return _sweep(*fixed, *self._state, holdings, plan, goal, temperature, draws)


@outer_kernel
def _sweep(
    stepper: Stepper,
    options: Options,
    window: Ints,
    saved: Snapshots,
    seen: Bools,
    visit: Ints,
    holdings: Holdings,
    plan: Ints,
    goal: Goal,
    temperature: float,
    draws: Floats,
) -> int:
    clock, work = stepper.clock, 0
    for draw in draws:
        turn, visit[0] = visit[0], (visit[0] + 1) % len(plan)
        if turn == 0:
            rewind(clock)
        count = options.first[turn + 1] - options.first[turn]
        catch_up(clock, plan, turn, clock.rows[turn].arrival)
        work += 4
        if count < 2:
            continue
        save(clock, saved, 0, seen)
        best, least, ceiling, tries = plan[turn], np.inf, np.inf, 0
        for step in range(-1, count):
            option = options.table[options.first[turn] + (int(draw[0] * count) + step) % count]
            if step >= 0 and (option.node == best or option.least > ceiling or tries == _TRIES):
                continue
            move(holdings, plan, turn, best if step < 0 else option.node)
            if step < 0 or is_held(holdings, plan, turn):
                value, played = _roll_out(stepper, saved, plan, goal, window[turn])
                work += played + len(clock.stations) // 8 + effort_of_check(holdings, turn)
                threshold = -temperature * np.log(1 - (draw[1] + tries * draw[2]) % 1)
                if step < 0:  # an option that is far worse alone than this one in company is not tried
                    ceiling = 3 * value_of(stepper, goal, turn) + threshold + goal.overtime * option.time
                if value < least + threshold:
                    best, least = plan[turn], value
                tries += step >= 0
                restore(clock, saved, 0)
        move(holdings, plan, turn, best)
    return work


@subroutine
def _roll_out(stepper: Stepper, saved: Snapshots, plan: Ints, goal: Goal, end: int) -> tuple[float, int]:
    """The sum over the requests under way and those up to `end`, if no others came; and the work done."""
    clock, total, work = stepper.clock, 0.0, 0
    first = clock.state[0].sent
    catch_up(clock, plan, end, np.inf)
    for at in range(saved.kept[0]):
        if saved.jobs[0, at].state != GONE:
            total += value_of(stepper, goal, saved.turns[0, at])
            work += 1 + saved.jobs[0, at].hops
    for turn in range(first, end):
        if plan[turn] != UNPLACED:
            total, work = total + value_of(stepper, goal, turn), work + 1 + 2 * clock.jobs[turn].hops
    return total, work
