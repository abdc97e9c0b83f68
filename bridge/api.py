"""fogbridge from Python. The commands call these same functions.

A scenario is a file, a bundled name, a dictionary or what `load` gave. A policy is a name, a function, a
class, an object, or what `train` gave. `settings` has dotted keys, such as `{"requests.count": 500}`.
`run`, `compare` and `sweep` also take an iFogSim program: a `.java` file, or the name of a compiled class.
Nothing is written unless `out` is given: a folder, or True for one under `results/`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bridge.execution import Incomplete as Incomplete
from bridge.execution import check_figures, result_of, trained, with_options
from bridge.repeating import rerun as rerun
from bridge.report.results import Comparison, SolveResult, SweepResult
from bridge.report.runs import RunResult
from bridge.runs.engines import open_engine
from bridge.runs.frames import frame
from bridge.runs.prepared import Prepared
from bridge.studies import design
from bridge.studies.design import Policies, Source
from bridge.studies.plan import adjusted, plan_of, read_plan
from bridge.studies.running import Out, Where
from policies.interface import Task
from scenarios.errors import InputError
from scenarios.loading import Overrides, ScenarioSource, with_seed
from scenarios.model import Scenario
from scenarios.results import export

if TYPE_CHECKING:
    import pandas as pd

    from policies.envs.multi import GatewaysEnv
    from policies.envs.single import PlacementEnv


def load(scenario: Source, seed: int | None = None, settings: Overrides | None = None) -> Scenario:
    if not isinstance(scenario, Scenario):
        return ScenarioSource.of(scenario).load(with_seed(settings, seed))
    if seed is not None or settings:
        raise InputError(design.LOADED)
    return scenario


def tables(scenario: Source) -> dict[str, "pd.DataFrame"]:
    """`nodes`, `paths`, `requests` and `training_requests`; and `links` and `slowdown` if it has them."""
    return {key: frame(table()) for key, table in export.tables_of(load(scenario)).items()}


def train(
    scenario: Source,
    policy: Any,
    model: str | Path | None = None,
    progress: bool = True,
    *,
    seed: int | None = None,
    settings: Overrides | None = None,
    resume: str | Path | None = None,
    out: Out = None,
    overwrite: bool = False,
) -> Prepared:
    """Train a policy, or load its `model`, once for any number of runs. `resume` is a model to go on from."""
    if model and (resume or out):
        raise InputError("a model is only loaded; to train it further, give it as resume")
    experiment = design.on_seeds("train", scenario, [policy], 1, with_seed(settings, seed))
    choices = {name: choice.with_model(model or resume) for name, choice in experiment.choices.items()}
    return trained(replace(experiment, choices=choices), bool(resume), Where(out, overwrite, progress))


def run(
    scenario: Source,
    policy: Any,
    engine: str | None = None,
    out: Out = None,
    progress: bool = True,
    *,
    seed: int | None = None,
    settings: Overrides | None = None,
    model: str | Path | None = None,
    timeout: float | None = None,
    overwrite: bool = False,
    gateway: bool = False,
) -> RunResult:
    """It runs in this process unless it has a `timeout`. With `gateway`, it waits for `gradle run`."""
    experiment = design.on_seeds("run", scenario, [policy], 1, with_seed(settings, seed), model)
    experiment = with_options(replace(experiment, gateway=gateway), engine, timeout)
    return result_of(RunResult, experiment, Where(out, overwrite, progress))


def compare(
    scenario: Source,
    policies: Policies | None = None,
    seeds: int = 1,
    engine: str | None = None,
    out: Out = None,
    settings: Overrides | None = None,
    progress: bool = True,
    *,
    seed: int | None = None,
    models: Mapping[str, str | Path] | None = None,
    timeout: float | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    figures: str = "svg",
    overwrite: bool = False,
) -> Comparison:
    """The result has the DataFrames `summary`, `means` and `differences`. `out` gets the report."""
    experiment = design.on_seeds("compare", scenario, policies, seeds, with_seed(settings, seed), models)
    where = Where(out, overwrite, progress, jobs, scheduler)
    return result_of(Comparison, with_options(experiment, engine, timeout, figures), where)


def sweep(
    scenario: Source,
    vary: Mapping[str, Any] | None = None,
    policies: Policies | None = None,
    seeds: int | None = None,
    engine: str | None = None,
    out: Out = None,
    settings: Overrides | None = None,
    progress: bool = True,
    *,
    seed: int | None = None,
    plot: Sequence[str] | None = None,
    quick: bool = False,
    timeout: float | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    figures: str = "svg",
    overwrite: bool = False,
) -> SweepResult:
    """`vary` has the values for each key. Without it, `scenario` is a sweep file.

    The result has the DataFrames `summary` and `means`.
    """
    plan = plan_of(vary) if vary else read_plan(Path(str(scenario)))
    plan = adjusted(plan, quick, seeds, plot)
    experiment = design.on_grid(plan, scenario if vary else None, policies, with_seed(settings, seed))
    where = Where(out, overwrite, progress, jobs, scheduler)
    return result_of(SweepResult, with_options(experiment, engine, timeout, figures), where)


def solve(
    scenario: Source, time_limit: float = 60, *, seed: int | None = None, settings: Overrides | None = None
) -> SolveResult:
    from milp.command.solving import summarise
    from milp.optimum import optimise

    loaded = load(scenario, seed, settings)
    solution = optimise(loaded.topology, loaded.requests, time_limit=time_limit)
    nodes = loaded.topology.node_names(solution.plan)
    placements = frame({"request": range(len(nodes)), "node": nodes})
    return SolveResult(frame([summarise(loaded, solution)]), placements)


def report(
    folder: str | Path,
    out: str | Path | None = None,
    *,
    policies: Sequence[str] | Mapping[str, str] | None = None,
    figures: str = "svg",
    width: str | None = None,
    overwrite: bool = False,
) -> Path:
    """Draw the report of a comparison's or a sweep's folder again, and return the new folder. Nothing is run.

    `policies` chooses, orders and labels them. `width` is "one" or "two" of a journal's columns.
    """
    from bridge.report.saved import redraw

    check_figures(figures)
    if width not in (None, "one", "two"):
        raise InputError(f"width: expected one or two, not {width}")
    return redraw(Path(folder), policies, figures, width, out, overwrite)


def gym_env(scenario: Source | Task, engine: str = "builtin", **options: Any) -> "PlacementEnv":
    """A Gymnasium environment of a scenario, or of the task that `train` is given. Close it to end its JVM.

    docs/environments.md has the options.
    """
    from policies.envs.single import PlacementEnv

    source = scenario if isinstance(scenario, Task) else load(scenario)
    return PlacementEnv(source, engine=open_engine(engine), **options)


def pettingzoo_env(scenario: Source | Task, engine: str = "builtin", **options: Any) -> "GatewaysEnv":
    """As `gym_env`, with an agent for each gateway."""
    from policies.envs.multi import GatewaysEnv

    source = scenario if isinstance(scenario, Task) else load(scenario)
    return GatewaysEnv(source, engine=open_engine(engine), **options)
