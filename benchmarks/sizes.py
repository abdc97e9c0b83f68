"""The main commands on cost, over a grid of sizes of requests and of nodes."""

import itertools
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import harness
from benchmarks.families import document

FOGBRIDGE = [sys.executable, "-m", "bridge"]
JAVA = Path(__file__).parent.parent / "java"


def write_scenario(folder: Path, requests: int, nodes: int) -> Path:
    scenario = document("hot", requests, harness.SEED)
    scenario["nodes"] |= {"cloud": max(nodes // 20, 1), "medium": nodes * 2 // 5}
    scenario["nodes"]["edge"] = nodes - scenario["nodes"]["cloud"] - scenario["nodes"]["medium"]
    (path := folder / "scenario.yaml").write_text(json.dumps(scenario), encoding="utf-8")
    return path


def timed(*command: object) -> str:
    with tempfile.TemporaryDirectory() as out:
        seconds, memory = harness.measure([*map(str, command), "--out", out])
    return f"{seconds:.1f} s, {memory / 1000:.1f} GB"


def with_gradle(scenario: Path) -> str:
    if not (gradle := shutil.which("gradle")):
        return "no Gradle"
    with subprocess.Popen([gradle, "run"], cwd=JAVA, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
        return timed(*FOGBRIDGE, "gateway", scenario, "--policy", "cheapest").partition(",")[0]


def commands(scenario: Path, quick: bool) -> Iterator[str]:
    # Only the first bounds the optimum; the others find its bounds in the cache, as a user's would.
    for engine in ("builtin", harness.engines()[-1]):
        yield timed(*FOGBRIDGE, "run", scenario, "--policy", "cheapest", "--engine", engine)
    yield "skipped" if quick else with_gradle(scenario)
    yield timed(*FOGBRIDGE, "compare", scenario, "--policies", "cheapest,least-loaded")
    yield timed(
        sys.executable, "-m", "milp.solve", scenario, "--gap", 1e-3, "--time-limit", 2 if quick else 30
    )
    for learner in ("fdqn", "wodrl"):
        yield "skipped" if quick else timed(*FOGBRIDGE, "train", scenario, "--policy", learner)


def parse_sizes(description: str | None) -> tuple[bool, list[tuple[int, int]]]:
    """Whether this is the quick form, and each pair of requests and nodes to time."""
    parser = harness.parser(description)
    parser.add_argument("--requests", type=int, nargs="+", default=[400, 40_000, 400_000])
    parser.add_argument("--nodes", type=int, nargs="+", default=[10, 100, 1000])
    args = parser.parse_args()
    return args.quick, [(100, 10)] if args.quick else list(itertools.product(args.requests, args.nodes))


def main() -> None:
    quick, sizes = parse_sizes(__doc__)
    best = harness.engines()[-1]
    with tempfile.TemporaryDirectory() as scratch, harness.cold_cache():
        folder = Path(scratch)
        harness.print_table(
            "Whole commands: wall time, and peak memory with child processes",
            [
                "requests",
                "nodes",
                "run, builtin",
                f"run, {best}",
                "gateway",
                "compare",
                "solve",
                "train fdqn",
                "train wodrl",
            ],
            ([*size, *commands(write_scenario(folder, *size), quick)] for size in sizes),
        )


if __name__ == "__main__":
    main()
