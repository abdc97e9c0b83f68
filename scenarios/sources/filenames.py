"""The places in a scenario, or in settings for one, that name a file."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

_TABLES = ("nodes", "paths", "links", "slowdown", "requests", "training_requests")
_FILE_KEYS = {
    *_TABLES,
    *(f"{table}.{key}" for table in _TABLES for key in ("csv", "graph", "matrix", "trace", "python")),
}


def located(folder: Path, name: str) -> Path:
    return folder / Path(name.replace("\\", "/")).expanduser()


def with_files(settings: Mapping[str, Any], change: Callable[[str], str], within: str = "") -> dict[str, Any]:
    """A scenario's data, or values by dotted key, with each file's name changed."""
    changed = dict(settings)
    for key, value in settings.items():
        if isinstance(value, str | os.PathLike) and f"{within}{key}" in _FILE_KEYS:
            changed[key] = change(os.fspath(value))
        elif isinstance(value, Mapping) and not within and key in _TABLES:
            changed[key] = with_files(value, change, f"{key}.")
    return changed


def names_files(settings: Mapping[str, Any]) -> bool:
    found: dict[str, str] = {}
    with_files(settings, lambda name: found.setdefault(name, name))
    return bool(found)
