"""The solver against its targets, beside the textbook PuLP model on CBC and on HiGHS.

The textbook model has one binary for each request and node, and is solved whole. It is told how many requests
to admit in each tier, which our solver has to find out.
"""

import contextlib
import json
import multiprocessing
import sys
import tempfile
import time
from collections.abc import Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

import psutil
import pulp

from benchmarks import harness, proofs, slack
from benchmarks.families import family
from milp.command.export import whole_problem
from milp.optimum import Totals, optimise
from scenarios.model import Ints, Scenario
from scenarios.model.tables import TIERS
from scenarios.results.export import write_scenario

SOLVERS = ("PULP_CBC_CMD", "HiGHS")
FEW, TABLE_2 = (2, 3, 5), (2, 15, 20)  # nodes by tier


class Case(NamedTuple):
    requests: int
    load: float
    limit: float  # seconds
    gap: float  # at which a run may stop
    seeds: int = 1
    family: str = "tight"
    textbook: bool = True  # false where merely building that model would fill the memory
    nodes: tuple[int, int, int] = TABLE_2


TARGETS = {
    "50": [Case(50, load, 2, 1e-6, nodes=nodes) for load in (0.5, 0.95, 1.25, 2) for nodes in (FEW, TABLE_2)],
    "100": [Case(100, load, 10, 1e-6, 2, nodes=nodes) for load in (0.7, 0.95) for nodes in (FEW, TABLE_2)],
    "overload": [Case(1000, 1.25, 10, 1e-6, 2)],
    "40000": [Case(40_000, 0.95, 30, 1e-4)],
    "400000": [Case(400_000, 0.95, 120, 1e-3, textbook=False)],
    "leases": [Case(8000, load, 60, 1e-2, family="leases", textbook=False) for load in (0.75, 0.95)],
}
RACES = [Case(1000, 0.95, 20, 1e-3, 3), Case(5000, 0.95, 20, 1e-3)]
OTHERS = {"rivals": proofs.against_rivals, "hundred": proofs.of_a_hundred, "slack": slack.of_grading}


def scenarios(case: Case, trace: Path | None) -> Iterator[Scenario]:
    for seed in range(harness.SEED, harness.SEED + case.seeds):
        nodes = {**dict(zip(TIERS, case.nodes, strict=True)), "load": dict.fromkeys(TIERS, case.load)}
        yield family(case.family, case.requests, seed, trace, {"nodes": nodes})


def _solve_textbook(
    scenario: Scenario, plan: Ints, solver: str, case: Case, folder: str, pipe: Connection
) -> None:
    pipe.send(None)
    start = time.perf_counter()
    problem = whole_problem(scenario.topology, scenario.requests, plan)
    left = max(case.limit - (time.perf_counter() - start), 1)
    program = pulp.getSolver(solver, msg=False, gapRel=case.gap, timeLimit=left)
    program.tmpDir = folder
    problem.solve(program)
    found = problem.sol_status in (pulp.LpSolutionOptimal, pulp.LpSolutionIntegerFeasible)
    cost = (problem.objective.value() or 0.0) if found else None
    pipe.send((time.perf_counter() - start, problem.sol_status == pulp.LpSolutionOptimal, cost))


