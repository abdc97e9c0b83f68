"""Makespan on matrices of run times: min-min, and the solver's plan and bound.

    python -m benchmarks.makespan [FOLDER] [--time-limit S]

Without a folder, the matrices are drawn by Braun et al.'s method (JPDC 2001). The time limit is for each.
"""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import harness
from milp.optimum import optimise
from policies.planners.batches import MinMin
from policies.planners.problem import Problem
from scenarios.loading import from_document
from scenarios.model import Floats

PUBLISHED = {
    "u_c_hihi.0": 7_358_942.8,
    "u_c_hilo.0": 152_812.2,
    "u_c_lohi.0": 238_649.0,
    "u_c_lolo.0": 5_135.7,
    "u_i_hihi.0": 2_924_720.0,
    "u_i_hilo.0": 73_202.1,
    "u_i_lohi.0": 101_527.0,
    "u_i_lolo.0": 2_533.4,
}
"""The makespans of Gogos et al.'s schedules (FGCS 2016) for the files of github.com/chgogos/hcsp."""


def braun_matrix(kind: str, seed: int, tasks: int = 512, machines: int = 16) -> Floats:
    """run time = a task's size x a factor for each machine. `c_hilo` is consistent, with sizes far apart."""
    rng, (consistency, spreads) = np.random.default_rng(seed), kind.split("_")
    sizes = rng.uniform(1, 3000 if spreads[:2] == "hi" else 100, (tasks, 1))
    times = sizes * rng.uniform(1, 1000 if spreads[2:] == "hi" else 10, (tasks, machines))
    return np.sort(times) if consistency == "c" else times


def drawn(folder: Path, tasks: int) -> Iterator[Path]:
    for kind in ("c_hihi", "c_lolo", "i_hihi", "i_lolo"):
        np.savetxt(path := folder / f"{kind}.csv", braun_matrix(kind, harness.SEED, tasks), delimiter=",")
        yield path


def solved(path: Path, seconds: float) -> list[str]:
    scenario = from_document({"objective": "makespan", "slowdown": {"matrix": str(path.resolve())}})
    problem, start = Problem(scenario), time.perf_counter()
    solution = optimise(scenario.topology, scenario.requests, seconds)
    taken, value, published = time.perf_counter() - start, solution.objective_value, PUBLISHED.get(path.name)
    return [
        path.name,
        *(
            f"{each:,.1f}"
            for each in (problem.evaluate(MinMin().plan(problem)), value, solution.objective_bound)
        ),
        f"{100 * solution.gap:.3f}",
        f"{100 * (value / published - 1):+.3f}" if published else "",
        f"{taken:.0f}",
    ]


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="of matrices, with a row for each task")
    parser.add_argument("--time-limit", type=float, default=30, metavar="S")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        files = (
            sorted(args.folder.iterdir()) if args.folder else drawn(Path(scratch), 20 if args.quick else 512)
        )
        matrices = (
            path for path in files if path.is_file() and not path.name.startswith(("LICENSE", "README", "."))
        )
        harness.print_table(
            "Makespan",
            ["Instance", "`min-min`", "Plan", "Bound", "Gap (%)", "Above the published (%)", "Seconds"],
            (solved(path, 0.5 if args.quick else args.time_limit) for path in matrices),
        )


if __name__ == "__main__":
    main()
