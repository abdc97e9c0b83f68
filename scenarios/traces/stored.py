"""Samples kept in the user's cache, so that a large trace is read once for any number of commands."""

import hashlib
import json
import zipfile
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from scenarios.atomic import replacing
from scenarios.cache import cache_dir, source_digest
from scenarios.traces.sampling import Sample


def stored(recipe: object, draw: Callable[[], Sample]) -> Sample:
    """What `draw` gives. `recipe` holds all that it depends on, besides our own code."""
    key = hashlib.sha256(repr((recipe, source_digest("scenarios"))).encode())
    path = cache_dir("samples") / f"{key.hexdigest()}.npz"
    with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile), np.load(path) as saved:
        table = dict(saved)
        rows, unusable = json.loads(table.pop("counts").item())
        keys = table.pop("keys")
        return Sample(table, keys, rows, Counter(unusable))
    found = draw()
    with suppress(OSError), replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, keys=found.keys, counts=json.dumps([found.rows, found.unusable]), **found.table)  # type: ignore[arg-type]
    return found
