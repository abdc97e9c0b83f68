"""Finished searches in the user's cache: a plan and some figures, under a key that says what was solved."""

import contextlib
import hashlib
import zipfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from scenarios.files.atomic import replacing
from scenarios.files.cache import cache_dir, source_digest
from scenarios.model import Ints


def recall(key: object) -> tuple[Ints, list[float]] | None:
    """None if the file is missing or damaged."""
    try:
        with zipfile.ZipFile(_path(key)) as archive:  # which verifies each member's checksum
            plan, figures = archive.read("plan"), archive.read("figures")
    except Exception:  # damage shows as any of a dozen errors, and the remedy is the same: solve again
        return None
    return np.frombuffer(plan, "<i8").astype(np.int64), np.frombuffer(figures, "<f8").tolist()


def remember(key: object, plan: Ints, figures: Sequence[float]) -> None:
    """A cache that cannot be written only costs time, so that is no error."""
    with (
        contextlib.suppress(OSError),
        replacing(_path(key)) as scratch,
        zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr("plan", plan.astype("<i8").tobytes())
        archive.writestr("figures", np.array(figures, "<f8").tobytes())


def _path(key: object) -> Path:
    code = source_digest("milp"), source_digest("scenarios")  # so that a warm cache agrees with a cold one
    return cache_dir("optimum") / f"{hashlib.sha256(repr((key, code)).encode()).hexdigest()}.zip"
