"""A worker process: jobs come pickled on standard input, and answers go to standard output.

It runs no user's code itself, so it is always free to notice that its parent has gone.
"""

import os
import pickle
import queue
import shutil
import signal
import sys
import threading
import traceback
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NoReturn

import psutil

from bridge.runs.host import STACKS, Done, Host, portable, reporting_stack
from bridge.runs.pulse import Pulse
from scenarios.errors import RunError
from scenarios.terminal.process import set_up_process

PULSE = "pulse"


def serve(scratch: Path, start_method: str, terminal: list[int]) -> NoReturn:
    """`terminal` has the descriptors of the parent's input and output, if the policy may use them."""
    questions, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for standard, descriptor in enumerate(terminal or [os.open(os.devnull, os.O_RDONLY), 2]):
        os.dup2(descriptor, standard)
    set_up_process()
    jobs: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(questions, jobs, scratch), daemon=True).start()
    host = Host(Pulse(scratch / PULSE), scratch, start_method)
    with suppress(KeyboardInterrupt, BrokenPipeError), reporting_stack(scratch / STACKS[1]):
        while True:
            job = jobs.get()
            try:
                done = portable(host.perform(pickle.loads(job)))
            except Exception:
                host.close()
                done = Done(error=RunError(traceback.format_exc()))
            pickle.dump(done, answers, protocol=5)
            answers.flush()
    _leave()


def end_family(pid: int) -> None:
    """Kill all that a worker has started, and then the worker."""
    with suppress(psutil.Error):
        worker = psutil.Process(pid)
        for descendant in worker.children(recursive=True):
            with suppress(psutil.Error):
                descendant.kill()
        if sys.platform == "win32":
            worker.kill()
    if sys.platform != "win32":  # its group also has those whose own parent has ended
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)


def _listen(questions: BinaryIO, jobs: queue.SimpleQueue[bytes], scratch: Path) -> None:
    """The pipe closes when the parent is done or dead."""
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            jobs.put(pickle.load(questions))
    shutil.rmtree(scratch, ignore_errors=True)
    _leave()


def _leave() -> NoReturn:
    end_family(os.getpid())
    os._exit(1)
