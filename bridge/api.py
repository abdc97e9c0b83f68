"""fogbridge from Python. The commands call these same functions.

A scenario is a file, a bundled name, a dictionary or what `load` gave. A policy is a name, a function, a
class, an object, or what `train` gave. `settings` has dotted keys, such as `{"requests.count": 500}`.
`run`, `compare` and `sweep` also take an iFogSim program: a `.java` file, or the name of a compiled class.
Nothing is written unless `out` is given: a folder, or True for one under `results/`.
"""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from bridge.programs.program import Program
from bridge.report.base import Result
from bridge.report.results import Comparison, SolveResult, SweepResult
from bridge.report.runs import ProgramRun, RunResult
from bridge.runs.description import Experiment
from bridge.runs.engines import choose_engine, open_engine
from bridge.runs.prepared import Prepared
from bridge.studies import design, earlier
from bridge.studies.design import Policies, Source
from bridge.studies.plan import adjusted, plan_of, read_plan
from bridge.studies.running import Out, Where, conduct
from bridge.studies.training import Training
from policies.interface import Task
from scenarios.errors import InputError, RunError, describe
from scenarios.loading import Overrides, ScenarioSource, with_seed
from scenarios.model import Scenario
from scenarios.results import export, numbers
from scenarios.results.folder import slug
from scenarios.results.provenance import read_provenance

if TYPE_CHECKING:
    import pandas as pd

    from policies.envs.multi import GatewaysEnv
    from policies.envs.single import PlacementEnv

R = TypeVar("R", bound=Result)


class Incomplete(RunError):
    """Something failed after some runs had finished. They are in `result`, and in `out` if that could be."""

    def __init__(self, message: str, result: Result) -> None:
        super().__init__(message)
        self.result = result


@dataclass(frozen=True)
class Rerun:
    folder: Path  # the new result
    result: Result | None  # None for a training or a solution
    differences: list[str]  # the numbers that differ
    changes: list[str]  # the versions that do


def load(scenario: Source, seed: int | None = None, settings: Overrides | None = None) -> Scenario:
    if not isinstance(scenario, Scenario):
        return ScenarioSource.of(scenario).load(with_seed(settings, seed))
    if seed is not None or settings:
        raise InputError(design.LOADED)
    return scenario


def tables(scenario: Source) -> dict[str, "pd.DataFrame"]:
    """`nodes`, `paths`, `requests` and `training_requests`; and `links` and `slowdown` if it has them."""
    import pandas as pd

    return {key: pd.DataFrame(table()) for key, table in export.tables_of(load(scenario)).items()}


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
    return _train(replace(experiment, choices=choices), bool(resume), Where(out, overwrite, progress))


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
    experiment = _on(replace(experiment, gateway=gateway), engine, timeout)
    return _conduct(RunResult, experiment, Where(out, overwrite, progress))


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
    return _conduct(Comparison, _on(experiment, engine, timeout, figures), where)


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
    return _conduct(SweepResult, _on(experiment, engine, timeout, figures), where)


def solve(
    scenario: Source, time_limit: float = 60, *, seed: int | None = None, settings: Overrides | None = None
) -> SolveResult:
    import pandas as pd

    from milp.command.solving import summarise
    from milp.optimum import optimise

    loaded = load(scenario, seed, settings)
    solution = optimise(loaded.topology, loaded.requests, time_limit=time_limit)
    nodes = loaded.topology.node_names(solution.plan)
    placements = pd.DataFrame({"request": range(len(nodes)), "node": nodes})
    return SolveResult(pd.DataFrame([summarise(loaded, solution)]), placements)


