"""A JVM that Python starts, reuses and reaps."""

import subprocess
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from bridge.jvm.jar import joined
from bridge.jvm.jdk import Jdk, environment
from bridge.jvm.link import Link, LinkLost
from bridge.jvm.listener import Listener
from bridge.jvm.remote import RemoteEngine
from scenarios.errors import RunError
from scenarios.model import Requests, Topology
from scenarios.simulation.timing import Decide, Ended, Timing

OPTIONS = ("-Xmn16m", "-XX:-UsePerfData")
"""A small nursery, since nearly all that a run allocates dies young; and no file in the temporary folder."""

_START_SECONDS = 120
_EXIT_SECONDS = 3
_LINES_KEPT = 60


def java_command(
    jdk: Jdk, class_path: Sequence[Path], stock: bool, main: str = "fogbridge.ifogsim.Main"
) -> list[str]:
    # Only the stock device computes enough to repay the optimising compiler, which competes with Python.
    compiler = [] if stock else ["-XX:TieredStopAtLevel=1"]
    return [jdk.java, *OPTIONS, *compiler, "-cp", joined(class_path), main, "--child"]


class Jvm:
    """The process. It gets the port and the token on standard input, and halts when that ends."""

    def __init__(self, command: Sequence[str], folder: Path | None = None, lines: int = _LINES_KEPT) -> None:
        self._listener = Listener()
        self._link: Link | None = None
        self._output: deque[str] = deque(maxlen=lines)
        # In a process group of its own, so that Ctrl-C is Python's to handle.
        self.process = subprocess.Popen(
            command,
            cwd=folder,
            env=environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._reader = threading.Thread(target=self._output.extend, args=[self.process.stdout], daemon=True)
        self._reader.start()
        with suppress(OSError):  # if it has died already, `connect` says why
            print(self._listener.port, self._listener.token, sep="\n", file=self.process.stdin, flush=True)

    def connect(self) -> Link:
        self._link = self._listener.accept(self._check_starting)
        self._link.greet()
        return self._link

    def release(self) -> None:
        """It is about to end by itself, and need no longer watch this process."""
        with suppress(OSError):
            print(file=self.process.stdin, flush=True)

    def ending(self) -> tuple[int, str]:
        """Wait for it to end. Returns its exit status, and the last of its output."""
        self.process.wait()
        self.close()
        return self.process.returncode, "".join(self._output)

    def failure(self, what: str) -> RunError:
        """The error for a JVM that has gone or is going, with its own last words."""
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(_EXIT_SECONDS)
        self.close()
        status = self.process.returncode
        how = f"killed by signal {-status}" if status < 0 else f"exit status {status}"
        return RunError(f"the JVM {what} ({how})\n{''.join(self._output)}".strip())

    def close(self) -> None:
        """End it at once: it holds nothing that is worth a tidy exit."""
        self.process.kill()
        self.process.wait()
        self._listener.close()
        if self._link:
            self._link.close()
        assert self.process.stdin and self.process.stdout
        with suppress(OSError):
            self.process.stdin.close()  # this also ends a JVM for which the process was only a launcher
        self._reader.join()
        self.process.stdout.close()

    def _check_starting(self, waited: float) -> None:
        if self.process.poll() is not None:
            raise self.failure("could not start")
        if waited > _START_SECONDS:
            raise self.failure(f"did not connect within {_START_SECONDS} s")


class ChildEngine:
    """iFogSim in a JVM that starts now and serves run after run. If it is lost, the next gets another."""

    def __init__(self, name: str, command: Sequence[str], version: str | None = None) -> None:
        self.name, self._command, self.version = name, command, version
        self.jvm = Jvm(command)
        self._remote: RemoteEngine | None = None
        self._lost = self._closed = False

    def simulate(
        self, topology: Topology, requests: Requests, decide: Decide, ended: Ended | None = None
    ) -> Timing:
        with self.connected() as remote:
            return remote.simulate(topology, requests, decide, ended)

    @contextmanager
    def connected(self) -> Iterator[RemoteEngine]:
        """The link to the JVM, for one run. A forked process may use it, since no message is left unread."""
        if self._closed:
            raise RunError("this engine has been closed")
        if self._lost:
            self.jvm, self._remote, self._lost = Jvm(self._command), None, False
        try:
            self._remote = self._remote or RemoteEngine(self.jvm.connect(), self.name, self.version)
            yield self._remote
        except LinkLost:
            raise self.jvm.failure("ended during the run") from None
        finally:
            if not (self._remote and self._remote.ready):
                self._lost = True
                self.jvm.close()

    def close(self) -> None:
        self._closed = True
        self.jvm.close()
