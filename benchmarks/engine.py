"""The builtin engine against the same model written plainly in SimPy, and how both engines scale."""

import json
import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import simpy

from benchmarks import harness
from benchmarks.families import family
from scenarios.builtin import BuiltinEngine
from scenarios.episode import Player
from scenarios.model import Scenario
from scenarios.model.tables import TIERS
from scenarios.results.export import requests_table, tables_of


@dataclass
class Server:
    """A processor-sharing node: every arrival or departure interrupts the wait for the next departure."""

    env: simpy.Environment
    row: dict[str, Any]
    jobs: dict[simpy.Event, float] = field(default_factory=dict)
    since: float = 0.0
    busy_time: float = 0.0
    timer: simpy.Process | None = None

    def work(self, length: float) -> simpy.Event:
        self.advance()
        self.jobs[done := self.env.event()] = length
        if self.timer and self.timer.is_alive:
            self.timer.interrupt()
        else:
            self.timer = self.env.process(self.serve())
        return done

    def advance(self) -> None:
        if self.jobs:
            self.busy_time += self.env.now - self.since
            share = (self.env.now - self.since) * self.row["mips"] / len(self.jobs)
            for job in self.jobs:
                self.jobs[job] -= share
        self.since = self.env.now

    def serve(self) -> Generator[simpy.Event, None, None]:
        while self.jobs:
            job = min(self.jobs, key=self.jobs.__getitem__)
            try:
                yield self.env.timeout(max(self.jobs[job], 0) * len(self.jobs) / self.row["mips"])
            except simpy.Interrupt:
                continue
            self.advance()
            del self.jobs[job]
            job.succeed()


def in_simpy(scenario: Scenario, choose: Callable[[int, str], int]) -> float:
    """The mean response time."""
    env, topology, times = simpy.Environment(), scenario.topology, []
    servers = [Server(env, row) for row in _rows(tables_of(scenario)["nodes"]())]
    latency, bandwidth = (
        dict(zip(topology.gateways, each.tolist(), strict=True))
        for each in (topology.latency, topology.bandwidth)
    )

    def request(row: dict[str, Any], node: int) -> Generator[simpy.Event, None, None]:
        yield env.timeout(latency[row["gateway"]][node])
        yield servers[node].work(row["length"])
        yield env.timeout(
            latency[row["gateway"]][node] + row["response_size"] / bandwidth[row["gateway"]][node]
        )
        times.append(env.now - row["arrival"])

    def arrivals() -> Generator[simpy.Event, None, None]:
        for number, row in enumerate(_rows(requests_table(topology, scenario.requests))):
            yield env.timeout(max(row["arrival"] - env.now, 0))
            free = servers[node := choose(number, row["tier"])].row
            if free["tier"] == row["tier"] and row["cpu"] <= free["cpu"] and row["memory"] <= free["memory"]:
                free["cpu"] -= row["cpu"]
                free["memory"] -= row["memory"]
                env.process(request(row, node))

    env.process(arrivals())
    env.run()
    return sum(times) / len(times)


def _rows(table: dict[str, np.ndarray]) -> Iterator[dict[str, Any]]:
    for values in zip(*(column.tolist() for column in table.values()), strict=True):
        yield dict(zip(table, values, strict=True))


def against_simpy(count: int) -> tuple[object, ...]:
    scenario = family("tight", count, harness.SEED)
    members = {
        tier: np.flatnonzero(scenario.topology.tier == code).tolist() for code, tier in enumerate(TIERS)
    }

    def choose(number: int, tier: str) -> int:
        return members[tier][number % len(members[tier])]

    def ours() -> float:
        player = Player(
            scenario.topology, scenario.requests, lambda request, _: choose(request.row, request.tier)
        )
        return float(np.nanmean(player.play(BuiltinEngine()).timing.response_time))

    if not math.isclose(ours(), in_simpy(scenario, choose), rel_tol=1e-6):
        raise AssertionError("the two models disagree")
    builtin, plain = harness.cpu_times(ours, lambda: in_simpy(scenario, choose))
    return count, builtin, plain, plain / builtin


def against_version(other: Path, count: int) -> Iterator[tuple[object, ...]]:
    """The two versions take turns, each in a process of its own."""

    def measure(tree: Path) -> dict[str, list[float]]:
        command = [
            sys.executable,
            "-P",
            Path(__file__).with_name("decisions.py"),
            str(count),
            str(harness.SEED),
        ]
        return json.loads(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(tree)}))

    runs = [measure(tree) for tree in [Path(__file__).parents[1], other] * 3]
    for case in runs[0]:
        (ours, response), (theirs, their_response) = (min(run[case] for run in runs[at::2]) for at in (0, 1))
        if not math.isclose(response, their_response, rel_tol=1e-9):
            raise AssertionError(f"the two versions disagree on {case}")
        yield case, ours, theirs, ours / theirs


def scaling(engine: str, utilisation: float, count: int) -> tuple[object, ...]:
    measured = []
    for size in (count, 10 * count):
        settings = [f"requests.count={size}", f"requests.utilisation={utilisation}"]
        command = [
            "run",
            "wodrl-balancing",
            "--policy",
            "least-loaded",
            "--engine",
            engine,
            "--seed",
            str(harness.SEED),
        ]
        with tempfile.TemporaryDirectory() as out, harness.cold_cache():
            arguments = [*command, *(f"--set={each}" for each in settings), "--out", out]
            measured.append(harness.measure([sys.executable, "-m", "bridge", *arguments]))
    (seconds, memory), (more_seconds, more_memory) = measured
    return (
        engine,
        utilisation,
        seconds,
        more_seconds,
        more_seconds / seconds,
        memory,
        more_memory,
        more_memory / memory,
    )


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--against", type=Path, help="only compare with this checkout of another version")
    args = parser.parse_args()
    quick = args.quick
    if args.against:
        harness.print_table(
            f"Builtin engine against {args.against}: CPU time for each request",
            ["scenario and policy", "this version (us)", "that one (us)", "ratio"],
            against_version(args.against, 400 if quick else 20_000),
        )
        return
    harness.print_table(
        "Builtin engine against SimPy: 37 nodes, a trivial Python policy, CPU time",
        ["requests", "builtin (s)", "SimPy (s)", "ratio"],
        map(against_simpy, [400] if quick else [400, 40_000, 400_000]),
    )
    count = 200 if quick else 40_000
    harness.print_table(
        f"Ten times the requests: `fogbridge run`, least-loaded, {count:,} and {10 * count:,} requests",
        ["engine", "processor load", "small (s)", "large (s)", "ratio", "small (MB)", "large (MB)", "ratio"],
        (
            scaling(engine, load, count)
            for engine in harness.engines()
            for load in ([2.0] if quick else [0.3, 2.0])
        ),
    )


if __name__ == "__main__":
    main()
