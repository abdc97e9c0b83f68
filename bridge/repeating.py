"""Running a result folder's experiment again, to check its numbers."""

import itertools
from dataclasses import dataclass
from pathlib import Path

from bridge.execution import result_of, trained, with_options
from bridge.report.base import Result
from bridge.report.results import Comparison, SweepResult
from bridge.report.runs import RunResult
from bridge.studies import earlier
from bridge.studies.running import Where
from scenarios.errors import InputError
from scenarios.results import numbers
from scenarios.results.folder import slug
from scenarios.results.provenance import read_provenance


@dataclass(frozen=True)
class Rerun:
    folder: Path  # the new result
    result: Result | None  # None for a training or a solution
    differences: list[str]  # the numbers that differ
    changes: list[str]  # the versions that do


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
        trained(experiment, True, Where(out, overwrite, progress))
    else:
        kind = {"run": RunResult, "compare": Comparison, "sweep": SweepResult}[experiment.command]
        experiment = with_options(experiment, experiment.engine, experiment.timeout, experiment.figures)
        result = result_of(kind, experiment, Where(out, overwrite, progress))  # type: ignore[type-abstract]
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
