"""What the benchmarks share: arguments, timing, and Markdown tables."""

import argparse
import contextlib
import math
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any
from unittest import mock

import psutil

from bridge.jvm.ifogsim import find_ifogsim
from bridge.runs.engines import choose_engine

SEED = 1000
"""Benchmarks use seeds from here up. Defaults were tuned on lower ones."""


def parser(description: str | None) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument(
        "--quick", action="store_true", help="tiny sizes, only to show that the script works"
    )
    arguments.add_argument("--trace", type=Path, help="Google 2019 instance events; default: generated sizes")
    arguments.add_argument("--against", type=Path, metavar="DIR", help="another checkout, for `commands`")
    return arguments


def engines() -> list[str]:
    """The builtin engine, and then iFogSim if it is installed."""
    return list(dict.fromkeys(["builtin", choose_engine(None)]))


@contextlib.contextmanager
def cold_cache() -> Iterator[None]:
    """Commands started within find no bounds or samples from earlier runs, but do find iFogSim."""
    installed = find_ifogsim()
    with tempfile.TemporaryDirectory() as cache:
        home = {"IFOGSIM_HOME": str(installed.home)} if installed else {}
        with mock.patch.dict(os.environ, FOGBRIDGE_CACHE=cache, **home):
            yield


def best_time(work: Callable[[], object], repeats: int = 3) -> float:
    """The least wall time of several calls, in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def cpu_times(*works: Callable[[], object], repeats: int = 3) -> list[float]:
    """The least CPU seconds of each, with the processes that it waits for. They take turns."""

    def used() -> float:
        return time.process_time() + os.times().children_user + os.times().children_system

    times = [math.inf] * len(works)
    for index, work in [*enumerate(works)] * repeats:
        start = used()
        work()
        times[index] = min(times[index], used() - start)
    return times


def measure(command: Sequence[str | Path], **popen: Any) -> tuple[float, float]:
    """Run a command quietly. Returns its wall seconds, and the peak MB of it and its children together."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **popen)
    while True:
        with contextlib.suppress(psutil.Error):  # one of them has just ended
            peak = max(
                peak, sum(each.memory_info().rss for each in [process, *process.children(recursive=True)])
            )
        try:
            status = process.wait(0.05)
        except psutil.TimeoutExpired:
            continue
        if status:
            raise subprocess.CalledProcessError(status, [str(word) for word in command])
        return time.perf_counter() - start, peak / 1e6


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is ready. Floats get three significant digits."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(_shown, row))} |", flush=True)


def _shown(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else str(value)
