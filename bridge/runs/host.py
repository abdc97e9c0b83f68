"""The process in which jobs run. It keeps its engines from job to job, and gives users' code a child."""

import atexit
import ctypes
import faulthandler
import importlib
import multiprocessing
import os
import signal
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

from bridge.runs.engines import open_engine
from bridge.runs.pulse import Pulse
from bridge.runs.snapshot import Reads
from scenarios.errors import InputError, PolicyError, RunError
from scenarios.simulation.timing import Engine
from scenarios.terminal.console import forgive_closed_pipes

T = TypeVar("T")
START_METHOD = "fork" if sys.platform == "linux" else "spawn"
STACKS = ("stack of the policy", "stack of the worker")
"""Files in the scratch folder, to which each process writes where it was when it is interrupted."""

_PR_SET_PDEATHSIG = 1


@dataclass
class Done(Generic[T]):
    """A job may have both: a value, and an error in a later or lesser step."""

    value: T | None = None
    error: Exception | None = None
    reads: Reads = field(default_factory=Reads)


@dataclass(frozen=True)
class Site:
    """What a piece of work is given, in whichever process it runs."""

    pulse: Pulse
    scratch: Path | None = None  # where its temporary folders go, if someone else clears them away
    engine: Engine | None = None


Work = Callable[[Site], Done[T]]


class Job(Protocol[T]):
    @property
    def timeout(self) -> float | None: ...

    def __call__(self, host: "Host") -> Done[T]: ...

    def subject(self, turn: int) -> str:
        """What the policy is asked at its decision of this number, from 1."""


class Host:
    """With no `start_method`, users' code runs in this process too."""

    def __init__(self, pulse: Pulse, scratch: Path | None, start_method: str | None) -> None:
        self.pulse, self._scratch, self._start_method = pulse, scratch, start_method
        self._engines: dict[str, Engine] = {}
        self._opened = ExitStack()
        self._wants_torch = False

    def perform(self, job: Job[T]) -> Done[T]:
        try:
            done = job(self)
        except (InputError, RunError, OSError, MemoryError) as error:
            done = Done(error=error)
        finally:
            self.pulse.begin("")
        if done.error:  # a JVM may have been left in mid-run
            self.close()
        return done

    def engine(self, name: str) -> Engine:
        if name not in self._engines:
            self._engines[name] = self._opened.enter_context(open_engine(name))
        return self._engines[name]

    def call(self, work: Work[T], engine: str | None, apart: bool) -> Done[T]:
        """With `apart`, the work starts from a process that has run no user's code, and leaves no trace."""
        if not (apart and self._start_method):
            return work(Site(self.pulse, self._scratch, self.engine(engine) if engine else None))
        from bridge.jvm.child import ChildEngine
        from bridge.jvm.link import LinkLost

        if self._start_method != "fork":
            return self._in_child(work, engine)
        opened = self.engine(engine) if engine else None
        if self._wants_torch:  # once here, and not in every child
            importlib.import_module("torch")
        if not isinstance(opened, ChildEngine):
            return self._in_child(work, opened)
        with opened.connected() as remote:
            done = self._in_child(work, remote)
            if isinstance(done.error, LinkLost):
                raise done.error
            return done

    def close(self) -> None:
        self._engines.clear()
        self._opened.close()

    def _in_child(self, work: Work[T], engine: Engine | str | None) -> Done[T]:
        context: Any = multiprocessing.get_context(self._start_method)
        answers, answering = context.Pipe(duplex=False)
        child = context.Process(target=_child, args=(work, self.pulse, self._scratch, engine, answering))
        child.start()
        answering.close()
        try:
            while not wait([answers], 0.2) and child.is_alive():
                pass
            with suppress(EOFError):
                if answers.poll():
                    done, self._wants_torch = answers.recv()
                    return done
            child.join()
            return Done(error=RunError(f"the policy's process ended with status {child.exitcode}"))
        except KeyboardInterrupt:
            child.join(1)  # it was interrupted too, and may be tidying up
            raise
        finally:
            child.kill()
            child.join()
            answers.close()


def portable(done: Done[T]) -> Done[T]:
    """Ready for another process: the policy's own exception may not pickle, so its traceback goes as text."""
    if isinstance(error := done.error, PolicyError) and error.__cause__:
        error.add_note("".join(traceback.format_exception(error.__cause__)).rstrip())
    return done


@contextmanager
def reporting_stack(file: Path) -> Iterator[None]:
    """On SIGINT, write the stack without waiting for the GIL, and then raise KeyboardInterrupt."""
    with file.open("w", encoding="utf-8") as opened:
        if sys.platform != "win32":
            faulthandler.unregister(signal.SIGINT)
            signal.signal(signal.SIGINT, signal.default_int_handler)
            faulthandler.register(signal.SIGINT, opened, all_threads=False, chain=True)
        yield


def _child(
    work: Work[Any], pulse: Pulse, scratch: Path | None, engine: Engine | str | None, answer: Connection
) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if torch := sys.modules.get("torch"):  # its threads do not survive a fork
        torch.set_num_threads(1)
    atexit._clear()
    sys.stdin = os.fdopen(0, closefd=False)  # multiprocessing has closed it, and a debugger needs it
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        if scratch:
            stack.enter_context(reporting_stack(scratch / STACKS[0]))
        forgive_closed_pipes()
        with open_engine(engine) if isinstance(engine, str) else nullcontext(engine) as opened:
            done = portable(work(Site(pulse, scratch, opened)))
        atexit._run_exitfuncs()  # the policy's, which may close its logs
        sys.stdout.flush()
        sys.stderr.flush()
        answer.send((done, "torch" in sys.modules))
