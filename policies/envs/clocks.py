"""An engine asks for decisions; an RL library wants to step. This turns the one into the other."""

import queue
import threading
from collections.abc import Iterable
from typing import Any

from scenarios.model import Requests, Topology
from scenarios.simulation.timing import Ending, Engine, Live, Load, Timing


class _Abandoned(Exception):
    """Ends a run whose episode was reset before its last request."""


class ThreadedClock:
    """`BuiltinClock` for any engine. It runs on a thread, which waits at each request until it is placed."""

    def __init__(self, engine: Engine, topology: Topology, requests: Requests) -> None:
        self._answers: queue.SimpleQueue[int | None] = queue.SimpleQueue()
        self._events: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._ended: list[Ending] = []
        self._thread = threading.Thread(target=self._simulate, args=(engine, topology, requests), daemon=True)
        self._thread.start()
        self._wait()

    def live(self) -> Load:
        return self._latest

    def place(self, node: int) -> None:
        self._answers.put(node)
        self._wait()

    def endings(self) -> Iterable[Ending]:
        ended, self._ended = self._ended, []
        return ended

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
            self._events.put(engine.simulate(topology, requests, self._decide, self._end))
        except BaseException as error:
            self._events.put(error)

    def _decide(self, live: Live) -> int:
        self._events.put(live())
        if (node := self._answers.get()) is None:
            raise _Abandoned
        return node

    def _end(self, ending: Ending) -> None:
        self._ended.append(ending)
