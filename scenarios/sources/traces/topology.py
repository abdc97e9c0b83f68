"""Real machines and real places for a generated topology."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from scenarios.errors import InputError
from scenarios.model import Floats, Table
from scenarios.model.tables import RESOURCES, TIERS
from scenarios.sources.table2 import CAPACITY_RATIO
from scenarios.sources.traces import alibaba, eua, google
from scenarios.sources.traces.records import read_records
from scenarios.sources.traces.sampling import Batch, Sample, sample

_EDGE = TIERS.index("edge")


def apply_to_nodes(path: Path, nodes: Table, machines_per_edge: int, seed: int) -> str:
    """Give the nodes the summed capacity of machines, or the edge nodes sites. Returns what was done."""
    group = np.round(CAPACITY_RATIO[nodes["tier"]] * machines_per_edge).astype(int)
    found = sample(_batches(path), int(group.sum()), seed)
    if not len(found):
        raise InputError(f"{path}: {found.account({})}")
    if "latitude" not in found.table:
        _require(found, int(group.sum()), path, "machines; lower machines_per_edge or the node counts")
        for resource in found.table.keys() & RESOURCES:
            nodes[resource] = np.add.reduceat(found.table[resource], np.cumsum(group) - group)
        account = found.account({f"machines grouped into {len(group):,} nodes": len(found)})
        return f"{account} Generated: costs, mips and power."
    edge = nodes["tier"] == _EDGE
    count = int(edge.sum())
    _require(found, count, path, "sites; lower edge")
    nodes["name"][edge] = "site-" + found.table["id"][:count]
    for name in eua.COLUMNS:
        nodes[name] = np.full(len(edge), np.nan)
        nodes[name][edge] = found.table[name][:count]
    return f"{found.account({'sites as edge nodes': count})} Generated: capacities, costs, mips and power."


def place_gateways(path: Path, nodes: Table, count: int, seed: int) -> tuple[list[str], Floats, str]:
    """Gateways at users' positions: their names, their km to each node that has a site, and what was done."""
    found = sample(_batches(path), count, seed)
    if "latitude" not in found.table or np.isnan(nodes.get("latitude", np.nan)).all():
        raise InputError(f"{path}: paths need users' positions, and edge nodes put on sites by nodes.trace")
    _require(found, count, path, "users; lower gateways")
    account = (
        f"{found.account({'users as gateways': count})} Generated: bandwidth, hops, and other distances."
    )
    return [f"user-{user}" for user in found.table["id"]], eua.distances(found.table, nodes), account


def _require(found: Sample, count: int, path: Path, what: str) -> None:
    if len(found) < count:
        raise InputError(f"{path}: needs {count:,}, but has only {len(found):,} usable {what}")


def _batches(path: Path) -> Iterator[Batch]:
    expected = [*eua.COLUMNS, *alibaba.NODE_COLUMNS, *google.MACHINE_COLUMNS, *google.SIZE_COLUMNS, "site_id"]
    rows = 0
    for cells in read_records(path, expected):
        if cells.columns.keys() >= set(eua.COLUMNS):
            yield eua.positions(cells, rows)
        elif cells.columns.keys() >= set(alibaba.NODE_COLUMNS):
            yield alibaba.machines(cells)
        elif cells.columns.keys() >= set(google.MACHINE_COLUMNS):
            yield google.machines(cells)
        else:
            raise InputError(
                f"{path}: expected Google machine events, Alibaba nodes, or latitude and longitude"
            )
        rows += len(cells)
