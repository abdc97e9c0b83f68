"""One episode, a decision at a time, with what each decision earns and when."""

import math
from typing import Any, NamedTuple

import numpy as np

from policies.envs.clocks import ThreadedClock
from policies.envs.rewards import Rewards
from scenarios.builtin import BuiltinClock, BuiltinEngine
from scenarios.episode import Episode
from scenarios.model import UNPLACED, Scenario
from scenarios.request import Request, Result
from scenarios.simulation.ledger import Outcome
from scenarios.simulation.metrics import summarise
from scenarios.simulation.timing import Engine, Played

_WALL_TIMES = ("thinking_time", "total_execution_time")  # which an environment does not measure


class Step(NamedTuple):
    """What happened from one decision to the next."""

    outcome: str  # of the decision
    endings: list[tuple[Request, Result]]
    earned: list[tuple[int, int, float]]  # how many steps ago a request was decided, its gateway, its reward
    summary: dict[str, Any]  # after the last decision


class Play:
    """Plays `scenario.requests`. Until it is `done`, `request` and `nodes` are what is to be decided."""

    def __init__(self, scenario: Scenario, engine: Engine, rewards: Rewards) -> None:
        self._scenario, self._engine, self._rewards = scenario, engine, rewards
        tables = scenario.topology, scenario.requests
        self._episode = Episode(*tables, follows=True)
        self._clock = (
            BuiltinClock(*tables) if isinstance(engine, BuiltinEngine) else ThreadedClock(engine, *tables)
        )
        self._latest = scenario.start  # where the makespan so far ends
        self._answers: list[int | None] = []
        self.count, self.done = len(scenario.requests), False
        self.request, self.nodes = self._episode.observe(self._clock.live)

    @property
    def turn(self) -> int:
        return len(self._answers)

    def step(self, answer: int | None) -> Step:
        turn, gateway, rewards = self.turn, self.request.gateway_index, self._rewards
        at_once = rewards.on_decision(self.request, self.nodes)
        if (node := self._decide(answer)) == UNPLACED:
            outcome = Outcome(int(self._episode.ledger.outcomes(turn))).name.lower()
            step = Step(outcome, [], [(0, gateway, 0.0 - rewards.penalty)], {})
        else:
            step = Step("admitted", [], [] if at_once is None else [(0, gateway, float(at_once[node]))], {})
        for ending in self._clock.endings():
            step.endings.append(ended := self._episode.result(ending))
            if reward := rewards.on_ending(*ended, self._lengthen(*ended)):
                step.earned.append((turn - ending.turn, ended[0].gateway_index, reward))
        if self.done:
            self._conclude(step)
        return step

    def abandon(self) -> None:
        if isinstance(self._clock, ThreadedClock):
            self._clock.abandon()

    def _decide(self, answer: int | None) -> int:
        self._clock.place(node := self._episode.settle(answer))
        self._answers.append(answer)
        self.done = len(self._answers) == self.count
        if not self.done:
            self.request, self.nodes = self._episode.observe(self._clock.live)
        return node

    def _lengthen(self, request: Request, result: Result) -> float:
        """By how much an ending lengthens the makespan."""
        before, self._latest = self._latest, max(self._latest, request.arrival + result.response_time)
        return self._latest - before

    def _conclude(self, step: Step) -> None:
        """Add the summary, and what no ending has accounted for."""
        requests, rewards = self._scenario.requests, self._rewards
        played = Played(self._episode.ledger.close(), self._clock.finish(), 0.0)
        for row in np.flatnonzero((played.booking.plan != UNPLACED) & np.isnan(played.timing.response_time)):
            ago = self.count - 1 - int(requests.turn[row])  # the engine lost it, so it failed after all
            step.earned.append((ago, int(requests.gateway[row]), 0.0 - rewards.penalty))
        if reward := rewards.on_waiting(max(self.request.arrival - self._latest, 0.0)):
            step.earned.append((0, self.request.gateway_index, reward))
        step.summary["engine"] = self._engine.name
        for key, value in summarise(self._scenario, played).items():
            if key not in _WALL_TIMES and not math.isnan(value):
                step.summary[key] = value

    def __getstate__(self) -> tuple[Any, ...]:
        return self._scenario, self._engine, self._rewards, self._answers

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        """A copy makes the same decisions again, and calls no function of the user's for them."""
        *given, answers = state
        Play.__init__(self, *given)
        for answer in answers:
            self._decide(answer)
        for ending in self._clock.endings():
            self._lengthen(*self._episode.result(ending))
