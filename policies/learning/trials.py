"""Trials: at some decisions of an episode, a few choices are each played on from the same moment."""

from typing import NamedTuple

import numpy as np

from policies.learning.critic import FEATURES
from policies.learning.network import Singles
from policies.learning.outlook import Outlook
from scenarios.model import Bools, Floats, Ints
from scenarios.simulation.snapshots import Snapshots
from scenarios.simulation.stepper import Stepper

TRIED, REACH = 3, 0.5
"""The most choices that a trial plays, and in units how far behind the best a third may score."""
_HORIZONS, _FEW, _CLIP = (12, 150), 5, 8.0
_CLOSE = 0.1  # in units: the scale of chance, in picking the decisions and then the choices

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
    def of_close_calls(
        cls, stepper: Stepper, outlook: Outlook, margins: Floats, effort: float, rng: np.random.Generator
    ) -> "Trials":
        """As many as take about `effort` times an episode among a few nodes. Each lasts while it is felt.

        A small correction can change only a close call, and there it has least of the rule's score to undo.
        """
        rows, felt = stepper.rows, 2 * (outlook.typical + stepper.clock.state["delay"][0])
        horizon = int(np.clip(len(rows) * felt / (np.ptp(rows["arrival"]) + felt), *_HORIZONS))
        choices = stepper.books.eligible.sum(axis=2)[rows["gateway"], rows["tier"]].mean()
        count = max(int(len(rows) * min(effort / (TRIED * horizon * max(choices / _FEW, 1)), 0.5)), 1)
        # Without replacement, each turn's chance is in proportion to exp(-margin / _CLOSE).
        turns = np.sort(np.argsort(margins / _CLOSE - rng.gumbel(size=len(rows)))[:count])
        return cls._at(stepper, turns, rng.exponential(_CLOSE, (count, len(outlook.fits))), horizon)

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
