"""Any objective on any scenario: a table corrects each node's estimate, by what trials of it have shown.

A node's class and backlog, and the request's urgency, pick its cells.
A whale moves the knobs of the rule, and the table's weight.
"""

from typing import Self

import numpy as np

from policies.learning.critic import KNOBS, LEVELS, URGENCIES, Critic
from policies.learning.outlook import Outlook
from policies.learning.placing import Placer, placer
from policies.learning.plays import play, try_out
from policies.learning.trials import Trials
from policies.wodrl.problem import Plays, Problem
from policies.wodrl.sarsa import learn_expected
from policies.wodrl.tables import ACTION, Schedule, estimate, update
from scenarios.model import Floats, Ints, Requests, Topology
from scenarios.simulation.jit import kernel
from scenarios.simulation.stepper import Stepper

_TIERS, _SPEEDS, _PER_HALVING = 8, 8, 3  # speed classes go in geometric steps down from a tier's fastest
_NEAR, _FAR = 0.12, 0.6  # how far a whale moves a knob, from a searched rule and from `greedy`
_EFFORT = 25  # decisions that trials play, for each request of an episode
_PATIENCE = 0.004  # returns are so noisy that a cell should hold about their mean
_FORGETTING = 0.01  # only differences between values count, so this keeps them from drifting together


class Offloading(Problem):
    dimensions, cells = KNOBS + 1, _TIERS * _SPEEDS * URGENCIES * LEVELS
    work, overhead, practice = 7e5, 30, 1.0

    def __init__(self, topology: Topology, expected: Requests, horizon: int | None) -> None:
        self._topology, self._expected = topology, expected
        self._rule = np.zeros(KNOBS)
        self._belief: Floats | None = None
        fastest = np.zeros(len(topology.tiers))
        np.maximum.at(fastest, topology.tier, topology.mips)
        speed = np.rint(np.log2(fastest[topology.tier] / topology.mips) * _PER_HALVING).astype(np.int64)
        self.layout = np.minimum(topology.tier, _TIERS - 1) * _SPEEDS + np.minimum(speed, _SPEEDS - 1)

    def given(self, rule: Floats | None, belief: Floats | None) -> Self:
        self._rule, self._belief = self._rule if rule is None else rule, belief
        return self

    def misfit(self, layout: Ints) -> None:
        """A class that training did not have keeps the rule's own estimate."""

    def placer(self, table: Floats, whale: Floats) -> Placer:
        return placer(self._outlook(), self._critic(table, whale))

    def learn_from(
        self, requests: Requests, tables: Floats, schedule: Schedule, rng: np.random.Generator
    ) -> None:
        stepper, outlook = Stepper.of(self._topology, requests, timed=True), self._outlook()
        critic = self._critic(estimate(tables), np.zeros(self.dimensions))
        trials = try_out(stepper, outlook, critic, _EFFORT, rng)
        # A trial spans the future itself, so its values are hardly discounted.
        schedule = Schedule(schedule.exploration, 1 - _FORGETTING, schedule.patience * _PATIENCE)
        if len(tables) == 1:
            learn_expected(tables, schedule, trials.choices, trials.surprises())
        else:
            _learn(tables, schedule, trials.choices, trials.surprises(), rng.random(len(trials.turns)))

    def _outlook(self) -> Outlook:
        return Outlook.of(self._topology, self._expected, self._belief)

    def _critic(self, table: Floats, whale: Floats) -> Critic:
        knobs = self._rule + (_NEAR if self._rule.any() else _FAR) * whale[:KNOBS]
        return Critic.of(len(self.layout), knobs, (table, self.layout), trust=1 + whale[-1])

    def play(self, requests: Requests, table: Floats, whales: Floats) -> Plays:
        stepper, outlook = Stepper.of(self._topology, requests, timed=True), self._outlook()
        plays, trials = (
            Plays(np.empty((len(whales), len(requests)), np.int64), np.empty(len(whales))),
            Trials.none(stepper),
        )
        for index, whale in enumerate(whales):
            outcome = play(stepper, outlook, self._critic(table, whale), trials)
            plays.plans[index], plays.totals[index] = stepper.books.plan, outcome.objective * outcome.admitted
        return plays


@kernel
def _learn(tables: Floats, schedule: Schedule, choices: np.ndarray, surprises: Floats, coins: Floats) -> None:
    """Each choice of a trial learns from how it fared against each other, as valued by the other table."""
    actions = np.zeros(2, ACTION)
    for trial, tried in enumerate(choices):
        for one in range(len(tried)):
            for other in range(len(tried)):
                # reward = the other's outcome - this one's, beyond what the rule had foreseen
                reward = (
                    surprises[trial, one] + tried[one].learnt - surprises[trial, other] - tried[other].learnt
                )
                if one != other and not np.isnan(reward):
                    for at, choice in enumerate((tried[one], tried[other])):
                        action = actions[at]
                        action.cell, action.first, action.second, action.chance = (
                            choice.cell,
                            choice.first,
                            choice.second,
                            1.0,
                        )
                    update(tables, schedule, coins[trial], actions[0], reward, actions[1:])
