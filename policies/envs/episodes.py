"""What both environments are made of: episodes of one scenario on one engine, in an agent's terms."""

import copy
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces

from policies.envs import rendering
from policies.envs.encoding import Encoding, Observe
from policies.envs.observations import Basic
from policies.envs.play import Play, Step
from policies.envs.rewards import OutcomeReward, Reward, Rewards
from policies.envs.spaces import blank, space_of
from policies.interface import Task, world_of
from scenarios.builtin import BuiltinEngine
from scenarios.errors import InputError, suggest
from scenarios.model import Bools, Ints, Requests, Scenario


class Episodes:
    """Its options are the environments', which docs/environments.md describes."""

    def __init__(
        self,
        source: Scenario | Task,
        engine: AbstractContextManager[Any] | None = None,
        *,
        evaluation: bool = False,
        shuffle: bool | None = None,
        reward: str | Reward | None = None,
        outcome_reward: OutcomeReward | None = None,
        penalty: float | None = None,
        observation: str | Observe | None = None,
        observation_space: spaces.Space[Any] | None = None,
        actions: str = "all",
        decline: bool | None = None,
        render_mode: str | None = None,
    ) -> None:
        if render_mode is not None and render_mode not in rendering.MODES:
            raise InputError(
                f"render_mode: '{render_mode}' is unknown; {suggest(render_mode, rendering.MODES)}"
            )
        self._scenario = scenario = _to_play(source, evaluation)
        self._shuffle, self.render_mode = not evaluation if shuffle is None else shuffle, render_mode
        self._rewards = Rewards(scenario.topology, scenario.requests, reward, outcome_reward, penalty)
        self._encoding = Encoding(scenario.topology.as_seen(), observation, actions, decline)
        self.observation_space = self._encoding.space = self._space(observation_space)
        self.action_count, self.penalty = self._encoding.actions.width + 1, self._rewards.penalty
        self._blank = blank(self.observation_space)
        self._play: Play | None = None
        self._mask = self._decline_only()
        self._opened = ExitStack()
        self._engine = self._opened.enter_context(engine) if engine else BuiltinEngine()
        if isinstance(self._engine, BuiltinEngine):  # it holds nothing open, and so can be pickled
            self._opened.close()

    @property
    def done(self) -> bool:
        return self._play is None or self._play.done

    @property
    def gateway(self) -> str:
        """Whose request is to be decided."""
        return self._current().request.gateway

    def reset(self, rng: np.random.Generator) -> None:
        self._stop()
        scenario = self._scenario
        if self._shuffle:
            scenario = replace(scenario, requests=_dealt(scenario, rng))
        self._play = Play(scenario, self._engine, self._rewards)
        self._show(self._play)

    def step(self, action: int) -> Step:
        play = self._current()
        step = play.step(self._encoding.actions.node(action, play.request, play.nodes))
        self._show(play)
        return step

    def observation(self) -> Any:
        if (play := self._play) is None or play.done:
            return self.blank()
        return self._encoding.observe(play.request, play.nodes)

    def blank(self) -> Any:
        return copy.deepcopy(self._blank)

    def mask(self) -> Bools:
        return self._mask.copy()

    def render(self) -> Any:
        if self._play is None:
            raise RuntimeError("there is nothing to render: call reset")
        return rendering.render(self.render_mode, self._play, self._encoding.actions)

    def close(self) -> None:
        self._stop()
        self._opened.close()

    def __getstate__(self) -> dict[str, Any]:
        if not isinstance(self._engine, BuiltinEngine):
            raise InputError(
                f"an environment on the {self._engine.name} engine cannot be pickled or copied, because its "
                "simulation is in a JVM. Use the builtin engine, or make one environment in each process"
            )
        return {name: value for name, value in vars(self).items() if name != "_opened"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _opened=ExitStack())

    def _space(self, given: spaces.Space[Any] | None) -> spaces.Space[Any]:
        """That of the user's function is worked out from the first request, unless it is given."""
        if self._encoding.size is None:
            if given is not None:
                return given
            first = Play(self._scenario, BuiltinEngine(), self._rewards)
            return space_of(self._encoding.observe(first.request, first.nodes))
        if given is not None:
            raise InputError("observation_space: it describes your own function; give that as observation")
        return spaces.Box(0, 1, (self._encoding.size,), np.float32)

    def _current(self) -> Play:
        if self._play is None or self._play.done:
            raise RuntimeError("there is no request to decide: call reset")
        return self._play

    def _show(self, play: Play) -> None:
        self._mask = (
            self._decline_only() if play.done else self._encoding.actions.mask(play.request, play.nodes)
        )
        if self.render_mode == "human":
            self.render()

    def _decline_only(self) -> Bools:
        return np.arange(self.action_count) == self.action_count - 1

    def _stop(self) -> None:
        if self._play:
            self._play.abandon()
        self._play = None


def _to_play(source: Scenario | Task, evaluation: bool) -> Scenario:
    """The scenario whose `requests` an episode plays. It holds no others."""
    if isinstance(source, Scenario):
        name, world = source.name, source.topology
        requests = source.requests if evaluation else source.training_requests
    elif evaluation:
        raise InputError(
            "evaluation: a task has only training requests; give the scenario for the graded ones"
        )
    else:
        name, world, requests = "the task", world_of(source), source.requests
        if world is source.topology and world.conditions.hides_slowdown and world.factors is None:
            raise InputError(
                "this is a copy of a task, which lacks the hidden slowdown that must be simulated. Make the "
                "environment from the task that `train` was given, and copy or send the environment"
            )
    if not len(requests):
        raise InputError(f"{name}: no instance is left to train on; lower requests.count")
    return Scenario(name, source.seed, source.objective, world, requests, requests)


def _dealt(scenario: Scenario, rng: np.random.Generator) -> Requests:
    """Whole rows, dealt anew over the arrival times. A deadline counts from arrival, so it goes with its row.

    A gateway's bursts and pauses fill its own machine and its links, so its rows stay among its own times.
    """
    requests = scenario.requests
    rows: Ints = rng.permutation(len(requests))
    if not Basic.suits(scenario.topology):
        rows[np.argsort(requests.gateway, kind="stable")] = rows[
            np.argsort(requests.gateway[rows], kind="stable")
        ]
    return replace(requests.take(rows), arrival=requests.arrival)
