"""What `milp.solve` does once its arguments are parsed."""

import argparse
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from threading import Thread
from time import monotonic

import numpy as np
from tqdm import tqdm

from milp import export
from milp.explain import Explanation, explain
from milp.optimum import Bounds, Solution, optimise
from milp.solvers import known_solver
from milp.wording import CONDITION, headline, report, why_not_all
from scenarios.arguments import scenario_from
from scenarios.errors import RunError
from scenarios.export import node_names
from scenarios.model import Scenario
from scenarios.results import ResultFolder, write_csv, write_json


def solve(args: argparse.Namespace, deadline: float) -> None:
    solver = known_solver(args.solver) if args.solver else None
    export.check_names(args.export)
    scenario = _read(args, deadline + max(1.5, 0.15 * args.time_limit))
    topology, requests = scenario.topology, scenario.requests
    folder = ResultFolder(args.out, "solve", f"{scenario.name} seed {scenario.seed}", args.overwrite)
    # Checking, explaining and writing the plan come after the search, and within the limit.
    deadline -= 2e-8 * len(requests) * (len(topology) + 200)
    if args.export:
        deadline -= export.seconds_needed(topology, requests, len(args.export), deadline - monotonic() + 1.5)
    options = {name: getattr(args, name) for name in ("time_limit", "gap", "strict", "solver")}
    with folder.writing(_worth_copying(scenario, deadline), options, inputs=scenario.inputs) as stage:
        with _progress(deadline) as show:
            solution = optimise(
                topology,
                requests,
                deadline - monotonic(),
                gap=args.gap,
                strict=args.strict,
                solver=solver,
                progress=show,
            )
        explanation = explain(topology, requests, solution)
        export.write_models(args.export, topology, requests, None if args.strict else solution.plan)
        if args.strict and solution.admitted < len(requests):
            raise RunError(why_not_all(solution, explanation))
        _write(stage, scenario, solution, explanation)
    print(report(solution, explanation), flush=True)
    if solution.interrupted:
        print("Interrupted: this is the best plan so far.", file=sys.stderr)
    print(f"Results are in {folder.path}", file=sys.stderr)


def _read(args: argparse.Namespace, deadline: float) -> Scenario:
    """Read the scenario in a thread that can be left behind, since a large trace may outlast the limit."""
    result: Future[Scenario] = Future()

    def read() -> None:
        try:
            result.set_result(scenario_from(args))
        except BaseException as error:
            result.set_exception(error)

    reader = Thread(target=read, daemon=True)
    reader.start()
    while reader.is_alive() and monotonic() < deadline:
        reader.join(0.1)
    if not result.done():
        raise RunError(
            f"{args.scenario}: reading it takes more than {args.time_limit:g} s; raise --time-limit"
        )
    return result.result()


def _worth_copying(scenario: Scenario, deadline: float) -> list[Scenario]:
    """The scenario, unless writing it beside the result would leave the search too little of the limit."""
    needed = 2e-6 * (len(scenario.requests) + len(scenario.training_requests))
    if needed < max(0.5, (deadline - monotonic()) / 2):
        return [scenario]
    print(
        "The time limit is too short to copy the scenario, so this result cannot be rerun.", file=sys.stderr
    )
    return []


@contextmanager
def _progress(deadline: float) -> Iterator[Callable[[Bounds], None]]:
    """Shows the gap closing: as a bar on a terminal, and in a log as a line whenever it has changed."""
    start, shown, due = monotonic(), "", 0.0
    total, form = max(deadline - start, 1e-9), "{desc} |{bar}| {elapsed}"
    with tqdm(total=total, bar_format=form, leave=False, disable=None) as bar:

        def show(bounds: Bounds) -> None:
            nonlocal shown, due
            elapsed, text = monotonic() - start, headline(bounds)
            if not bar.disable:
                bar.n = min(elapsed, total)
                bar.set_description_str(text)
            elif text != shown and elapsed >= due and bounds.admitted:
                print(f"{elapsed:6.1f} s  {text}", file=sys.stderr)
                shown, due = text, 1.2 * elapsed + 0.5

        yield show


def _write(folder: Path, scenario: Scenario, solution: Solution, explanation: Explanation) -> None:
    summary = {
        "scenario": scenario.name,
        "seed": scenario.seed,
        "status": solution.status,
        "requests": len(scenario.requests),
        "admitted": solution.admitted,
        "admitted_bound": solution.admitted_bound,
        "cost": solution.cost,
        "cost_bound": solution.cost_bound,
        "cost_bound_condition": CONDITION,
        "gap": solution.gap,
        "interrupted": solution.interrupted,
        "tiers": {name: asdict(bounds) for name, bounds in solution.tiers.items()},
    }
    write_json(folder / "summary.json", summary)
    write_csv(
        folder / "placements.csv",
        {"request": np.arange(len(solution.plan)), "node": node_names(scenario.topology, solution.plan)},
    )
    for name, table in vars(explanation).items():
        write_csv(folder / f"{name}.csv", table)
