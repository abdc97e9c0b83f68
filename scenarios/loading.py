"""Loading a scenario: a file, a bundled name or a dictionary, with settings changed on the way."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from scenarios.errors import InputError, suggest
from scenarios.files.validation import validated
from scenarios.files.yamlfile import Document, read_yaml
from scenarios.model import Scenario
from scenarios.model.history import History
from scenarios.sources import implied
from scenarios.sources.filenames import located, names_files, with_files
from scenarios.sources.resolve import Resolver
from scenarios.sources.schema import VERSION, ScenarioFile

BUNDLED = Path(__file__).parent / "bundled"
Overrides = Mapping[str, Any]
"""Values by dotted key, such as `{"requests.count": 500}`. None removes a key.

A file that they name is relative to the working folder.
"""

_POLICY_KEY = re.compile(r"policies\.(.*:\w+|.*\.py)((?:\.[^:]*)?)")


def bundled_names() -> list[str]:
    return sorted(path.stem for path in BUNDLED.glob("*.yaml"))


def find_scenario(source: str | Path) -> Path:
    """The file itself if there is one, or else the bundled scenario of that name."""
    if Path(source).is_file():
        return Path(source)
    if str(source) in bundled_names():
        return BUNDLED / f"{source}.yaml"
    hint = suggest(str(source), bundled_names())
    raise InputError(f"{source}: no such scenario file, and no bundled scenario of that name; {hint}")


@dataclass(frozen=True)
class ScenarioSource:
    """A scenario's text, read once, to draw from with any seed and settings."""

    document: Document
    folder: Path  # which its files are relative to
    name: str

    @classmethod
    def of(cls, source: str | Path | Mapping[str, Any]) -> Self:
        """From a file, a bundled name, or what a file would hold."""
        if isinstance(source, Mapping):
            return cls(Document("scenario", dict(source)), Path(), "scenario")
        path = find_scenario(source)
        return cls(read_yaml(path), path.parent, path.stem)

    def check(self, overrides: Overrides) -> ScenarioFile:
        """Check the keys and values, without reading or drawing the tables."""
        document = self.document
        check_version(document, "scenario", VERSION)
        data = with_files(document.data, self._from_working_folder if names_files(overrides) else str)
        for key, value in with_files(overrides, str).items():
            data = _changed(data, split_key(key), value, f"{document.source}: cannot set {key}")
        return validated(ScenarioFile, implied.from_matrix(data), document.place)

    def load(self, overrides: Overrides, trained_on: History | None = None) -> Scenario:
        folder = Path() if names_files(overrides) else self.folder
        spec = implied.from_graph(self.check(overrides), folder)
        return Resolver(spec, self.document, folder, trained_on).scenario(self.name)

    def _from_working_folder(self, name: str) -> str:
        return located(self.folder, name).as_posix()


def load_scenario(
    source: str | Path, seed: int | None = None, overrides: Overrides | None = None
) -> Scenario:
    """Read and resolve a scenario file."""
    return ScenarioSource.of(source).load(with_seed(overrides, seed))


def from_document(data: Mapping[str, Any], overrides: Overrides | None = None) -> Scenario:
    """Resolve what a scenario file would hold. Files are relative to the working directory."""
    return ScenarioSource.of(data).load(overrides or {})


def with_seed(overrides: Overrides | None, seed: int | None) -> dict[str, Any]:
    return {**(overrides or {}), **({} if seed is None else {"seed": seed})}


def check_version(document: Document, what: str, newest: int) -> None:
    """Refuse a file that is no mapping, or of a later format, before its keys are judged."""
    if not isinstance(document.data, dict):
        raise InputError(f"{document.source}: not a {what} file: expected keys and values at the top level")
    if isinstance(version := document.data.get("version"), int) and version > newest:
        place = document.place(["version"])
        raise InputError(
            f"{place}: {what} format version {version} is newer than {newest}; upgrade fogbridge"
        )


def split_key(key: str) -> list[str]:
    """A dotted key's parts. A policy's name may hold dots itself, as in `policies.mine.py:Greedy.weight`."""
    if found := _POLICY_KEY.fullmatch(key):
        return ["policies", found[1], *found[2].split(".")[1:]]
    return key.split(".")


def _changed(data: Any, keys: list[str], value: Any, failure: str) -> Any:
    if not keys:
        return value
    if isinstance(data, list) and keys[0].isdecimal():
        if (index := int(keys[0])) >= len(data):
            raise InputError(f"{failure}: the list has {len(data):,} entries, counted from 0")
        return [*data[:index], _changed(data[index], keys[1:], value, failure), *data[index + 1 :]]
    if not isinstance(data, dict | None):
        raise InputError(f"{failure}: '{keys[0]}' would be inside {str(data)[:40]!r}, which is not a block")
    if value is None and len(keys) == 1:
        return {key: each for key, each in (data or {}).items() if key != keys[0]}
    return {**(data or {}), keys[0]: _changed((data or {}).get(keys[0]), keys[1:], value, failure)}
