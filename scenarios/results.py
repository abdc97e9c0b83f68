"""Result folders: complete or plainly not, and never written over files that are someone else's."""

import itertools
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from scenarios import provenance
from scenarios.errors import InputError, RunError
from scenarios.export import write_scenario
from scenarios.files.writing import write_csv, write_json
from scenarios.model import Scenario
from scenarios.provenance import Provenance

__all__ = ["RESOLVED", "ResultFolder", "slug", "write_csv", "write_json"]

RESOLVED = "resolved"
_HEADLINES = ("summary.json", "summary.csv", "report.html")  # a folder with one of these looks complete
_USUAL = (*_HEADLINES, "placements.csv")


def slug(text: str) -> str:
    """Any name as a safe file name."""
    return re.sub(r"[\W_]+", "-", text).strip("-")[:60] or "unnamed"


class ResultFolder:
    """Make this before the work, so that a folder that cannot be used is refused early.

    `subject` says what the command is about, such as the scenario, seed and policy. A result is replaced only
    by one of the same command and subject, or with `overwrite`. With no `out`, a new folder is chosen.
    """

    def __init__(self, out: Path | None, command: str, subject: str, overwrite: bool = False) -> None:
        self._command, self._subject, self._overwrite, self._fresh = command, subject, overwrite, out is None
        self.path = (
            Path("results", slug(f"{command} {subject}".partition(":")[0])) if out is None else Path(out)
        )
        nearest = next(folder for folder in (self.path, *self.path.absolute().parents) if folder.exists())
        if not self._fresh and not nearest.is_dir():
            raise InputError(f"{nearest}: is a file, so {self.path} cannot be a folder for the results")
        if not self._fresh:
            self._replaceable(_USUAL)

    def claim(self) -> None:
        """Make the folder this command's, for work that keeps checkpoints there. An earlier result stays."""
        if not (self.path / provenance.FILE).exists():
            with self.writing():
                pass

    @contextmanager
    def writing(
        self,
        scenarios: Sequence[Scenario] = (),
        options: Mapping[str, Any] | None = None,
        versions: Mapping[str, str | None] | None = None,
        inputs: Mapping[str, str] | None = None,
    ) -> Iterator[Path]:
        """A scratch folder to write into. Its files move to `path` together, if the block ends well.

        `options` are the command's arguments that `fogbridge rerun` must give it again, by their `dest`.
        `inputs` are further digests; the block may add to them.
        """
        record = Provenance(
            command=self._command,
            subject=self._subject,
            options=dict(options or {}),
            seeds=[scenario.seed for scenario in scenarios],
            notes=list(dict.fromkeys(note for scenario in scenarios for note in scenario.notes)),
            versions=provenance.installed_versions() | dict(versions or {}),
        )
        existed = not self._fresh and self.path.exists()
        try:
            self._create()
            with tempfile.TemporaryDirectory(prefix=".partial-", dir=self.path) as scratch:
                stage = Path(scratch)
                for scenario in scenarios:
                    path = write_scenario(scenario, stage / RESOLVED)
                    record.scenarios.append(path.relative_to(stage).as_posix())
                yield stage
                record.inputs = {name: sha for each in scenarios for name, sha in each.inputs.items()}
                record.inputs |= inputs or {}
                self._commit(stage, record)
        except OSError as error:
            raise RunError(f"{self.path}: cannot write the results: {error.strerror or error}") from None
        finally:
            if not existed:
                with suppress(OSError):  # it is empty only after a failure
                    self.path.rmdir()

    def _create(self) -> None:
        if not self._fresh:
            self.path.mkdir(parents=True, exist_ok=True)
            return
        self.path.parent.mkdir(exist_ok=True)
        for suffix in itertools.chain([""], (f"-{number}" for number in itertools.count(2))):
            with suppress(FileExistsError):
                (path := self.path.with_name(self.path.name + suffix)).mkdir()
                self.path, self._fresh = path, False
                return

    def _commit(self, stage: Path, record: Provenance) -> None:
        record.files = sorted(
            path.relative_to(stage).as_posix() for path in stage.rglob("*") if path.is_file()
        )
        write_json(stage / provenance.FILE, record.model_dump())
        try:
            old = self._replaceable(record.files)
        except InputError as refusal:
            kept = Path(tempfile.mkdtemp(prefix=f"{self._command}-", dir=self.path))
            shutil.copytree(stage, kept, dirs_exist_ok=True)
            raise InputError(f"{refusal}. This time the results are in {kept}") from None
        for name in record.files:  # all that needs disk space comes before anything is removed
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        for name in sorted(old, key=lambda name: name not in _HEADLINES):
            (self.path / name).unlink(missing_ok=True)
        for name in [provenance.FILE, *sorted(record.files, key=lambda name: name in _HEADLINES)]:
            (stage / name).replace(self.path / name)

    def _replaceable(self, names: Sequence[str]) -> list[str]:
        """The earlier result's files. Raises if it, or any other file among `names`, may not be replaced."""
        fix = "choose another --out, or give --overwrite"
        old: list[str] = []
        if (self.path / provenance.FILE).exists():
            earlier = provenance.read_provenance(self.path)
            old = earlier.files
            if not self._overwrite and (earlier.command, earlier.subject) != (self._command, self._subject):
                raise InputError(
                    f"{self.path}: holds the result of {earlier.command} ({earlier.subject}); {fix}"
                )
        for name in names:
            if not self._overwrite and name not in old and (self.path / name).exists():
                raise InputError(f"{self.path / name}: exists, and is not from this command; {fix}")
        return old
