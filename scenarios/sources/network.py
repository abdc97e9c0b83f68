"""From `paths` or `links` to the gateways x nodes matrices of a topology."""

from collections.abc import Sequence

import numpy as np

from scenarios.errors import InputError, suggest
from scenarios.model import Bools, Table
from scenarios.model.network import LINKS, Links
from scenarios.model.tables import PATHS, UNLIMITED
from scenarios.sources.written import with_defaults

_DEFAULTS = {name: float(column.default) for name, column in PATHS.items() if column.default is not None}
_NO_TRAVEL = {
    "route": True,
    "latency": 0,
    "bandwidth": UNLIMITED,
    "distance": 0,
    "hops": 0,
    "network_cost": 0,
}


def matrices(shape: tuple[int, int], rows: Table) -> Table:
    """Rows of paths as matrices. With no rows, every gateway reaches every node."""
    paths: Table = {"route": np.full(shape, not rows)}
    paths |= {name: np.full(shape, default) for name, default in _DEFAULTS.items()}
    for name in paths.keys() & {"route", *rows} if rows else ():
        paths[name][rows["gateway"], rows["node"]] = rows.get(name, True)
    return paths


def confine(paths: Table, allowed: Bools) -> None:
    """Keep only the `allowed` routes. Where there is none, the other columns get their defaults."""
    paths["route"] &= allowed
    for name, default in _DEFAULTS.items():
        paths[name][~paths["route"]] = default


def remove_travel(paths: Table, pairs: Bools) -> None:
    for name, value in _NO_TRAVEL.items():
        paths[name][pairs] = value


def links_of(rows: Table, source: str) -> Links:
    ends, seen = tuple(zip(rows["from"].tolist(), rows["to"].tolist(), strict=True)), set()
    for one, other in ends:
        if one == other:
            raise InputError(f"{source}: a link joins '{one}' to itself")
        if (pair := frozenset((one, other))) in seen:
            raise InputError(
                f"{source}: '{one}' and '{other}' are joined twice; one link carries both directions"
            )
        seen.add(pair)
    figures = {name: values for name, values in with_defaults(rows, LINKS).items() if not LINKS[name].text}
    return Links(ends, **figures)


def check_linked(links: Links, gateways: Sequence[str], nodes: Sequence[str], source: str) -> None:
    for gateway in sorted(set(gateways).difference(links.places, nodes)):
        raise InputError(f"{source}: the gateway '{gateway}' is on no link; {suggest(gateway, links.places)}")
