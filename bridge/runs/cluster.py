"""Running jobs on a Dask cluster. Each of its workers hands them to worker processes of ours."""

import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from bridge.runs.host import Done, Job, T
from bridge.runs.pools import ONE_THREAD, Pool, Workers
from scenarios.errors import InputError, RunError

_CONNECT_SECONDS = 15
_IDLE_SECONDS = 3
_by_study: dict[str, Workers] = {}
_lock = threading.Lock()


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
    study = f"fogbridge-{uuid.uuid4().hex}"
    with client:
        executor = client.get_executor(pure=False)
        try:
            yield Pool(
                lambda job: executor.submit(_run, job, study, key=f"{study}-{uuid.uuid4().hex}"),
                lambda: max(sum(client.nthreads().values()), 1),
            )
        finally:
            executor.shutdown(wait=False)


def _run(job: Job[T], study: str) -> Done[T]:
    from distributed import get_worker

    with _lock:
        if study not in _by_study:
            _by_study[study] = Workers(ONE_THREAD)
            threading.Thread(target=_end_with, args=(study, get_worker()), daemon=True).start()
        workers = _by_study[study]
    return workers.run(job)


def _end_with(study: str, dask_worker: Any) -> None:
    """End a study's processes once none of its tasks runs here. Dask cancels those of a client that died."""
    idle = 0
    while True:
        time.sleep(1)
        with _lock:
            tasks = list(dask_worker.state.tasks.values())
            running = any(str(task.key).startswith(study) and task.state == "executing" for task in tasks)
            if (idle := 0 if running else idle + 1) >= _IDLE_SECONDS:
                workers = _by_study.pop(study)
                break
    workers.close()
