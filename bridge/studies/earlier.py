"""The experiment that a result folder holds: to run it again, or to tell whether another may replace it."""

import functools
import hashlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import cast

from pydantic import ValidationError

from bridge.programs.program import Program
from bridge.runs.choice import ORIGINAL, Choice
from bridge.runs.description import Command, Experiment, Point, Subject
from bridge.runs.record import Saved, SavedPoint, SavedPolicy
from bridge.runs.snapshot import File, Snapshot, digest_on_disk
from bridge.studies.migration import defaults_of_version_1, from_version_1
from policies.plugins import installed_at
from policies.registry import full_spec
from scenarios.errors import InputError
from scenarios.loading import Overrides, load_scenario
from scenarios.model import Scenario
from scenarios.results.provenance import FILE, Provenance
from scenarios.sources.checks import NOT_THE_TRACES

_STOCK = "ifogsim-stock"


def read_saved(folder: Path, record: Provenance) -> Saved:
    try:
        return from_version_1(folder, record) if record.version == 1 else Saved.model_validate(record.options)
    except (ValidationError, KeyError) as error:
        raise InputError(f"{folder / FILE}: its options are damaged: {error}") from None


def read_experiment(folder: Path, record: Provenance) -> Experiment:
    """With the folder's own tables, and its own copies of the policies' files and models."""
    saved = read_saved(folder, record)
    choices = {name: _choice(folder, name, policy) for name, policy in saved.policies.items()}
    overrides = defaults_of_version_1(saved) if record.version == 1 else None
    warnings = tuple(note for note in record.notes if note.endswith(NOT_THE_TRACES))
    points = [
        Point(
            functools.partial(load_point, folder, each, overrides, warnings),
            each.policies,
            each.replicate,
            each.sweep,
            each.labels,
        )
        for each in saved.points
    ]
    command = cast(Command, record.command)
    options = saved.engine, saved.timeout, saved.figures, saved.charts
    return Experiment(command, record.subject, choices, points, points[0].load(), *options)


def objection(experiment: Experiment, folder: Path, record: Provenance) -> str | None:
    """How the folder's result is no part of this experiment, which may have more seeds, points or policies.

    A sweep follows its policies as they are edited, and any study may mend a policy that failed.
    """
    try:
        saved = read_saved(folder, record)
        if (saved.engine == _STOCK) != (experiment.engine == _STOCK):  # the other engines run one model
            return f"its engine is {saved.engine}"
        failed = {name for point in saved.points for name in point.failed}
        for name, policy in saved.policies.items():
            if name not in failed and (reason := _other_policy(experiment, folder, name, policy)):
                return reason
        return _missing_cell(experiment, folder, saved)
    except InputError as error:
        return f"it cannot be compared ({error})"


def _other_policy(experiment: Experiment, folder: Path, name: str, was: SavedPolicy) -> str | None:
    if not (choice := experiment.choices.get(name)) or (
        choice.is_named and choice.spec != (was.spec or choice.spec)
    ):
        return f"it has results of {was.spec or name}"
    if choice.model_digest != (was.model and digest_on_disk(str(folder / was.model))):
        return f"{name} had {'another' if was.model else 'no saved'} model"
    for file, saved in was.files.items() if experiment.command != "sweep" else ():
        if not saved.written and ((now := choice.snapshot.take(file)) is None or now.digest != saved.sha256):
            return f"{file} has changed"
    return None


def _missing_cell(experiment: Experiment, folder: Path, saved: Saved) -> str | None:
    def cell(scenario: Scenario, name: str) -> str:
        choice = experiment.choices.get(name)
        return repr((scenario.digest, name, choice and sorted(choice.settings(scenario.settings).items())))

    def ours() -> Iterator[set[str]]:
        for point in experiment.points:
            try:
                scenario = point.load()
            except InputError:
                continue
            yield {cell(scenario, name) for name in point.policies}

    known, more = set[str](), ours()
    for point in saved.points:
        if not (finished := [name for name in point.policies if name not in point.failed]):
            continue
        scenario = load_point(folder, point)
        for name in finished:
            while cell(scenario, name) not in known:
                if (cells := next(more, None)) is None:
                    at = "".join(f", {axis}={label}" for axis, label in point.labels.items())
                    return f"this one lacks {name} on seed {scenario.seed}{at} with those tables and settings"
                known |= cells
    return None


def load_point(
    folder: Path, point: SavedPoint, overrides: Overrides | None = None, warnings: tuple[str, ...] = ()
) -> Subject:
    """With the `warnings` that its tables alone would not give."""
    if point.scenario is None:
        raise InputError(f"{folder}: holds no resolved scenario for {point.labels}")
    if point.scenario.endswith(".json"):
        return Program.read(folder / point.scenario)
    scenario = load_scenario(folder / point.scenario, overrides=overrides)
    return replace(scenario, notes=(*scenario.notes, *warnings))


def _choice(folder: Path, name: str, saved: SavedPolicy) -> Choice:
    if saved.spec is None:
        raise InputError(f"{folder}: {name} was an object in Python, so only your script can run it again")
    snapshot = Snapshot(
        roots=saved.roots,
        package=installed_at(saved.spec if saved.spec == ORIGINAL else full_spec(saved.spec)),
    )
    for file, each in saved.files.items():
        if each.kept:
            content = (folder / each.kept).read_bytes()
            snapshot.files[file] = File(hashlib.sha256(content).hexdigest(), each.origin, content)
            snapshot.needed.add(file)
    return Choice(name, saved.spec, snapshot).with_model(saved.model and folder / saved.model)
