"""Running cells in processes of their own, so that a crash or a hang costs only that cell."""

import contextlib
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Hashable

from bridge.studies.cells import Done, Job

_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"), "1"
)


class Workers:
    """Worker processes, started when none is idle. They keep their imports and JVM from cell to cell."""

    def __init__(self) -> None:
        self._idle: list[subprocess.Popen[bytes]] = []
        self._all: set[subprocess.Popen[bytes]] = set()
        self._lock, self._closed = threading.Lock(), False

    def run(self, job: Job) -> Done:
        with self._lock:
            if self._closed:
                return Done(job.key, failure="error: the sweep has ended")
            process = self._idle.pop() if self._idle else _start()
            self._all.add(process)
        assert process.stdin and process.stdout
        try:
            pickle.dump(job, process.stdin)
            process.stdin.flush()
            done: Done = pickle.load(process.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            done = Done(job.key, failure=f"error: the process that ran it ended with status {process.wait()}")
        if done.row is None:  # whatever went wrong must not reach the next cell
            self._end(process)
        else:
            self._idle.append(process)
        return done

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for process in list(self._all):
            self._end(process)

    def _end(self, process: subprocess.Popen[bytes]) -> None:
        self._all.discard(process)
        process.kill()
        with contextlib.suppress(OSError, ValueError):
            process.__exit__(None, None, None)  # closes the pipes and waits


_by_sweep: dict[Hashable, Workers] = {}


def run_for_sweep(job: Job, sweep: Hashable) -> Done:
    """Run a cell on a cluster's worker, which outlives the sweep; `end_sweep` ends the processes there."""
    return _by_sweep.setdefault(sweep, Workers()).run(job)


def end_sweep(sweep: Hashable) -> None:
    _by_sweep.pop(sweep, Workers()).close()


def _start() -> subprocess.Popen[bytes]:
    # A session of its own keeps Ctrl-C from it: the parent ends it.
    command = [sys.executable, "-P", "-m", "bridge.studies.worker"]
    pipe = subprocess.PIPE
    return subprocess.Popen(
        command, stdin=pipe, stdout=pipe, env=os.environ | _ONE_THREAD, start_new_session=True
    )
