"""Sampling a Google trace and a log with dates, against reading each whole with pandas."""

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
PANDAS_ON_LOG = """
import sys, pandas as pd
log = pd.read_csv(sys.argv[1], parse_dates=["arrival"]).sort_values("arrival", kind="stable")
stretch = log.tail(2 * int(sys.argv[2]))
(stretch["arrival"] - stretch["arrival"].min()).dt.total_seconds()
"""


def make_trace(path: Path, rows: int) -> Path:
    rng = np.random.default_rng(harness.SEED)
    sizes = [f"{{'cpus': {cpu}, 'memory': {memory}}}" for cpu, memory in rng.random((rows, 2)).tolist()]
    ids = {name: rng.integers(1000, size=rows) for name in ("collection_id", "instance_index", "priority")}
    pd.DataFrame(ids | {"resource_request": sizes}).to_csv(path)
    return path


def make_log(path: Path, rows: int) -> Path:
    rng = np.random.default_rng(harness.SEED)
    arrival = pd.to_datetime(17 * 10**14 + rng.integers(10**11, size=rows), unit="us")
    pd.DataFrame({"arrival": arrival, "cpu": rng.random(rows).round(3)}).to_csv(path, index=False)
    return path


def row(trace: Path, count: int, folder: Path, script: str) -> list[object]:
    scenario = {
        "seed": harness.SEED,
        "nodes": {},
        "requests": {"trace": str(trace.absolute()), "count": count, "repeat": True},
    }
    (path := folder / "scenario.yaml").write_text(json.dumps(scenario), encoding="utf-8")
    environment = os.environ | {"FOGBRIDGE_CACHE": str(folder)}
    first, again = (harness.measure([sys.executable, "-c", OURS, path], env=environment) for _ in range(2))
    plain = harness.measure([sys.executable, "-c", script, trace, str(count)])
    return [count, first[0], again[0], plain[0], first[1], plain[1]]


def main() -> None:
    args = harness.parser(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        trace = args.trace or make_trace(Path(scratch, "trace.csv.gz"), 1000 if args.quick else 400_000)
        log = make_log(Path(scratch, "log.csv"), 1000 if args.quick else 400_000)
        counts = [400] if args.quick else [400, 40_000, 400_000]
        for title, path, script in (
            ("Google events", trace, PANDAS),
            ("A log with dates", log, PANDAS_ON_LOG),
        ):
            harness.print_table(
                f"{title}, as a whole process",
                ["requests", "first time (s)", "again (s)", "pandas (s)", "first time (MB)", "pandas (MB)"],
                (row(path, count, Path(scratch), script) for count in counts),
            )


if __name__ == "__main__":
    main()
