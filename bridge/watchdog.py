"""Watching a run from another thread, at no cost per decision: the progress bar, and a policy that hangs."""

import _thread
import inspect
import os
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from tqdm import tqdm

from scenarios.errors import PolicyError, describe

_TICK = 0.1
_GRACE = 3.0  # seconds for an interrupted policy to unwind, before the process is ended


class Watched(Protocol):
    """What puts requests to a policy, such as `scenarios.episode.Player`."""

    @property
    def decided(self) -> int: ...
    @property
    def thinking_since(self) -> float | None: ...
    @property
    def request(self) -> object: ...


@contextmanager
def watching(player: Watched, bar: tqdm, timeout: float | None) -> Iterator[None]:
    """Keep `bar` up to date, and raise PolicyError if one decision takes `timeout` seconds."""
    done, runner = threading.Event(), threading.current_thread()
    hang: list[PolicyError] = []

    def watch() -> None:
        # Ticks are counted, not read off a clock, so that a suspended process is not taken for a hung one.
        asked, ticks = None, 0
        while not done.wait(_TICK):
            bar.update(player.decided - bar.n)
            since = player.thinking_since
            asked, ticks = since, ticks + 1 if since is not None and since == asked else 0
            if timeout is not None and ticks * _TICK >= timeout:
                hang.append(_hang(player, runner, timeout))
                _interrupt(runner)
                if not done.wait(_GRACE):
                    print(f"\n{describe(hang[0])}", file=sys.stderr, flush=True)
                    os._exit(1)

    watcher = threading.Thread(target=watch, name="fogbridge-watchdog", daemon=True)
    watcher.start()
    try:
        yield
    except BaseException:
        if not hang:
            raise
    finally:
        done.set()
        watcher.join()
        bar.update(player.decided - bar.n)
    if hang:
        raise hang[0]


def _hang(player: Watched, runner: threading.Thread, timeout: float) -> PolicyError:
    frames = traceback.extract_stack(sys._current_frames()[runner.ident or 0])
    ours = [index for index, frame in enumerate(frames) if frame.filename == inspect.getfile(type(player))]
    where = "".join(traceback.format_list(frames[max(ours, default=-1) + 1 :])).rstrip()
    return PolicyError(
        f"the policy gave no answer within the timeout of {timeout:g} s (--timeout) "
        f"for {player.request}. It was at:\n{where}"
    )


def _interrupt(runner: threading.Thread) -> None:
    if runner is not threading.main_thread():
        return
    if hasattr(signal, "pthread_kill"):  # a real signal also wakes a sleeping call
        signal.pthread_kill(runner.ident or 0, signal.SIGINT)
    else:
        _thread.interrupt_main()
