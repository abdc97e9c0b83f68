"""How soon one tier of unequal nodes is proven optimal. Part of `benchmarks.optimum`."""

import importlib.util
import json
import math
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks import harness, rivals
from benchmarks.families import family
from milp.optimum import Solution, optimise
from milp.splitting import split
from scenarios.model import Scenario

SIZES = [(30, 5), (30, 10), (40, 7), (50, 5), (50, 8), (50, 10)]  # requests, nodes
LOADS = (0.8, 0.95)
RIVALS_LIMIT = 10.0


def unequal(requests: int, nodes: int, load: float, seed: int, trace: Path | None = None) -> Scenario:
    """A node has 0.5 to 1.5 parts of each resource, and the requests ask for a share `load` of each."""
    tier = {"nodes": {"cloud": 0, "medium": 0, "edge": nodes}, "requests.tier": "edge"}
    scenario = family("tight", requests, seed, trace, tier)
    parts = np.random.default_rng(seed).uniform(0.5, 1.5, scenario.topology.capacity.shape)
    scale = scenario.requests.demand(scenario.topology).sum(axis=1) / load / parts.sum(axis=1)
    return replace(scenario, topology=scenario.topology.with_capacity(parts * scale[:, None]))


def _timed(scenario: Scenario, limit: float) -> tuple[Solution, float]:
    start = time.perf_counter()
    solution = optimise(scenario.topology, scenario.requests, limit)
    return solution, time.perf_counter() - start


def _rival(name: str, scenario: Scenario, ours: Solution) -> tuple[float, bool]:
    """Its seconds, and whether it proved the optimum. It is told how many requests to admit."""
    (group,) = split(scenario.topology, scenario.requests)
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.npz")
        np.savez(model, cost=group.cost, share=group.size / group.capacity, admitted=ours.admitted)
        command = [sys.executable, "-P", rivals.__file__, name, str(model), str(RIVALS_LIMIT)]
        seconds, proven, cost = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    if proven and ours.status == "optimal" and not math.isclose(cost, ours.cost, rel_tol=3e-6):
        raise AssertionError(f"seed {scenario.seed}: {name} proves {cost}, and we prove {ours.cost}")
    return seconds, proven


def against_rivals(trace: Path | None, quick: bool) -> None:
    names = [name for name, module in rivals.RIVALS.items() if importlib.util.find_spec(module)]
    cases = [(*size, load) for size in SIZES for load in LOADS][: 1 if quick else None]
    ratios = []

    def rows() -> Iterator[list[object]]:
        for seed, case in enumerate(cases, harness.SEED):
            scenario = unequal(*case, seed, trace)
            ours, seconds = _timed(scenario, 60)
            theirs = [_rival(name, scenario, ours) for name in names]
            ratios.append(min((taken for taken, _ in theirs), default=math.nan) / seconds)
            shown = [taken if proven else f"over {RIVALS_LIMIT:g}" for taken, proven in theirs]
            yield [*case, str(seed), ours.status, seconds, *shown]

    _timed(unequal(40, 7, 0.9, 1), 60)  # start-up
    header = ["Requests", "Nodes", "Load", "Seed", "Status", "fogbridge", *names]
    harness.print_table("Seconds to a proof on one tier of unequal nodes", header, rows())
    if names:
        sooner = statistics.geometric_mean(ratios)
        print(f"\nSooner than the faster: {sooner:.1f}x (geometric mean), at least {min(ratios):.1f}x.")
    else:
        print("\nNo rival is installed: pip install ortools pyscipopt")


def of_a_hundred(trace: Path | None, quick: bool) -> None:
    def rows() -> Iterator[list[object]]:
        for seed in range(harness.SEED, harness.SEED + (1 if quick else 10)):
            ours, seconds = _timed(unequal(100, 10, 0.9, seed, trace), 1 if quick else 60)
            yield [
                str(seed),
                ours.status,
                f"{ours.admitted} / {ours.admitted_bound}",
                f"{ours.gap:.1e}",
                seconds,
            ]

    _timed(unequal(40, 7, 0.9, 1), 60)
    header = ["Seed", "Status", "Admitted / bound", "Gap", "Seconds"]
    harness.print_table("100 requests on 10 unequal nodes at load 0.9, within 60 s", header, rows())