def rerun(
    folder: str | Path, out: str | Path | None = None, overwrite: bool = False, progress: bool = True
) -> Rerun:
    """Run a result folder's experiment again from what the folder holds, and compare the numbers."""
    record = read_provenance(folder := Path(folder))
    if record.command not in ("run", "compare", "sweep", "train", "solve"):
        raise InputError(f"{folder}: the result of {record.command} cannot be run again from its folder")
    if not record.files:
        raise InputError(
            f"{folder}: holds no finished result; give its {record.command} command again to go on"
        )
    if out and Path(out).resolve() == folder.resolve():
        raise InputError(f"{out}: is the folder to check against; choose another --out")
    fresh = (
        Path("results", f"rerun-{slug(folder.resolve().name)}-{number}") for number in itertools.count(1)
    )
    out, result = Path(out or next(path for path in fresh if not path.exists())), None
    if record.command == "solve":
        from milp.command.solving import solve_again

        solve_again(folder, record, out, overwrite)
    elif (experiment := earlier.read_experiment(folder, record)).command == "train":
        _train(experiment, True, Where(out, overwrite, progress))
    else:
        kind = {"run": RunResult, "compare": Comparison, "sweep": SweepResult}[experiment.command]
        experiment = _on(experiment, experiment.engine, experiment.timeout, experiment.figures)
        result = _conduct(kind, experiment, Where(out, overwrite, progress))  # type: ignore[type-abstract]
    # A version 1 folder did not judge `in_sample` from a model's history.
    ignored = {"engine", "in_sample"} if record.version == 1 else {"engine"}
    now = read_provenance(out).versions
    return Rerun(
        out,
        result,
        numbers.differences(numbers.read_numbers(folder), numbers.read_numbers(out), ignored),
        [
            f"{name} was {was}, is {now.get(name)}"
            for name, was in record.versions.items()
            if now.get(name) != was
        ],
    )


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

    _check_figures(figures)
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


def _on(
    experiment: Experiment, engine: str | None, timeout: float | None, figures: str = "svg"
) -> Experiment:
    if timeout is not None and not 0 < timeout < math.inf:
        raise InputError(f"timeout: expected a number of seconds above 0, not {timeout}")
    _check_figures(figures)
    if isinstance(experiment.first, Program):
        if engine == "builtin" or experiment.gateway:
            raise InputError(f"{experiment.first.name}: a program is its own engine, and fogbridge starts it")
        return replace(experiment, engine="ifogsim-stock", timeout=timeout, figures=figures)
    engine = (engine or "ifogsim") if experiment.gateway else choose_engine(engine)
    return replace(experiment, engine=engine, timeout=timeout, figures=figures)


def _check_figures(figures: str) -> None:
    if figures not in ("svg", "pdf"):
        raise InputError(f"figures: expected svg or pdf, not {figures}")


def _conduct(kind: type[R], experiment: Experiment, where: Where) -> R:
    if kind is RunResult and isinstance(experiment.first, Program):
        kind = cast(type[R], ProgramRun)
    result = kind(study := conduct(experiment, where))
    failures = [entry.error for entry in study.failed if entry.error]
    if not result.rows and all(isinstance(error, InputError) for error in failures):
        raise failures[0]
    try:
        if study.folder:
            result.write()
    except (RunError, OSError) as error:
        raise Incomplete(str(error), result) from None
    if not failures:
        return result
    if experiment.size == 1 and not result.rows:
        raise failures[0]
    listed = f"; see {result.folder / 'failed.csv'}" if result.folder else ""
    first = describe(failures[0]).splitlines()[-1].removeprefix("error: ")
    incomplete = Incomplete(
        f"{len(failures):,} of {experiment.size:,} cells failed{listed}. First: {first}", result
    )
    raise incomplete from failures[0]


def _train(experiment: Experiment, resume: bool, where: Where) -> Prepared:
    training = Training(experiment, resume)
    if where.out:
        training.keep_in(where.folder, where.overwrite)
    prepared = training.run(where.progress)
    if where.out:
        from bridge.report.figures.learning import curve_svg

        prepared.model = training.write(prepared, partial(curve_svg, experiment.first.objective))
    return prepared
