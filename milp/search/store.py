"""Finished brackets in the user's cache, one file for each group, set of requests and effort."""

import contextlib
import hashlib
import zipfile
from pathlib import Path

import numpy as np

from milp.bounds.bracket import Bracket
from milp.search.narrowing import Effort
from scenarios.files.atomic import replacing
from scenarios.files.cache import cache_dir, source_digest


def recall(bracket: Bracket, effort: Effort) -> bool:
    """Fill in a new bracket from the cache. A missing or damaged file leaves it as it was."""
    try:
        with zipfile.ZipFile(_path(bracket, effort)) as archive:  # which verifies each member's checksum
            members = [archive.read(name) for name in ("plan", "bounds", "worth")]
    except Exception:  # damage shows as any of a dozen errors, and the remedy is the same: solve again
        return False
    bracket.offer(np.frombuffer(members[0], "<i8").astype(np.int64))
    admitted_bound, bracket.cost_bound = np.frombuffer(members[1], "<f8").tolist()
    bracket.admitted_bound = int(admitted_bound)
    bracket.worth[:] = np.frombuffer(members[2], "<f8").reshape(bracket.worth.shape)
    return True


def remember(bracket: Bracket, effort: Effort) -> None:
    """Save a bracket. A cache that cannot be written only costs time, so that is no error."""
    with (
        contextlib.suppress(OSError),
        replacing(_path(bracket, effort)) as scratch,
        zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr("plan", bracket.best.plan.astype("<i8").tobytes())
        archive.writestr("bounds", np.array([bracket.admitted_bound, bracket.cost_bound], "<f8").tobytes())
        archive.writestr("worth", bracket.worth.astype("<f8").tobytes())


def _path(bracket: Bracket, effort: Effort) -> Path:
    key = (
        bracket.group.topology.digest,
        bracket.group.topology.resources,
        bracket.group.requests.digest,
        bracket.all_fit,
        effort,
        bracket.group.large and bracket.group.most_cells,
    )
    costs = bracket.group.costs and bracket.group.costs.digest
    code = source_digest("milp"), source_digest("scenarios")  # so that a warm cache agrees with a cold one
    return cache_dir("optimum") / f"{hashlib.sha256(repr((key, costs, code)).encode()).hexdigest()}.zip"
