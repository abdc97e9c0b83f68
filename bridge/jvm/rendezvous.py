"""Waiting for a JVM that the user starts by hand. The other half is `fogbridge.client.Rendezvous`.

A waiting gateway posts a notice that only its user can read. The lines are its process id, its port,
its token, its Python (for Gradle) and a label.
"""

import os
import socket
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import psutil

from bridge.jvm.caller import Caller
from bridge.jvm.link import Link
from bridge.jvm.listener import Listener
from scenarios.files.atomic import replacing


def notice_board() -> Path:
    """The folder of notices. It is the same on every system, so that Java and Gradle can find it unaided."""
    return Path(os.environ.get("FOGBRIDGE_CACHE") or Path.home() / ".fogbridge", "gateways").absolute()


def await_java(command: str, instruction: str, caller: Caller | None = None) -> Link:
    """Post a notice as `fogbridge <command>`, tell the user what to do, and wait."""
    caller = caller or Caller.this_process()
    with closing(Listener()) as listener, _posted(command, listener, caller):
        clear = "\r\033[K" * sys.stderr.isatty()  # of what a progress bar left
        print(f"{clear}Gateway {caller.pid} is waiting. {instruction}", file=sys.stderr, flush=True)
        return listener.accept()


@contextmanager
def _posted(command: str, listener: Listener, caller: Caller) -> Iterator[None]:
    board, host = notice_board(), socket.gethostname()
    board.mkdir(mode=0o700, parents=True, exist_ok=True)
    for old in board.iterdir():
        pid, _, place = old.stem.partition("@")  # a home folder may be shared between hosts
        if place == host and pid.isdecimal() and not psutil.pid_exists(int(pid)):
            old.unlink(missing_ok=True)
    notice = board / f"{caller.pid}@{host}.{command}"
    lines = caller.pid, listener.port, listener.token, sys.executable, caller.label
    try:
        with replacing(notice) as scratch:
            scratch.touch(mode=0o600, exist_ok=False)
            scratch.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8", errors="replace")
        yield
    finally:
        notice.unlink(missing_ok=True)
