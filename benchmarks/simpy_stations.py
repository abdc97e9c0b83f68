"""Links and processors in SimPy, to compare the builtin engine with.

`serve` adds the joules that it took to a request's result, also when it is interrupted.
"""

import heapq
import itertools
from collections.abc import Generator
from typing import Any

import simpy


def _meter(result: list[float], joules: float, on_device: bool) -> None:
    result[1] += joules
    result[2] += joules * on_device


class Queue:
    """First come, first served."""

    def __init__(self, env: simpy.Environment, speed: float, cores: int, power: float) -> None:
        self.env, self.speed, self.power, self.cores = env, speed, power, simpy.Resource(env, cores)

    def serve(self, work: float, result: list[float], on_device: bool) -> Generator[Any, None, None]:
        with self.cores.request() as turn:
            yield turn
            began = self.env.now
            try:
                yield self.env.timeout(work / self.speed)
            finally:
                _meter(result, (self.env.now - began) * self.power, on_device)


class Shared:
    """Processor sharing by virtual time, as in the builtin engine, so that overload does not slow it."""

    def __init__(self, env: simpy.Environment, speed: float, cores: int, power: float) -> None:
        self.env, self.speed, self.cores, self.power = env, speed, cores, power
        self.virtual = self.since = 0.0
        self.jobs: list[tuple[float, int, simpy.Event]] = []
        self.numbers, self.alarm = itertools.count(), None

    def serve(self, work: float, result: list[float], on_device: bool) -> Generator[Any, None, None]:
        began = self.advance()
        heapq.heappush(self.jobs, job := (began + work, next(self.numbers), self.env.event()))
        self.set_alarm()
        try:
            yield job[2]
        except simpy.Interrupt:
            work = self.advance() - began
            self.jobs.remove(job)
            heapq.heapify(self.jobs)
            self.set_alarm()
            raise
        finally:
            _meter(result, work / self.speed * self.power, on_device)

    def advance(self) -> float:
        if self.jobs:
            self.virtual += (self.env.now - self.since) * self.rate()
        self.since = self.env.now
        return self.virtual

    def rate(self) -> float:
        return self.speed * min(1, self.cores / len(self.jobs))

    def set_alarm(self) -> None:
        self.alarm = None
        if self.jobs:
            self.alarm = self.env.timeout(max(self.jobs[0][0] - self.virtual, 0) / self.rate())
            self.alarm.callbacks.append(self.ring)

    def ring(self, alarm: simpy.Event) -> None:
        if alarm is self.alarm:
            self.advance()
            heapq.heappop(self.jobs)[2].succeed()
            self.set_alarm()
