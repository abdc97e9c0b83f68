"""Every interface that users call, as a whole command, over sizes of requests and of nodes."""

import itertools
import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import harness
from benchmarks.families import document
from bridge import api

FOGBRIDGE = [sys.executable, "-m", "bridge"]
JAVA = Path(__file__).parent.parent / "java"
STEPS = 2000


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


def step_time(scenario: Path, engine: str, multi: bool) -> str:
    env = (api.pettingzoo_env if multi else api.gym_env)(scenario, engine)
    steps = min(STEPS, len(api.load(scenario).requests) - 1)
    env.reset(seed=harness.SEED)
    start = time.perf_counter()
    for _ in range(steps):
        env.step(env.last()[0]["action_mask"].argmax() if multi else np.argmax(env.action_masks()))
    seconds = time.perf_counter() - start
    env.close()
    return f"{seconds / steps * 1e6:.0f} \N{MICRO SIGN}s"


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


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--requests", type=int, nargs="+", default=[400, 40_000, 400_000])
    parser.add_argument("--nodes", type=int, nargs="+", default=[10, 100, 1000])
    args = parser.parse_args()
    sizes = [(100, 10)] if args.quick else list(itertools.product(args.requests, args.nodes))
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
            ([*size, *commands(write_scenario(folder, *size), args.quick)] for size in sizes),
        )
        kinds = [(multi, engine) for multi in (False, True) for engine in harness.engines()]
        harness.print_table(
            "One step of the RL environments",
            [
                "requests",
                "nodes",
                *(f"{'PettingZoo' if multi else 'Gymnasium'}, {engine}" for multi, engine in kinds),
            ],
            (
                [*size, *(step_time(write_scenario(folder, *size), engine, multi) for multi, engine in kinds)]
                for size in sizes
            ),
        )


if __name__ == "__main__":
    main()
