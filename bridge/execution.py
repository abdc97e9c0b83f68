"""From an experiment to its result: running it, writing its folder, and raising what failed."""

import math
from dataclasses import replace
from functools import partial
from typing import TypeVar, cast

from bridge.programs.program import Program
from bridge.report.base import Result
from bridge.report.runs import ProgramRun, RunResult
from bridge.runs.description import Experiment
from bridge.runs.engines import choose_engine
from bridge.runs.prepared import Prepared
from bridge.studies.running import Where, conduct
from bridge.studies.training import Training
from scenarios.errors import InputError, RunError, describe

R = TypeVar("R", bound=Result)


class Incomplete(RunError):
    """Something failed after some runs had finished. They are in `result`, and in `out` if that could be."""

    def __init__(self, message: str, result: Result) -> None:
        super().__init__(message)
        self.result = result


def with_options(
    experiment: Experiment, engine: str | None, timeout: float | None, figures: str = "svg"
) -> Experiment:
    """With its engine chosen, once the options are known to be usable."""
    if timeout is not None and not 0 < timeout < math.inf:
        raise InputError(f"timeout: expected a number of seconds above 0, not {timeout}")
    check_figures(figures)
    if isinstance(experiment.first, Program):
        if engine == "builtin" or experiment.gateway:
            raise InputError(f"{experiment.first.name}: a program is its own engine, and fogbridge starts it")
        return replace(experiment, engine="ifogsim-stock", timeout=timeout, figures=figures)
    engine = (engine or "ifogsim") if experiment.gateway else choose_engine(engine)
    return replace(experiment, engine=engine, timeout=timeout, figures=figures)


def check_figures(figures: str) -> None:
    if figures not in ("svg", "pdf"):
        raise InputError(f"figures: expected svg or pdf, not {figures}")


def result_of(kind: type[R], experiment: Experiment, where: Where) -> R:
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


def trained(experiment: Experiment, resume: bool, where: Where) -> Prepared:
    training = Training(experiment, resume)
    if where.out:
        training.keep_in(where.folder, where.overwrite)
    prepared = training.run(where.progress)
    if where.out:
        from bridge.report.figures.learning import curve_svg

        prepared.model = training.write(prepared, partial(curve_svg, experiment.first.objective))
    return prepared
