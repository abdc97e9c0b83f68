"""A critic's policy on the stepper: whole episodes, and trials of other choices from the same moment."""

from typing import NamedTuple

import numpy as np

from policies.learning.critic import FEATURES, Critic, cells_of, judge
from policies.learning.outlook import Outlook
from policies.learning.recall import note, wipe
from policies.learning.trials import REACH, TRIED, Trials
from scenarios.model import UNPLACED, Floats
from scenarios.simulation.clock import catch_up
from scenarios.simulation.jit import outer_kernel, subroutine
from scenarios.simulation.scoring import cost_of, outcome_value
from scenarios.simulation.snapshots import restore, save
from scenarios.simulation.stations import GONE
from scenarios.simulation.stepper import Stepper, copy_room, look, reset, show, step

_REFUSAL = 20  # what a request that finds no room counts for, in units


class Outcome(NamedTuple):
    admitted: int
    objective: float
    values: Floats  # per turn, its part of the objective's sum
    margins: Floats  # per turn, in units: by how much the best node's score led the next


def play(stepper: Stepper, outlook: Outlook, critic: Critic, trials: Trials) -> Outcome:
    """Decide every request, pausing for the trials. The plan is then in the stepper's books."""
    values, margins = np.zeros(len(stepper.rows)), np.full(len(stepper.rows), np.inf)
    _play(stepper, outlook, critic, trials, values, margins)
    admitted, arrival = stepper.books.plan != UNPLACED, stepper.rows["arrival"]
    back, makespan = stepper.clock.jobs["back"][admitted], outlook.weights.makespan
    total = values.sum() - makespan * (back - arrival[admitted]).sum()
    span = back.max(initial=arrival[-1]) - arrival[0]
    return Outcome(len(back), total / max(len(back), 1) + makespan * span, values, margins)


def try_out(
    stepper: Stepper, outlook: Outlook, critic: Critic, effort: float, rng: np.random.Generator
) -> Trials:
    """Play once to find the close calls, and again with trials at them."""
    margins = play(stepper, outlook, critic, Trials.none(stepper)).margins
    play(stepper, outlook, critic, trials := Trials.of_close_calls(stepper, outlook, margins, effort, rng))
    return trials


@outer_kernel
def _play(
    stepper: Stepper, outlook: Outlook, critic: Critic, trials: Trials, values: Floats, margins: Floats
) -> None:
    reset(stepper)
    wipe(outlook.recall)
    trial, plan = 0, stepper.books.plan
    for turn in range(len(plan)):
        count, best = _judge(stepper, outlook, critic, turn)
        node = outlook.nodes[best] if count else UNPLACED
        for row in range(count):
            if row != best:
                margins[turn] = min(margins[turn], (critic.scores[row] - critic.scores[best]) / outlook.unit)
        if trial < len(trials.turns) and trials.turns[trial] == turn:
            if count > 1:
                picked = _pick(outlook, critic, trials, trial, count, best, stepper.clock.rows[turn].deadline)
                _try(stepper, outlook, critic, trials, trial, picked)
            trial += 1
        _step(stepper, outlook, turn, node)
    catch_up(stepper.clock, plan, len(plan), np.inf)
    for turn in range(len(plan)):
        values[turn] = _value(stepper, outlook, turn) if plan[turn] != UNPLACED else 0.0


@subroutine
def _judge(stepper: Stepper, outlook: Outlook, critic: Critic, turn: int) -> tuple[int, int]:
    row = stepper.clock.rows[turn]
    show(stepper, turn, outlook.fits, outlook.cost)
    look(
        stepper.clock,
        stepper.past,
        stepper.books.plan,
        turn,
        outlook.running,
        outlook.backlog,
        outlook.coming,
    )
    return judge(
        outlook,
        critic,
        (
            turn,
            row.gateway,
            row.kind,
            row.length,
            row.input_size,
            row.response_size,
            row.arrival,
            row.deadline,
        ),
    )


@subroutine
def _step(stepper: Stepper, outlook: Outlook, turn: int, node: int) -> None:
    note(outlook.recall, turn, step(stepper, turn, node))


@subroutine
def _pick(
    outlook: Outlook, critic: Critic, trials: Trials, trial: int, count: int, best: int, deadline: float
) -> int:
    """The best, and the next by score, give or take some chance. Returns how many they are."""
    scale, least = outlook.unit, critic.scores[best]
    for slot in range(min(count, TRIED)):
        if slot > 1 and critic.scores[best] > least + REACH * scale:
            return slot
        choice = trials.choices[trial, slot]
        choice.known, choice.learnt = critic.known[best] / scale, critic.learnt[best]
        if len(critic.table):
            choice.cell, choice.first, choice.second = cells_of(outlook, critic.classes, best, deadline)
        for feature in range(FEATURES):
            trials.features[trial, slot, feature] = critic.features[best, feature]
        choice.node, critic.scores[best] = outlook.nodes[best], np.inf
        for row in range(count):
            if (
                critic.scores[row] / scale + trials.draws[trial, row]
                < critic.scores[best] / scale + trials.draws[trial, best]
            ):
                best = row
    return min(count, TRIED)


@subroutine
def _try(stepper: Stepper, outlook: Outlook, critic: Critic, trials: Trials, trial: int, count: int) -> None:
    """Play on from each choice, and sum what becomes of the requests under way and of those that follow."""
    turn, clock, books, scale = trials.turns[trial], stepper.clock, stepper.books, outlook.unit
    catch_up(clock, books.plan, turn, clock.rows[turn].arrival)
    save(clock, trials.saved, 0, trials.seen)
    save(stepper.past, trials.saved, 1, trials.seen)
    copy_room(books.room, trials.room)
    end = min(turn + trials.horizon, len(books.plan))
    for slot in range(count):
        choice = trials.choices[trial, slot]
        _step(stepper, outlook, turn, choice.node)
        for later in range(turn + 1, end):
            fitting, row = _judge(stepper, outlook, critic, later)
            _step(stepper, outlook, later, outlook.nodes[row] if fitting else UNPLACED)
        catch_up(clock, books.plan, end, np.inf)
        total = 0.0
        for at in range(trials.saved.kept[0]):
            if trials.saved.jobs[0, at].state != GONE:
                total += _value(stepper, outlook, trials.saved.turns[0, at])
        for later in range(turn, end):
            total += _value(stepper, outlook, later) if books.plan[later] != UNPLACED else _REFUSAL * scale
            books.plan[later] = UNPLACED
        choice.outcome = total / scale
        restore(clock, trials.saved, 0)
        restore(stepper.past, trials.saved, 1)
        copy_room(trials.room, books.room)


@subroutine
def _value(stepper: Stepper, outlook: Outlook, turn: int) -> float:
    """A makespan hangs on one request, so each is charged for its own time instead."""
    row, job, weights = stepper.clock.rows[turn], stepper.clock.jobs[turn], outlook.weights
    return (
        outcome_value(weights, row, job)
        + weights.cost * cost_of(stepper, turn, job.node)
        + weights.makespan * (job.back - row.arrival)
    )
