"""iFogSim's file of sites, in which each has a `Level` and a `Parent`: a cloud, proxies and gateways."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from scenarios.errors import InputError
from scenarios.files.cells import Cells
from scenarios.model import Ints, Table
from scenarios.model.tables import TIERS
from scenarios.sources.traces import eua
from scenarios.sources.traces.scanning import Batch

COLUMNS = ("id", "level", "parent")
FIGURES = "100 ms to the cloud, 4 ms below it, and 10 Gb/s"
_TO_CLOUD, _BELOW, _BANDWIDTH = 0.1, 0.004, 10.0  # the file has none; these are iFogSim's examples'
_ROOT = ("", "-1", "\u22121")


def sites(cells: Cells, rows: Sequence[int]) -> Batch:
    batch = eua.positions(cells, rows)
    batch.table["level"] = level = cells.numbers("level")
    cells.refuse(level != np.floor(level), "level", "is not a whole number")
    if "parent" in cells.columns:
        batch.table["parent"] = np.array(eua.site_ids(cells, "parent", blank=True), object)
    return batch


def tiers(level: Ints) -> Ints:
    """The deepest level is the edge, level 0 the cloud, and any between them medium."""
    cloud, medium, edge = range(len(TIERS))
    return np.where(level == level.max(), edge, np.where(level == 0, cloud, medium))


def links(path: Path, found: Table, used: Iterable[str]) -> Table:
    """From each site that is `used` up to its root. A site on the way that is no node is a switch."""
    parent, level = (dict(zip(found["id"], found[name], strict=True)) for name in ("parent", "level"))
    above: dict[str, str] = {}
    for site in used:
        while site not in above and (upper := parent[site]) not in _ROOT:
            if upper not in level:
                raise InputError(
                    f"{path}: the Parent of site {site} is {upper}, which no usable row has as ID"
                )
            if level[upper] >= level[site]:
                raise InputError(f"{path}: the Parent of site {site} is {upper}, whose Level is not lower")
            above[site], site = upper, upper
    return {
        "from": np.array([f"site-{site}" for site in above], object),
        "to": np.array([f"site-{upper}" for upper in above.values()], object),
        "latency": np.array([_BELOW if level[upper] else _TO_CLOUD for upper in above.values()]),
        "bandwidth": np.full(len(above), _BANDWIDTH),
    }
