"""A critic's policy on the stepper: whole episodes, and trials of other choices from the same moment."""

from typing import NamedTuple

import numpy as np

from policies.learning.critic import FEATURES, Critic, cells_of, judge
from policies.learning.network import Singles
from policies.learning.outlook import Outlook
from scenarios.model import UNPLACED, Bools, Floats, Ints
from scenarios.simulation.clock import catch_up
from scenarios.simulation.jit import outer_kernel, subroutine
from scenarios.simulation.scoring import cost_of, outcome_value
from scenarios.simulation.snapshots import Snapshots, restore, save
from scenarios.simulation.stations import GONE
from scenarios.simulation.stepper import Stepper, copy_room, look, reset, show, step

TRIED = 3
"""The most choices that a trial plays: the best, and the next by score, give or take some chance."""
_HORIZONS, _FEW, _CHANCE, _CLIP = (12, 150), 5, 0.5, 8.0
_REFUSAL = 20  # what a request that finds no room counts for, in units

CHOICE = np.dtype(
    [
        ("node", "i8"),
        ("cell", "i8"),
        *((name, "f8") for name in ("first", "second", "known", "learnt", "outcome")),
    ]
)
"""The scores and the sum of the outcomes are in the critic's `unit`. `outcome` is NaN if it was not tried."""


class Trials(NamedTuple):
    turns: Ints  # rising
    draws: Floats  # trials x nodes: what is added to the scores when picking the choices to try
    horizon: int  # the decisions that follow in each
    choices: np.ndarray  # trials x TRIED
    features: Singles
    saved: Snapshots  # of the clock, and of the past
    seen: Bools
    room: Floats

    @classmethod
    def none(cls, stepper: Stepper) -> "Trials":
        return cls._at(stepper, np.zeros(0, np.int64), np.zeros((0, 0)), 0)

    @classmethod
    def drawn(
        cls, stepper: Stepper, outlook: Outlook, decisions: float, rng: np.random.Generator
    ) -> "Trials":
        """As many as take about so many `decisions` among a few nodes. Each lasts while it is felt."""
        rows, felt = stepper.rows, 2 * (outlook.typical + stepper.clock.state["delay"][0])
        horizon = int(np.clip(len(rows) * felt / (np.ptp(rows["arrival"]) + felt), *_HORIZONS))
        choices = stepper.books.eligible.sum(axis=2)[rows["gateway"], rows["tier"]].mean()
        count = int(np.clip(decisions / (TRIED * horizon * max(choices / _FEW, 1)), 1, len(rows)))
        turns = np.sort(rng.choice(len(rows), count, replace=False))
        return cls._at(stepper, turns, rng.exponential(_CHANCE, (count, len(outlook.fits))), horizon)

    @classmethod
    def _at(cls, stepper: Stepper, turns: Ints, draws: Floats, horizon: int) -> "Trials":
        choices = np.zeros((len(turns), TRIED), CHOICE)
        choices["outcome"], features = np.nan, np.zeros((*choices.shape, FEATURES), np.float32)
        scratch = Snapshots.of(stepper.clock, 2), np.zeros(len(stepper.rows), bool), stepper.books.room.copy()
        return cls(turns, draws, horizon, choices, features, *scratch)

    def surprises(self) -> Floats:
        """trials x TRIED: how much better a choice turned out than its score said, against the others'."""
        choices = self.choices
        # surprise = score - outcome, less its mean in the trial; the choices met the same later requests
        surprise = np.ma.masked_invalid(choices["known"] - choices["learnt"] - choices["outcome"])
        return (surprise - surprise.mean(axis=1, keepdims=True)).clip(-_CLIP, _CLIP).filled(np.nan)


class Outcome(NamedTuple):
    admitted: int
    objective: float
    values: Floats  # per turn, its part of the objective's sum


def play(stepper: Stepper, outlook: Outlook, critic: Critic, trials: Trials) -> Outcome:
    """Decide every request, pausing for the trials. The plan is then in the stepper's books."""
    _play(stepper, outlook, critic, trials, values := np.zeros(len(stepper.rows)))
    admitted, arrival = stepper.books.plan != UNPLACED, stepper.rows["arrival"]
    back, makespan = stepper.clock.jobs["back"][admitted], outlook.weights.makespan
    total = values.sum() - makespan * (back - arrival[admitted]).sum()
    span = back.max(initial=arrival[-1]) - arrival[0]
    return Outcome(len(back), total / max(len(back), 1) + makespan * span, values)


@outer_kernel
def _play(stepper: Stepper, outlook: Outlook, critic: Critic, trials: Trials, values: Floats) -> None:
    reset(stepper)
    trial, plan = 0, stepper.books.plan
    for turn in range(len(plan)):
        count, best = _judge(stepper, outlook, critic, turn)
        node = outlook.nodes[best] if count else UNPLACED
        if trial < len(trials.turns) and trials.turns[trial] == turn:
            if count > 1:
                _pick(outlook, critic, trials, trial, count, best)
                _try(stepper, outlook, critic, trials, trial, count)
            trial += 1
        step(stepper, turn, node)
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
        (turn, row.gateway, row.kind, row.length, row.input_size, row.response_size, row.deadline),
    )


@subroutine
def _pick(outlook: Outlook, critic: Critic, trials: Trials, trial: int, count: int, best: int) -> None:
    scale = outlook.unit
    for slot in range(min(count, TRIED)):
        choice = trials.choices[trial, slot]
        choice.known, choice.learnt = (
            critic.known[best] / scale,
            (critic.known[best] - critic.scores[best]) / scale,
        )
        if len(critic.table):
            choice.cell, choice.first, choice.second = cells_of(outlook, critic.classes, best)
        for feature in range(FEATURES):
            trials.features[trial, slot, feature] = critic.features[best, feature]
        choice.node, critic.scores[best] = outlook.nodes[best], np.inf
        for row in range(count):
            if (
                critic.scores[row] / scale + trials.draws[trial, row]
                < critic.scores[best] / scale + trials.draws[trial, best]
            ):
                best = row


@subroutine
def _try(stepper: Stepper, outlook: Outlook, critic: Critic, trials: Trials, trial: int, count: int) -> None:
    """Play on from each choice, and sum what becomes of the requests under way and of those that follow."""
    turn, clock, books, scale = trials.turns[trial], stepper.clock, stepper.books, outlook.unit
    catch_up(clock, books.plan, turn, clock.rows[turn].arrival)
    save(clock, trials.saved, 0, trials.seen)
    save(stepper.past, trials.saved, 1, trials.seen)
    copy_room(books.room, trials.room)
    end = min(turn + trials.horizon, len(books.plan))
    for slot in range(min(count, TRIED)):
        choice = trials.choices[trial, slot]
        step(stepper, turn, choice.node)
        for later in range(turn + 1, end):
            fitting, row = _judge(stepper, outlook, critic, later)
            step(stepper, later, outlook.nodes[row] if fitting else UNPLACED)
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
