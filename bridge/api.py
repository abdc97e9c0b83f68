"""fogbridge from Python: `load`, `train`, `run`, `solve` and `compare`, with results as DataFrames.

A scenario is a file, a bundled name, a dictionary or what `load` gave. A policy is a name, a function, a
class, an object, or what `train` gave. Nothing is written unless `out` is given.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from bridge.engines import choose_engine, open_engine
from bridge.preparing import Choice, Prepared, check_settings, prepare
from bridge.recording import recording, subject
from bridge.running import run_policy
from bridge.studies import compare as comparing
from bridge.studies.compare import Comparison
from milp.optimum import optimise
from scenarios import export, metrics
from scenarios.errors import InputError
from scenarios.loading import from_document, load_scenario
from scenarios.model import Scenario
from scenarios.results import ResultFolder

if TYPE_CHECKING:
    from policies.envs.multi import GatewaysEnv
    from policies.envs.single import PlacementEnv

Source = Scenario | str | Path | Mapping[str, Any]


@dataclass(frozen=True)
class RunResult:
    summary: pd.DataFrame  # one row, with the columns of summary.csv
    placements: pd.DataFrame  # a row for each request
    nodes: pd.DataFrame  # a row for each node
    curve: pd.DataFrame  # a row for each round of training


@dataclass(frozen=True)
class SolveResult:
    summary: pd.DataFrame  # one row: status, the plan's admissions and cost, and their bounds
    placements: pd.DataFrame


def load(scenario: Source, seed: int | None = None, settings: Mapping[str, Any] | None = None) -> Scenario:
    """`settings` has dotted keys, such as `{"requests.count": 500}`."""
    if isinstance(scenario, Scenario):
        if seed is not None or settings:
            raise InputError("a loaded scenario cannot be drawn again; give its file, name or dictionary")
        return scenario
    if isinstance(scenario, Mapping):
        return from_document(scenario, {**(settings or {}), **({} if seed is None else {"seed": seed})})
    return load_scenario(scenario, seed, settings)


def tables(scenario: Source) -> dict[str, pd.DataFrame]:
    """`nodes`, `paths`, `requests` and `training_requests`."""
    loaded = load(scenario)
    return {
        "nodes": pd.DataFrame(export.nodes_table(loaded.topology)),
        "paths": pd.DataFrame(export.paths_table(loaded.topology)),
        "requests": pd.DataFrame(export.requests_table(loaded.topology, loaded.requests)),
        "training_requests": pd.DataFrame(export.requests_table(loaded.topology, loaded.training_requests)),
    }


def train(scenario: Source, policy: Any, model: str | Path | None = None, progress: bool = True) -> Prepared:
    """Train a policy, or load its `model`, once for any number of runs."""
    return prepare(Choice(policy, Path(model) if model else None), load(scenario), progress)


def run(
    scenario: Source,
    policy: Any,
    engine: str | None = None,
    out: str | Path | None = None,
    progress: bool = True,
) -> RunResult:
    loaded, choice = load(scenario), Choice(policy)
    check_settings(loaded, [choice])
    folder = ResultFolder(Path(out), "run", subject(loaded, [choice])) if out else None
    with open_engine(choose_engine(engine)) as opened:
        result = run_policy(loaded, prepare(choice, loaded, progress), opened, progress=progress)
    if folder:
        with recording(
            folder, [loaded], [choice], result.summary["engine"], {"policy": choice.name}
        ) as stage:
            result.write(stage)
    return RunResult(
        pd.DataFrame([result.summary]),
        pd.DataFrame(metrics.per_request(loaded, result.played)),
        pd.DataFrame(metrics.per_node(loaded, result.played)),
        pd.DataFrame(result.prepared.curve),
    )


def solve(scenario: Source, time_limit: float = 60) -> SolveResult:
    loaded = load(scenario)
    solution = optimise(loaded.topology, loaded.requests, time_limit=time_limit)
    keys = "status", "admitted", "admitted_bound", "cost", "cost_bound"
    summary = {"requests": len(loaded.requests)} | {key: getattr(solution, key) for key in keys}
    nodes = export.node_names(loaded.topology, solution.plan)
    return SolveResult(pd.DataFrame([summary]), pd.DataFrame({"request": range(len(nodes)), "node": nodes}))


def compare(
    scenario: Source,
    policies: Sequence[Any] | None = None,
    seeds: int = 1,
    engine: str | None = None,
    out: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    progress: bool = True,
) -> Comparison:
    """The result has the DataFrames `summary`, `means` and `differences`. `out` gets the report."""
    first = load(scenario, settings=settings)
    scenarios = [first, *(load(scenario, first.seed + more, settings) for more in range(1, seeds))]
    choices = [Choice(policy) for policy in policies or comparing.DEFAULT_POLICIES[first.objective]]
    comparison = comparing.compare(
        scenarios, choices, engine, None, (Path(out), False) if out else None, progress
    )
    if out:
        comparison.write()
    return comparison


def gym_env(scenario: Source, engine: str = "builtin", **options: Any) -> "PlacementEnv":
    """A Gymnasium environment. Close it to end its JVM. Options: `reward` and `evaluation`."""
    from policies.envs.single import PlacementEnv

    return PlacementEnv(load(scenario), engine=open_engine(engine), **options)


def pettingzoo_env(scenario: Source, engine: str = "builtin", **options: Any) -> "GatewaysEnv":
    """As `gym_env`, with an agent for each gateway."""
    from policies.envs.multi import GatewaysEnv

    return GatewaysEnv(load(scenario), engine=open_engine(engine), **options)
