"""Where jobs run: in the calling process, or in workers on this machine's cores."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

import psutil

from bridge.runs.host import Done, Host, Job, T
from bridge.runs.pulse import Pulse
from bridge.runs.supervisor import Worker
from scenarios.errors import RunError
from scenarios.model import Scenario

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
"""For a study's workers, however many there are: sums then come out the same to the last bit."""

_BYTES_PER_WORKER, _BYTES_PER_PAIR = 5e8, 16  # the second for each request and node, while bounding


@dataclass(frozen=True)
class Pool:
    submit: Callable[[Job[Any]], Future[Done[Any]]]
    width: Callable[[], int] = lambda: 1  # how many jobs can run at once, just now
    pulses: Callable[[], list[Pulse]] = list
    in_this_process: bool = False


class Workers:
    """Worker processes, started when none is idle. They keep their imports and JVM from job to job."""

    def __init__(self, variables: Mapping[str, str], terminal: bool = False) -> None:
        self._environment, self._terminal = {**os.environ, **variables}, terminal
        self._idle: list[Worker] = []
        self.busy: set[Worker] = set()
        self._lock, self._closed = threading.Lock(), False

    def run(self, job: Job[T]) -> Done[T]:
        with self._lock:
            if self._closed:
                return Done(error=RunError("the study has ended"))
            worker = self._idle.pop() if self._idle else Worker(self._environment, self._terminal)
            self.busy.add(worker)
        try:
            return worker.run(job)
        finally:
            with self._lock:
                self.busy.discard(worker)
                self._idle += [worker] * worker.alive

    def close(self) -> None:
        with self._lock:
            self._closed, busy, idle = True, list(self.busy), self._idle[:]
        with ThreadPoolExecutor(len(busy) + len(idle) or 1) as threads:
            list(threads.map(lambda worker: worker.end(gently=worker in busy), busy + idle))


@contextmanager
def worker_pool(jobs: int, variables: Mapping[str, str], terminal: bool = False) -> Iterator[Pool]:
    with ThreadPoolExecutor(jobs) as threads, closing(Workers(variables, terminal)) as workers:
        yield Pool(
            lambda job: threads.submit(workers.run, job),
            lambda: jobs,
            lambda: [worker.pulse for worker in list(workers.busy)],
        )


@contextmanager
def this_process(start_method: str | None = None) -> Iterator[Pool]:
    """Each job runs as it is submitted. Nothing here can stop one that hangs."""
    with closing(Host(Pulse(), None, start_method)) as host:

        def submit(job: Job[T]) -> Future[Done[T]]:
            future: Future[Done[T]] = Future()
            future.set_result(host.perform(job))
            return future

        yield Pool(submit, pulses=lambda: [host.pulse], in_this_process=True)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def default_jobs(scenario: object) -> int:
    """One for each core, or as many as the free memory holds."""
    pairs = len(scenario.requests) * len(scenario.topology) if isinstance(scenario, Scenario) else 0
    return max(
        min(cores(), int(psutil.virtual_memory().available / (_BYTES_PER_WORKER + _BYTES_PER_PAIR * pairs))),
        1,
    )
