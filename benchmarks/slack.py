"""The slack and the memory of grading where it is hardest. Part of `benchmarks.optimum`."""

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

import scenarios
from benchmarks import harness
from benchmarks.families import document
from scenarios.model.tables import TIERS


def _cases(trace: Path | None, shrink: int) -> Iterator[tuple[str, dict[str, Any], list[str]]]:
    """A label, a scenario file's content, and the policies to grade."""
    for seed in range(harness.SEED, harness.SEED + (3 if shrink == 1 else 1)):
        leases = document("leases", 5000 // shrink, seed, trace) | {
            "nodes": {"load": dict.fromkeys(TIERS, 1.1)}
        }
        yield "5,000 leases at load 1.1", leases, ["cheapest", "best-fit"]
    large = document("tight", 100_000 // shrink, harness.SEED, trace)
    large["nodes"] = {"cloud": 0, "medium": 0, "edge": 1000 // shrink, "load": 0.92}
    large["requests"]["tier"] = "edge"
    yield "100,000 on 1,000 nodes of one tier", large, ["cheapest"]
    devices = yaml.safe_load((Path(scenarios.__file__).parent / "bundled/offloading.yaml").read_bytes())
    devices |= {"objective": "cost", "seed": harness.SEED}
    devices["nodes"]["device"] |= {"count": 2000 // shrink, "cpu": 30, "cpu_cost": 1}
    devices["nodes"]["edge"] |= {"cpu": 10_000 // shrink, "cpu_cost": 2}
    devices["nodes"]["cloud"] |= {"cpu_cost": 4}
    devices["requests"] |= {"count": 100_000 // shrink, "cpu": {"mean": 1, "spread": 0.7}}
    yield "100,000 from 2,000 devices", devices, ["cheapest"]


def _rows(trace: Path | None, shrink: int) -> Iterator[list[object]]:
    for label, content, policies in _cases(trace and trace.resolve(), shrink):
        for policy in policies:
            with tempfile.TemporaryDirectory() as folder, harness.cold_cache():
                file, out = Path(folder, "s.yaml"), Path(folder, "out")
                file.write_text(yaml.safe_dump(content), encoding="utf-8")
                options = ["--policy", policy, "--engine", "builtin", "--out", str(out)]
                seconds, memory = harness.measure([sys.executable, "-m", "bridge", "run", file, *options])
                summary = json.loads((out / "summary.json").read_bytes())
            shares = (
                100.0 * summary[key] for key in ("admission_uncertainty", "cost_gap", "cost_uncertainty")
            )
            yield [label, str(content["seed"]), policy, *shares, seconds, memory]


def of_grading(trace: Path | None, quick: bool) -> None:
    harness.print_table(
        "A whole `fogbridge run` with an empty cache",
        [
            "Requests",
            "Seed",
            "Policy",
            "Admission slack %",
            "Cost gap %",
            "Its slack %",
            "Seconds",
            "Peak MB",
        ],
        _rows(trace, 50 if quick else 1),
    )
