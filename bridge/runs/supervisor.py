"""The parent's end of a worker process: it hands over a job, and stops a policy that outstays its timeout."""

import os
import pickle
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import traceback
from collections.abc import Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from typing import Any

from bridge.runs import host
from bridge.runs.host import STACKS, Done, Job, T
from bridge.runs.pulse import Beat, Pulse
from bridge.runs.userfiles import OUR_ROOT
from bridge.runs.worker import PULSE, end_family
from scenarios.errors import PolicyError, RunError

_TICK = 0.05
_GRACE = 1.0  # seconds for an interrupted policy to unwind, before it is killed
_START = (
    "import sys; sys.path[:] = {path}; from bridge.runs.worker import *; serve(Path({scratch!a}), *{rest})"
)
_CALLERS = tuple(str(OUR_ROOT / part) for part in ("bridge", "scenarios/episode.py"))


class Worker:
    """With `terminal`, the policy reads our input and prints to our output; otherwise to standard error."""

    def __init__(self, environment: Mapping[str, str], terminal: bool) -> None:
        self._scratch = Path(tempfile.mkdtemp(prefix="fogbridge-"))
        self.pulse = Pulse(self._scratch / PULSE)
        self._lock, self._ended = threading.Lock(), False
        shared = [os.dup(0), os.dup(1)] if terminal and os.name == "posix" else []
        start = _START.format(
            path=ascii([*map(str, sys.path), str(OUR_ROOT)]),
            scratch=str(self._scratch),
            rest=[host.START_METHOD, shared],
        )
        # In a process group of its own, so that Ctrl-C is ours to handle.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", start],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            pass_fds=shared,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        for descriptor in shared:
            os.close(descriptor)

    @property
    def alive(self) -> bool:
        return not self._ended

    def run(self, job: Job[T]) -> Done[T]:
        answer: Future[Done[T] | None] = Future()
        question = pickle.dumps(job, protocol=5)  # which keeps arrays read-only
        threading.Thread(target=lambda: answer.set_result(self._ask(question)), daemon=True).start()
        # Ticks are counted, not read off a clock, so that a suspended machine is not taken for a hang.
        last, ticks = None, 0
        while wait([answer], _TICK).not_done:
            if self._process.poll() is not None:  # one of its children may still hold the pipe open
                self.end(gently=False)
            beat = self.pulse.read()
            last, ticks = beat, ticks + 1 if beat.meter > 0 and beat == last else 0
            if job.timeout is not None and ticks * _TICK >= job.timeout:
                return Done(error=self._hang(job, beat))
        if done := answer.result():
            return done
        self.end(gently=False)
        return Done(error=RunError(f"the worker process ended with status {self._process.returncode}"))

    def end(self, gently: bool) -> str:
        """Returns where the policy was, if it was interrupted `gently`."""
        with self._lock:
            if self._ended:
                return ""
            self._ended = True
            if gently and os.name == "posix":
                with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
                    os.killpg(self._process.pid, signal.SIGINT)
                    self._process.wait(_GRACE)
            end_family(self._process.pid)
            with suppress(OSError, ValueError):
                self._process.__exit__(None, None, None)  # closes the pipes and waits
            self._process.wait()
            files = filter(Path.exists, (self._scratch / name for name in STACKS))
            dumps = [file.read_text(encoding="utf-8", errors="replace") for file in files]
            shutil.rmtree(self._scratch, ignore_errors=True)
            return next(filter(None, dumps), "")

    def _ask(self, question: bytes) -> Any:
        assert self._process.stdin and self._process.stdout
        with suppress(EOFError, OSError, ValueError, pickle.UnpicklingError):
            pickle.dump(question, self._process.stdin)
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        return None

    def _hang(self, job: Job[Any], beat: Beat) -> PolicyError:
        frames: list[Any] = []
        for file, line, function in re.findall(r'File "(.*)", line (\d+) in (.*)', self.end(gently=True)):
            if file.startswith(_CALLERS):
                break
            frames.insert(0, (file.encode().decode("unicode_escape"), int(line), function, None))
        where = f". It was at:\n{''.join(traceback.format_list(frames)).rstrip()}" if frames else ""
        subject = beat.subject or job.subject(beat.meter)
        return PolicyError(
            f"the policy gave no answer within the timeout of {job.timeout:g} s (--timeout) {subject}{where}"
        )
