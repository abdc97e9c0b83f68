"""What `milp.solve` does once its arguments are parsed."""

import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path
from threading import Thread
from time import monotonic
from typing import Any

import numpy as np
from tqdm import tqdm

from milp.bounds.bracket import PROVEN
from milp.command import export
from milp.command.wording import condition, headline, report, why_not_all
from milp.explain import Explanation, explain
from milp.optimum import Solution, Totals, optimise
from milp.search.solvers import known_solver
from scenarios.errors import InputError, RunError
from scenarios.files.validation import Block, validated
from scenarios.files.writing import write_csv, write_json
from scenarios.loading import load_scenario
from scenarios.model import Objective, Scenario
from scenarios.results.folder import ResultFolder, other_scenario
from scenarios.results.provenance import Provenance


class Settings(Block):
    time_limit: float = 60
    gap: float = PROVEN
    strict: bool = False
    solver: str | None = None


def solve(
    load: Callable[[], Scenario],
    settings: Settings,
    deadline: float,
    out: Path | None,
    overwrite: bool,
    exports: Sequence[Path] = (),
) -> None:
    solver = known_solver(settings.solver) if settings.solver else None
    export.check_names(exports)
    scenario = _read(load, settings.time_limit, deadline)
    topology, requests = scenario.topology, scenario.requests

    def objection(path: Path, earlier: Provenance) -> str | None:
        was = validated(Settings, earlier.options, str(path))
        if was.time_limit > settings.time_limit or was.gap < settings.gap or was.strict != settings.strict:
            return f"it was solved with {was}"
        return other_scenario(scenario)(path, earlier)

    folder = ResultFolder(out, "solve", f"{scenario.name} seed {scenario.seed}", objection, overwrite)
    # Checking, explaining and writing the plan come after the search, and within the limit.
    deadline -= 2e-8 * len(requests) * (len(topology) + 200)
    if exports:
        deadline -= export.seconds_needed(topology, requests, len(exports), deadline - monotonic() + 1.5)
    with folder.writing(_worth_copying(scenario, deadline)) as (stage, record):
        record.options, record.inputs = settings.model_dump(), dict(scenario.inputs)
        with _progress(deadline, scenario.objective) as show:
            solution = optimise(
                topology,
                requests,
                deadline - monotonic(),
                gap=settings.gap,
                strict=settings.strict,
                solver=solver,
                progress=show,
            )
        explanation = explain(topology, requests, solution)
        export.write_models(exports, topology, requests, None if settings.strict else solution.plan)
        if settings.strict and solution.admitted < len(requests):
            raise RunError(why_not_all(solution, explanation))
        _write(stage, scenario, solution, explanation)
    print(report(solution, explanation, scenario.objective), flush=True)
    if solution.interrupted:
        print("Interrupted: this is the best plan so far.", file=sys.stderr)
    print(f"Results are in {folder.path}", file=sys.stderr)


def solve_again(folder: Path, record: Provenance, out: Path, overwrite: bool) -> None:
    if not record.scenarios:
        raise InputError(f"{folder}: holds no copy of its scenario, so it cannot be run again")
    settings = validated(Settings, record.options, str(folder))
    load = partial(load_scenario, folder / record.scenarios[0])
    solve(load, settings, monotonic() + settings.time_limit, out, overwrite)


def _read(load: Callable[[], Scenario], time_limit: float, deadline: float) -> Scenario:
    """Read the scenario in a thread that can be left behind, since a large trace may outlast the limit."""
    result: Future[Scenario] = Future()

    def read() -> None:
        try:
            result.set_result(load())
        except BaseException as error:
            result.set_exception(error)

    deadline += max(1.5, 0.15 * time_limit)
    reader = Thread(target=read, daemon=True)
    reader.start()
    while reader.is_alive() and monotonic() < deadline:
        reader.join(0.1)
    if not result.done():
        raise RunError(f"reading the scenario takes more than {time_limit:g} s; raise --time-limit")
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
def _progress(deadline: float, objective: Objective) -> Iterator[Callable[[Totals], None]]:
    """Shows the gap closing: as a bar on a terminal, and in a log as a line whenever it has changed."""
    start, shown, due = monotonic(), "", 0.0
    total, form = max(deadline - start, 1e-9), "{desc} |{bar}| {elapsed}"
    with tqdm(total=total, bar_format=form, leave=False, disable=None) as bar:

        def show(bounds: Totals) -> None:
            nonlocal shown, due
            elapsed, text = monotonic() - start, headline(bounds, objective)
            if not bar.disable:
                bar.n = min(elapsed, total)
                bar.set_description_str(text)
            elif text != shown and elapsed >= due and bounds.admitted:
                print(f"{elapsed:6.1f} s  {text}", file=sys.stderr)
                shown, due = text, 1.2 * elapsed + 0.5

        yield show


def summarise(scenario: Scenario, solution: Solution) -> dict[str, Any]:
    return {
        "scenario": scenario.name,
        "seed": scenario.seed,
        "status": solution.status,
        "requests": len(scenario.requests),
        "admitted": solution.admitted,
        "admitted_bound": solution.admitted_bound,
        "cost": solution.cost,
        "cost_bound": solution.cost_bound,
        "cost_bound_condition": condition(solution),
        "objective_value": solution.objective_value,
        "objective_bound": solution.objective_bound,
        "objective_gap": solution.objective_gap,
        "objective_uncertainty": solution.objective_gap,  # this is the best plan known
        "gap": solution.gap,
        "interrupted": solution.interrupted,
        "tiers": {name: asdict(bounds) for name, bounds in solution.tiers.items()},
    }


def _write(folder: Path, scenario: Scenario, solution: Solution, explanation: Explanation) -> None:
    write_json(folder / "summary.json", summarise(scenario, solution))
    nodes = scenario.topology.node_names(solution.plan)
    write_csv(folder / "placements.csv", {"request": np.arange(len(nodes)), "node": nodes})
    for name, table in vars(explanation).items():
        write_csv(folder / f"{name}.csv", table)
