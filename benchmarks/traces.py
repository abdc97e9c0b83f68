"""Sampling a Google trace, against reading it whole with pandas."""

import json
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import harness

OURS = "import sys; from scenarios.loading import load_scenario; load_scenario(sys.argv[1])"
PANDAS = r"""
import sys, pandas as pd
events = pd.read_csv(sys.argv[1], usecols=["collection_id", "instance_index", "priority", "resource_request"])
sizes = events["resource_request"].str.extract(r"'cpus': (.+), 'memory': ([\d.e-]+)")
events[["cpu", "memory"]] = sizes.astype(float)
instances = events[events["cpu"] > 0].drop_duplicates(["collection_id", "instance_index"])
instances.sample(2 * int(sys.argv[2]), replace=True)
"""


def make_trace(path: Path, rows: int) -> Path:
    rng = np.random.default_rng(harness.SEED)
    sizes = [f"{{'cpus': {cpu}, 'memory': {memory}}}" for cpu, memory in rng.random((rows, 2)).tolist()]
    ids = {name: rng.integers(1000, size=rows) for name in ("collection_id", "instance_index", "priority")}
    pd.DataFrame(ids | {"resource_request": sizes}).to_csv(path)
    return path


def row(trace: Path, count: int, folder: Path) -> list[object]:
    scenario = {
        "seed": harness.SEED,
        "nodes": {},
        "requests": {"trace": str(trace.absolute()), "count": count, "repeat": True},
    }
    (path := folder / "scenario.yaml").write_text(json.dumps(scenario), encoding="utf-8")
    environment = os.environ | {"FOGBRIDGE_CACHE": str(folder)}
    first, again = (harness.measure([sys.executable, "-c", OURS, path], env=environment) for _ in range(2))
    plain = harness.measure([sys.executable, "-c", PANDAS, trace, str(count)])
    return [count, first[0], again[0], plain[0], first[1], plain[1]]


def main() -> None:
    args = harness.parser(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        trace = args.trace or make_trace(Path(scratch, "trace.csv.gz"), 1000 if args.quick else 400_000)
        harness.print_table(
            "Trace import, as a whole process",
            ["requests", "first time (s)", "again (s)", "pandas (s)", "first time (MB)", "pandas (MB)"],
            (row(trace, count, Path(scratch)) for count in ([400] if args.quick else [400, 40_000, 400_000])),
        )


if __name__ == "__main__":
    main()
