"""Where cells run: on this machine's cores, or on a Dask cluster. Both are `concurrent.futures` executors."""

import os
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from dataclasses import dataclass

from bridge.studies import isolation
from bridge.studies.cells import Done, Job
from scenarios.errors import InputError, RunError

_CONNECT_SECONDS = 15


@dataclass(frozen=True)
class Pool:
    submit: Callable[[Job], Future[Done]]
    width: Callable[[], int]  # how many cells can run at once, just now

    def run(self, jobs: Iterable[Job]) -> Iterator[Done]:
        """Results as they finish. Only a few jobs are held at a time, since each holds its tables."""
        running: dict[Future[Done], str] = {}
        for job in jobs:
            running[self.submit(job)] = job.key
            yield from _finished(running, 0)
            while len(running) >= 2 * self.width():
                yield from _finished(running, 1)
        while running:
            yield from _finished(running, 1)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def local_pool(jobs: int) -> Iterator[Pool]:
    with ThreadPoolExecutor(jobs) as threads, closing(isolation.Workers()) as workers:
        yield Pool(lambda job: threads.submit(workers.run, job), lambda: jobs)


@contextmanager
def dask_pool(address: str) -> Iterator[Pool]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: install fogbridge with its [dask] extra") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RunError(f"no Dask scheduler answers at {address}: {error}") from None
    sweep = uuid.uuid4().hex
    with client:
        executor = client.get_executor(pure=False)
        try:
            yield Pool(
                lambda job: executor.submit(isolation.run_for_sweep, job, sweep),
                lambda: max(sum(client.nthreads().values()), 1),
            )
        finally:
            executor.shutdown(wait=False)
            if client.status == "running":
                client.run(isolation.end_sweep, sweep, on_error="ignore")


def _finished(running: dict[Future[Done], str], patience: float) -> Iterator[Done]:
    for future in wait(running, patience, FIRST_COMPLETED).done:
        key = running.pop(future)
        try:
            yield future.result()
        except Exception as error:
            yield Done(key, failure=f"error: the cluster could not run it: {type(error).__name__}: {error}")
