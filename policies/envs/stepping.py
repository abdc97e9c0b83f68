"""An engine asks for decisions; an RL library wants to step. This turns the one into the other."""

import queue
import threading
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from policies.envs import encoding
from scenarios.builtin import BuiltinClock, BuiltinEngine
from scenarios.episode import Episode
from scenarios.errors import InputError
from scenarios.model import UNPLACED, Requests, Scenario, Topology
from scenarios.simulation.ledger import Outcome
from scenarios.simulation.timing import Engine, Live, Load, Timing


class _Clock(Protocol):
    def live(self) -> Load: ...
    def place(self, node: int) -> None: ...
    def finish(self) -> Timing: ...


class _Abandoned(Exception):
    """Ends a run whose episode was reset before its last request."""


class _ThreadedClock:
    """Runs any engine on a thread, which waits at each request until it is placed."""

    def __init__(self, engine: Engine, topology: Topology, requests: Requests) -> None:
        self._answers: queue.SimpleQueue[int | None] = queue.SimpleQueue()
        self._events: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._simulate, args=(engine, topology, requests), daemon=True)
        self._thread.start()
        self._wait()

    def live(self) -> Load:
        return self._latest

    def place(self, node: int) -> None:
        self._answers.put(node)
        self._wait()

    def finish(self) -> Timing:
        return self._latest

    def abandon(self) -> None:
        self._answers.put(None)
        self._thread.join()

    def _wait(self) -> None:
        self._latest: Any = self._events.get()
        if isinstance(self._latest, BaseException):
            raise self._latest

    def _simulate(self, engine: Engine, topology: Topology, requests: Requests) -> None:
        try:
            self._events.put(engine.simulate(topology, requests, self._decide))
        except BaseException as error:
            self._events.put(error)

    def _decide(self, live: Live) -> int:
        self._events.put(live())
        if (node := self._answers.get()) is None:
            raise _Abandoned
        return node


class Episodes:
    """Episodes of one scenario on one engine, a request at a time."""

    def __init__(
        self,
        scenario: Scenario,
        engine: AbstractContextManager[Engine] | None = None,
        reward: encoding.Reward | None = None,
        evaluation: bool = False,
    ) -> None:
        self._topology, self._shuffle = scenario.topology, not evaluation
        self._requests = scenario.requests if evaluation else scenario.training_requests
        if not len(self._requests):
            raise InputError(f"{scenario.name}: no instance is left to train on; lower requests.count")
        self._reward = reward or scenario.objective.reward
        self._opened = ExitStack()
        self._engine = self._opened.enter_context(engine) if engine else BuiltinEngine()
        self._clock: _Clock | None = None
        self.done = True

    def reset(self, rng: np.random.Generator) -> None:
        """Training requests are dealt anew over their arrival times; evaluation requests come as they are."""
        self._stop()
        requests = self._requests
        if self._shuffle:
            requests = replace(requests.take(rng.permutation(len(requests))), arrival=requests.arrival)
        if isinstance(self._engine, BuiltinEngine):
            self._clock = BuiltinClock(self._topology, requests)
        else:
            self._clock = _ThreadedClock(self._engine, self._topology, requests)
        self._start = self._topology.start_of(requests)
        self._episode, self.done = Episode(self._topology, requests), False
        self.request, self.nodes = self._episode.observe(self._clock.live)

    def observation(self) -> encoding.Observation:
        if self.done:
            return np.zeros(encoding.observation_size(self._topology), np.float32)
        return encoding.observe(self.request, self.nodes)

    def mask(self) -> np.ndarray:
        return (
            np.arange(len(self._topology) + 1) == len(self._topology)
            if self.done
            else encoding.action_mask(self.nodes)
        )

    def step(self, action: int) -> tuple[float, dict[str, Any]]:
        """The reward, and how the request ended. After the last, also how the episode went."""
        if self.done or self._clock is None:
            raise RuntimeError("there is no request to decide: call reset")
        asked, ledger = encoding.node_of_action(action, len(self._topology)), self._episode.ledger
        rewards = self._reward(self.request, self.nodes)
        self._clock.place(node := ledger.book(asked))
        info: dict[str, Any] = {"outcome": Outcome(int(ledger.outcomes(ledger.turn - 1))).name.lower()}
        self.done = ledger.turn == len(self._requests)
        if self.done:
            booking, timing = ledger.close(), self._clock.finish()
            times = timing.response_time[~np.isnan(timing.response_time)]
            energy = float((timing.energy - self._topology.idle_power * self._start).sum())
            info |= {"engine": self._engine.name, "admitted": booking.admitted, "cost": booking.cost}
            info |= {"unfinished": booking.admitted - len(times), "energy": energy}
            info |= {"response_time_mean": float(times.mean())} if len(times) else {}
        else:
            self.request, self.nodes = self._episode.observe(self._clock.live)
        return (0.0 if node == UNPLACED else float(rewards[node])), info

    def close(self) -> None:
        self._stop()
        self._opened.close()

    def _stop(self) -> None:
        if isinstance(self._clock, _ThreadedClock):
            self._clock.abandon()
        self._clock, self.done = None, True