def textbook(
    scenario: Scenario, plan: Ints, bound: float, solver: str, case: Case
) -> tuple[float | None, str]:
    """The seconds that it took to reach the gap, if it did, and its result in words."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    with tempfile.TemporaryDirectory() as folder:
        child = context.Process(target=_solve_textbook, args=(scenario, plan, solver, case, folder, theirs))
        child.start()
        theirs.close()
        ours.recv()
        seconds, reached, cost = ours.recv() if ours.poll(1.2 * case.limit + 2) else (None, False, None)
        with contextlib.suppress(psutil.NoSuchProcess):  # either solver may run far past its limit
            for process in psutil.Process(child.pid).children():
                process.kill()
        child.kill()
        child.join()
    if reached:
        return seconds, f"{seconds:.2f} s"
    return (
        None,
        f"no plan in {case.limit:g} s" if cost is None else f"{cost / bound - 1:.1e} at {case.limit:g} s",
    )


def targets(cases: list[Case], trace: Path | None) -> Iterator[list[object]]:
    for case in cases:
        for scenario in scenarios(case, trace):
            with tempfile.TemporaryDirectory() as folder:
                file, out = write_scenario(scenario, Path(folder)), Path(folder, "out")
                options = ["--time-limit", str(case.limit), "--gap", str(case.gap), "--out", str(out)]
                seconds, memory = harness.measure([sys.executable, "-m", "milp.solve", file, *options])
                ours = json.loads((out / "summary.json").read_bytes())
            others = ["not run"] * len(SOLVERS)
            if case.textbook:
                plan = optimise(scenario.topology, scenario.requests, case.limit, gap=1e9).plan
                others = [textbook(scenario, plan, ours["cost_bound"], name, case)[1] for name in SOLVERS]
            label = f"{case.requests:,}{' with leases' * (case.family == 'leases')}, load {case.load:g}"
            admitted = f"{ours['admitted']:,} / {ours['admitted_bound']:,}"
            yield [
                label,
                sum(case.nodes),
                str(scenario.seed),
                ours["status"],
                admitted,
                f"{ours['gap']:.1e}",
                seconds,
                memory,
                *others,
            ]


def races(cases: list[Case], trace: Path | None) -> Iterator[list[object]]:
    for case in cases:
        for scenario in scenarios(case, trace):

            def stop_at_the_gap(bounds: Totals, gap: float = case.gap) -> None:
                if bounds.admitted == bounds.admitted_bound and bounds.gap <= gap:
                    raise KeyboardInterrupt

            start = time.perf_counter()
            ours = optimise(scenario.topology, scenario.requests, case.limit, progress=stop_at_the_gap)
            seconds = time.perf_counter() - start
            others = [textbook(scenario, ours.plan, ours.cost_bound, name, case) for name in SOLVERS]
            times = [taken for taken, _ in others if taken is not None]
            ratio = f"{min(times) / seconds:.1f}x" if times else f"over {case.limit / seconds:.0f}x"
            reached = ours.admitted == ours.admitted_bound and ours.gap <= case.gap
            mine = f"{seconds:.2f} s" if reached else f"{ours.gap:.1e} at {case.limit:g} s"
            yield [
                case.requests,
                str(scenario.seed),
                mine,
                *(words for _, words in others),
                ratio if reached else "",
            ]


def main() -> None:
    parser = harness.parser(__doc__)
    parts = [*TARGETS, "race", *OTHERS]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    args = parser.parse_args()
    cases = [case for name in args.only for case in TARGETS.get(name, [])]
    racing = RACES if "race" in args.only else []
    if args.quick:
        cases, racing = [Case(50, 0.95, 2, 1e-6, textbook=False)], [Case(100, 0.7, 1, 1e-2)]
    warm_up = family("tight", 2000, 0)
    optimise(warm_up.topology, warm_up.requests, gap=1e-2)  # compiles the annealing, once for all runs
    if cases:
        harness.print_table(
            "`python -m milp.solve` on CSV tables, start to finish; textbook times are only build and solve",
            [
                "Requests",
                "Nodes",
                "Seed",
                "Status",
                "Admitted / bound",
                "Gap",
                "Seconds",
                "Peak MB",
                "Textbook, CBC",
                "Textbook, HiGHS",
            ],
            targets(cases, args.trace),
        )
    if racing:
        harness.print_table(
            f"Time to a proven gap of {racing[0].gap:g}, at load {racing[0].load:g}",
            ["Requests", "Seed", "fogbridge", "Textbook, CBC", "Textbook, HiGHS", "Sooner by"],
            races(racing, args.trace),
        )
    for name, measure in OTHERS.items():
        if name in args.only:
            measure(args.trace, args.quick)


if __name__ == "__main__":
    main()
