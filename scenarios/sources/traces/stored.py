"""Samples kept in the user's cache, so that a large trace is read once for any number of commands."""

import hashlib
import json
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict

import numpy as np

from scenarios.files.atomic import replacing
from scenarios.files.cache import cache_dir, cache_path, source_digest
from scenarios.model import Table
from scenarios.sources.traces.scanning import Tally

_UNREADABLE = (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile)


def stored(recipe: object, draw: Callable[[], tuple[Table, Tally]]) -> tuple[Table, Tally]:
    """What `draw` gives. `recipe` holds all that it depends on, besides our own code."""
    key = hashlib.sha256(repr((recipe, source_digest("scenarios"))).encode())
    name = f"{key.hexdigest()}.npz"
    with suppress(*_UNREADABLE), np.load(cache_path("samples", name)) as saved:
        names, counts = json.loads(saved["about"].item())
        return {each: saved[f"arr_{number}"] for number, each in enumerate(names)}, Tally(**counts)
    table, tally = draw()
    with suppress(OSError), replacing(cache_dir("samples") / name) as scratch, scratch.open("wb") as file:
        np.savez(file, *map(_plain, table.values()), about=json.dumps([list(table), asdict(tally)]))
    return table, tally


def _plain(column: np.ndarray) -> np.ndarray:
    """An extra column with its text as characters, since objects could be loaded only by running code."""
    if not column.dtype.names:
        return column
    text = column["text"].astype(str).dtype
    types = [(name, text if name == "text" else column.dtype[name]) for name in column.dtype.names]
    return column.astype(types)
