"""Loading a scenario: a file, a bundled name or a dictionary, with settings changed on the way."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from scenarios.errors import InputError, suggest
from scenarios.files.yamlfile import Document, read_yaml
from scenarios.model import Scenario
from scenarios.resolve import Resolver
from scenarios.schema import VERSION, ScenarioFile
from scenarios.validation import validated

BUNDLED = Path(__file__).parent / "bundled"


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


def load_scenario(
    source: str | Path, seed: int | None = None, overrides: Mapping[str, Any] | None = None
) -> Scenario:
    """Read and resolve a scenario. `overrides` has dotted keys, such as `{"requests.count": 500}`.

    None removes a key.
    """
    path = find_scenario(source)
    changes = {**(overrides or {}), **({} if seed is None else {"seed": seed})}
    return _resolve(read_yaml(path), changes, path.parent, path.stem)


def from_document(data: Mapping[str, Any], overrides: Mapping[str, Any] | None = None) -> Scenario:
    """Resolve what a scenario file would hold. Files are relative to the working directory."""
    return _resolve(Document("scenario", dict(data)), overrides or {}, Path(), "scenario")


def check_version(document: Document, what: str, newest: int) -> None:
    """Refuse a file that is no mapping, or of a later format, before its keys are judged."""
    if not isinstance(document.data, dict):
        raise InputError(f"{document.source}: not a {what} file: expected keys and values at the top level")
    if isinstance(version := document.data.get("version"), int) and version > newest:
        place = document.place(["version"])
        raise InputError(
            f"{place}: {what} format version {version} is newer than {newest}; upgrade fogbridge"
        )


def check_scenario(source: str | Path, overrides: Mapping[str, Any]) -> ScenarioFile:
    """Check the keys and values of a scenario file, without reading or drawing its tables."""
    return _validate(read_yaml(find_scenario(source)), overrides)


def _resolve(document: Document, overrides: Mapping[str, Any], folder: Path, name: str) -> Scenario:
    return Resolver(_validate(document, overrides), document, folder).scenario(name)


def _validate(document: Document, overrides: Mapping[str, Any]) -> ScenarioFile:
    check_version(document, "scenario", VERSION)
    for key, value in overrides.items():
        document.data = _changed(document.data, _split(key), value, f"{document.source}: cannot set {key}")
    return validated(ScenarioFile, document.data, document.place)


def _split(key: str) -> list[str]:
    """A dotted key's parts. A policy's name may hold dots itself, as in `policies.mine.py:Greedy.weight`."""
    first, _, rest = key.partition(".")
    if first == "policies" and ":" in rest:
        module, _, rest = rest.rpartition(":")
        name, *settings = rest.split(".")
        return [first, f"{module}:{name}", *settings]
    return key.split(".")


def _changed(data: Any, keys: list[str], value: Any, failure: str) -> Any:
    if not keys:
        return value
    if not isinstance(data, dict | None):
        raise InputError(f"{failure}: '{keys[0]}' would be inside {str(data)[:40]!r}, which is not a block")
    if value is None and len(keys) == 1:
        return {key: each for key, each in (data or {}).items() if key != keys[0]}
    return {**(data or {}), keys[0]: _changed((data or {}).get(keys[0]), keys[1:], value, failure)}
