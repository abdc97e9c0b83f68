"""An experiment as `provenance.json` keeps it, with copies of its policies' files and models."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic import BaseModel

from bridge.runs.choice import Choice
from bridge.runs.description import Chart, Experiment
from bridge.runs.files import write_files
from bridge.runs.snapshot import File
from policies.learning import modelfile
from scenarios.model import Scenario
from scenarios.results.folder import ResultFolder, slug
from scenarios.results.provenance import Inside

_SYSTEM = ("/etc", "/usr", "/var", "/opt", "/run", "~/Library", "~/AppData")


class SavedFile(BaseModel):
    sha256: str
    origin: str = ""  # see `File`
    kept: Inside | None = None  # its copy in the result folder
    written: bool = False  # by the policy, after it was read


class SavedPolicy(BaseModel):
    spec: str | None  # None for an object from Python
    files: dict[str, SavedFile] = {}  # by their path from the working folder
    roots: list[str] = []
    model: Inside | None = None


class SavedPoint(BaseModel):
    scenario: Inside | None  # None if it could not be drawn
    policies: list[str]
    failed: list[str] = []
    replicate: int = 0
    sweep: str = ""
    labels: dict[str, Any] = {}


class Saved(BaseModel):
    """The `options` of the record."""

    engine: str | None = None
    timeout: float | None = None
    figures: str = "svg"
    policies: dict[str, SavedPolicy]
    points: list[SavedPoint]
    charts: dict[str, Chart] = {}


@contextmanager
def recording(
    folder: ResultFolder,
    experiment: Experiment,
    scenarios: Sequence[Scenario],
    points: Sequence[SavedPoint],
    inputs: Mapping[str, str],
    ifogsim: str | None = None,
    notes: Iterable[str] = (),
) -> Iterator[Path]:
    """As `ResultFolder.writing`, with all that is needed to run the experiment again."""
    with folder.writing(scenarios) as (stage, record):
        policies = {name: keep(choice, stage, record.inputs) for name, choice in experiment.choices.items()}
        record.inputs |= inputs
        record.notes = list(dict.fromkeys([*record.notes, *notes]))
        record.versions |= {"ifogsim": ifogsim} if ifogsim else {}
        record.options = Saved(
            engine=experiment.engine if ifogsim or not experiment.gateway else "builtin",  # a dry run's clock
            timeout=experiment.timeout,
            figures=experiment.figures,
            policies=policies,
            points=list(points),
            charts=dict(experiment.charts),
        ).model_dump()
        yield stage


def keep(choice: Choice, stage: Path, inputs: dict[str, str]) -> SavedPolicy:
    """Copy a policy's files and model into a result folder, and add their digests to `inputs`."""
    snapshot, home = choice.snapshot, folder_name(choice.name)
    saved = SavedPolicy(spec=choice.spec if choice.is_named else None, roots=snapshot.roots)
    if choice.model and _keep_model(choice, stage / "models" / home):
        saved.model = f"models/{home}/{Path(choice.model).name}"
        inputs[choice.model] = snapshot.files[choice.model].digest
    used = {name: file for name, file in snapshot.used().items() if name != choice.model}
    paths = {name: os.path.abspath(snapshot.folder / name) for name in used}
    copied = [name for name in used if _may_copy(name, used[name], paths[name])]
    top = os.path.commonpath([os.path.dirname(paths[name]) for name in copied]) if copied else ""
    for name, file in used.items():
        kept = f"source/{home}/{Path(paths[name]).relative_to(top).as_posix()}" if name in copied else None
        write_files({kept: file.content or b""} if kept else {}, stage)
        saved.files[name] = SavedFile(
            sha256=file.digest, origin=file.origin, kept=kept, written=name in snapshot.written
        )
    if used:
        inputs[choice.name] = hashlib.sha256(
            "".join(file.digest for file in used.values()).encode()
        ).hexdigest()
    return saved


def folder_name(name: str) -> str:
    """A file name of its own for each policy name, whatever the letter case."""
    plain = slug(name).lower()
    return plain if plain == name else f"{plain}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"


def _keep_model(choice: Choice, folder: Path) -> bool:
    model, files = Path(str(choice.model)), choice.snapshot.files
    if files[model.as_posix()].content is None and not model.is_file():
        return False
    for path in (model, modelfile.history_file(model)):
        if file := files.get(path.as_posix()):
            write_files({path.name: path.read_bytes() if file.content is None else file.content}, folder)
    return True


def _may_copy(name: str, file: File, path: str) -> bool:
    """People share result folders, so hidden and system files, which may hold keys, get only a digest."""
    parts = PurePosixPath(name).parts
    hidden = any(part.startswith(".") and part != ".." for part in parts)
    systems = parts[0] == ".." and any(Path(path).is_relative_to(Path(each).expanduser()) for each in _SYSTEM)
    return file.content is not None and (name.endswith(".py") or not (hidden or systems))
