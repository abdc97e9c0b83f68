"""Result folders: complete or plainly not, and never written over files that are someone else's."""

import csv
import itertools
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from scenarios.errors import InputError, RunError
from scenarios.files.writing import write_json
from scenarios.loading import load_scenario
from scenarios.model import Scenario
from scenarios.results import numbers, provenance
from scenarios.results.export import write_scenario
from scenarios.results.provenance import Provenance

RESOLVED = "resolved"
_EARLIER = "earlier"
_HEADLINES = ("summary.json", "summary.csv", "report.html")  # a folder with one of these looks complete
_USUAL = (*_HEADLINES, "placements.csv")


def slug(text: str) -> str:
    """Any name as a safe file name."""
    return re.sub(r"[\W_]+", "-", text).strip("-")[:60] or "unnamed"


Objection = Callable[[Path, Provenance], str | None]
"""Given the finished result of the same command in a folder, says how it is another experiment, if it is."""


class ResultFolder:
    """Make this before the work, so that a folder that cannot be used is refused early.

    A result is replaced only by the same experiment, or with `overwrite`. If the same experiment no longer
    gives all of its numbers, as after an upgrade, the earlier result moves to `earlier/`.

    With no `out`, a folder under `results/` is chosen: a new one, or for work that `resumes` the first that
    does not hold another experiment.
    """

    def __init__(
        self,
        out: str | Path | None,
        command: str,
        subject: str,
        objection: Objection,
        overwrite: bool = False,
        resumes: str | None = None,
    ) -> None:
        self._command, self._subject, self._objection, self.overwrite = command, subject, objection, overwrite
        self._fresh, self._accepted = out is None and resumes is None, list[Provenance]()
        self.path = Path(out or Path("results", resumes or slug(f"{command} {subject}".partition(":")[0])))
        self._check_writable()
        if out is not None:
            self._replaceable(_USUAL)
        elif resumes:
            for candidate in _numbered(Path("results", resumes)):
                self.path = candidate
                with suppress(InputError):
                    self._replaceable(_USUAL)
                    break

    @property
    def is_fresh(self) -> bool:
        """Whether a new folder has yet to be made, so that what `path` holds now is not ours."""
        return self._fresh

    @property
    def finished_at(self) -> float:
        """When the result that it holds was written; 0 if it holds none."""
        finished = not self._fresh and any((self.path / name).exists() for name in _HEADLINES)
        return record.stat().st_mtime if finished and (record := self.path / provenance.FILE).exists() else 0

    def claim(self) -> Path:
        """Make the folder this command's, for work that keeps checkpoints there. An earlier result stays."""
        if self._fresh or not (self.path / provenance.FILE).exists():
            with self.writing():
                pass
        return self.path

    @contextmanager
    def writing(self, scenarios: Sequence[Scenario] = ()) -> Iterator[tuple[Path, Provenance]]:
        """A scratch folder and a record to fill in. They move to `path` together, if the block ends well."""
        record = Provenance(
            command=self._command,
            subject=self._subject,
            seeds=[scenario.seed for scenario in scenarios],
            inputs={name: digest for scenario in scenarios for name, digest in scenario.inputs.items()},
            notes=list(dict.fromkeys(note for scenario in scenarios for note in scenario.notes)),
            versions=provenance.installed_versions(),
        )
        existed = not self._fresh and self.path.exists()
        try:
            self._create()
            with tempfile.TemporaryDirectory(prefix=".partial-", dir=self.path) as scratch:
                stage = Path(scratch)
                for scenario in scenarios:
                    path = write_scenario(scenario, stage / RESOLVED)
                    record.scenarios.append(path.relative_to(stage).as_posix())
                yield stage, record
                self._commit(stage, record)
        except OSError as error:
            raise RunError(f"{self.path}: cannot write the results: {error.strerror or error}") from None
        finally:
            if not existed:
                with suppress(OSError):  # it is empty only after a failure
                    self.path.rmdir()

    def _check_writable(self) -> None:
        start = self.path.parent if self._fresh else self.path
        nearest = next(folder for folder in (start, *start.absolute().parents) if os.path.lexists(folder))
        if not nearest.is_dir():
            raise InputError(f"{nearest}: is a file, so {self.path} cannot be a folder for the results")
        try:
            tempfile.TemporaryFile(dir=nearest).close()
        except OSError as error:
            raise InputError(
                f"{self.path}: cannot write the results in {nearest}: {error.strerror}; choose another --out"
            ) from None

    def _create(self) -> None:
        if not self._fresh:
            self.path.mkdir(parents=True, exist_ok=True)
            return
        self.path.parent.mkdir(exist_ok=True)
        self.path, self._fresh = _first_new(_numbered(self.path)), False

    def _commit(self, stage: Path, record: Provenance) -> None:
        written = (path for path in stage.rglob("*") if path.is_file())
        record.files = sorted(path.relative_to(stage).as_posix() for path in written)
        write_json(stage / provenance.FILE, record.model_dump())
        try:
            old = self._replaceable(record.files)
        except InputError as refusal:
            kept = Path(tempfile.mkdtemp(prefix=f"{self._command}-", dir=self.path))
            shutil.copytree(stage, kept, dirs_exist_ok=True)
            raise InputError(f"{refusal}. This time the results are in {kept}") from None
        # All that needs disk space comes before anything is removed.
        if old and not self.overwrite and not self._numbers_stay(stage):
            self._keep_aside(old)
        for name in record.files:
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        for name in sorted(old, key=lambda name: name not in _HEADLINES):
            (self.path / name).unlink(missing_ok=True)
        for name in [provenance.FILE, *sorted(record.files, key=lambda name: name in _HEADLINES)]:
            (stage / name).replace(self.path / name)

    def _numbers_stay(self, stage: Path) -> bool:
        try:
            return numbers.holds_all(numbers.read_numbers(stage), numbers.read_numbers(self.path))
        except (ValueError, TypeError, csv.Error):  # the user has edited them
            return False

    def _keep_aside(self, names: Sequence[str]) -> None:
        (self.path / _EARLIER).mkdir(exist_ok=True)
        kept = _first_new(self.path / _EARLIER / str(number) for number in itertools.count(1))
        tables = [f"{RESOLVED}/{path.name}" for path in self.path.glob(f"{RESOLVED}/*")]  # a sweep lists none
        for name in {provenance.FILE, *names, *tables}:
            if (self.path / name).is_file():
                (kept / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(self.path / name, kept / name)
        print(f"The earlier result had other numbers, and is kept in {kept}", file=sys.stderr)

    def _replaceable(self, names: Sequence[str]) -> list[str]:
        """The earlier result's files. Raises if it, or any other file among `names`, may not be replaced."""
        fix = "choose another --out, or give --overwrite"
        old: list[str] = []
        if (self.path / provenance.FILE).exists():
            earlier = provenance.read_provenance(self.path)
            old = earlier.files
            if not (self.overwrite or earlier in self._accepted):
                held = f"{self.path}: holds the result of {earlier.command} ({earlier.subject})"
                if earlier.command != self._command:
                    raise InputError(f"{held}; {fix}")
                if old and (reason := self._objection(self.path, earlier)):
                    raise InputError(f"{held}, which is another experiment: {reason}; {fix}")
                self._accepted.append(earlier)
        for name in names:
            if not self.overwrite and name not in old and (self.path / name).exists():
                raise InputError(f"{self.path / name}: exists, and is not from this command; {fix}")
        return old


def other_scenario(scenario: Scenario) -> Objection:
    """For a command that depends on nothing but its one scenario."""

    def objection(folder: Path, earlier: Provenance) -> str | None:
        with suppress(InputError):
            if [load_scenario(folder / name).digest for name in earlier.scenarios] == [scenario.digest]:
                return None
        return "it has other tables"

    return objection


def _numbered(path: Path) -> Iterator[Path]:
    yield path
    yield from (path.with_name(f"{path.name}-{number}") for number in itertools.count(2))


def _first_new(paths: Iterator[Path]) -> Path:
    """Make the first of these folders that does not exist."""
    while True:
        with suppress(FileExistsError):
            (path := next(paths)).mkdir()
            return path
