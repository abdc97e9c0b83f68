"""Samples kept in the user's cache, so that a large trace is read once for any number of commands."""

import hashlib
import json
import zipfile
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from scenarios.files.atomic import replacing
from scenarios.files.cache import cache_dir, cache_path, source_digest
from scenarios.sources.traces.sampling import Sample

_UNREADABLE = (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile)


def stored(recipe: object, draw: Callable[[], Sample]) -> Sample:
    """What `draw` gives. `recipe` holds all that it depends on, besides our own code."""
    key = hashlib.sha256(repr((recipe, source_digest("scenarios"))).encode())
    name = f"{key.hexdigest()}.npz"
    with suppress(*_UNREADABLE), np.load(cache_path("samples", name)) as saved:
        table = dict(saved)
        rows, unusable = json.loads(table.pop("counts").item())
        keys = table.pop("keys")
        return Sample(table, keys, rows, Counter(unusable))
    found = draw()
    with suppress(OSError), replacing(cache_dir("samples") / name) as scratch, scratch.open("wb") as file:
        np.savez(file, keys=found.keys, counts=json.dumps([found.rows, found.unusable]), **found.table)  # type: ignore[arg-type]
    return found
