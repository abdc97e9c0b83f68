"""The EUA data set, or any other list of latitudes and longitudes: base stations and users."""

from collections.abc import Sequence

import numpy as np

from scenarios.files.cells import Cells
from scenarios.model import Floats, Table
from scenarios.sources.traces.scanning import Batch

COLUMNS = ("latitude", "longitude")
EARTH_RADIUS_KM = 6371.0088


def positions(cells: Cells, rows: Sequence[int]) -> Batch:
    cells.learn_decimals(COLUMNS)
    table: Table = {}
    for name, limit in zip(COLUMNS, (90, 180), strict=True):
        table[name] = cells.numbers(name, signed=True)
        cells.refuse(np.abs(table[name]) > limit, name, f"is beyond {limit} degrees")
    named = [name for name in ("site_id", "id") if name in cells.columns]
    ids = site_ids(cells, named[0]) if named else [str(row + 1) for row in rows]
    table["id"] = np.array(ids, object)
    return Batch(ids, table, {"with no position": np.isnan(table["latitude"] + table["longitude"])})


def site_ids(cells: Cells, column: str, blank: bool = False) -> list[str]:
    return [site.removesuffix(".0") for site in cells.labels(column, blank=blank)]


def distances(users: Table, sites: Table) -> Floats:
    """users x sites: great-circle km, by the haversine formula."""
    user_lat, user_lon = (np.radians(users[name])[:, None] for name in COLUMNS)
    site_lat, site_lon = (np.radians(sites[name]) for name in COLUMNS)
    across = np.cos(user_lat) * np.cos(site_lat) * np.sin((user_lon - site_lon) / 2) ** 2
    chord = np.sqrt(np.minimum(np.sin((user_lat - site_lat) / 2) ** 2 + across, 1))
    return 2 * EARTH_RADIUS_KM * np.arcsin(chord)
