"""Real machines and real places for a generated topology."""

from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

import numpy as np

from scenarios.errors import InputError
from scenarios.files.cells import Cells
from scenarios.model import Floats, Table, limits, stream
from scenarios.model.columns import Column
from scenarios.model.tables import RESOURCES, TIERS
from scenarios.sources import table2
from scenarios.sources.blocks import NodesBlock
from scenarios.sources.reading import Reader
from scenarios.sources.selection import Selection
from scenarios.sources.traces import alibaba, eua, google, sitetree
from scenarios.sources.traces.sampling import KEY, sample, take
from scenarios.sources.traces.scanning import Read, Scan, Tally

_EDGE = TIERS.index("edge")
_EXPECTED = [*eua.COLUMNS, "site_id", *alibaba.NODE_COLUMNS, *google.MACHINE_COLUMNS]
_NAMES = ("site_id", "id", "sn", "machine_id")


@dataclass
class Traced:
    """Nodes, and the network if their file gives one."""

    nodes: Table
    links: Table = field(default_factory=dict)
    gateways: list[str] = field(default_factory=list)


def draw_nodes(block: NodesBlock, reader: Reader) -> Traced:
    """With the summed capacity of machines, or on sites."""
    path, spec = reader.file(str(block.trace)), reader.spec
    nodes = table2.draw_nodes(block, stream(spec.seed, "nodes"))
    group = np.round(table2.CAPACITY_RATIO[nodes["tier"]] * block.machines_per_edge).astype(int)
    tree = sitetree.COLUMNS if spec.paths is None and spec.links is None else sitetree.COLUMNS[:-1]
    found, tally = _sample(path, int(group.sum()), spec.seed, tree)
    traced, generated = Traced(nodes), "capacities, costs, mips and power"
    if "latitude" not in found:
        _require(found, int(group.sum()), path, "machines; lower machines_per_edge or the node counts")
        for resource in found.keys() & RESOURCES:
            nodes[resource] = np.add.reduceat(found[resource], np.cumsum(group) - group)
        uses = {f"machines grouped into {len(group):,} nodes": len(found[KEY])}
        generated = "costs, mips and power"
    elif "machines_per_edge" in block.model_fields_set:
        raise InputError(f"{reader.place('nodes')}: machines_per_edge has no effect: {path} lists sites")
    elif "level" in found:
        traced, uses = _tree(path, block, found, tally, spec.seed)
        generated += f"; and for the tree's links, {sitetree.FIGURES}" if traced.links else ""
    else:
        _require(found, block.edge, path, "sites; lower edge")
        _put_on_sites(nodes, np.flatnonzero(nodes["tier"] == _EDGE), take(found, np.arange(block.edge)))
        uses = {"sites as edge nodes": block.edge}
    reader.positions |= _positions("site", found) if "latitude" in found else {}
    reader.say(f"{block.trace}: {tally.account(uses)} Generated: {generated}.", *tally.notes)
    return traced


def place_gateways(trace: str, nodes: Table, count: int, reader: Reader) -> tuple[list[str], Floats]:
    """Gateways at users' positions: their names, and their km to each edge node."""
    path = reader.file(trace)
    found, tally = _sample(path, count, reader.spec.seed)
    if "latitude" not in found or np.isnan(nodes.get("latitude", np.nan)).all():
        raise InputError(f"{path}: paths need users' positions, and edge nodes put on sites by nodes.trace")
    _require(found, count, path, "users; lower gateways")
    account = tally.account({"users as gateways": count})
    reader.say(f"{trace}: {account} Generated: bandwidth, hops, and other distances.", *tally.notes)
    reader.positions |= _positions("user", found)
    return [f"user-{user}" for user in found["id"]], eua.distances(found, nodes)


def _positions(kind: str, found: Table) -> dict[str, tuple[float, float]]:
    rows = zip(*(found[name].tolist() for name in ("id", *eua.COLUMNS)), strict=True)
    return {f"{kind}-{name}": (latitude, longitude) for name, latitude, longitude in rows}


def _tree(
    path: Path, block: NodesBlock, found: Table, tally: Tally, seed: int
) -> tuple[Traced, dict[str, int]]:
    """Every site is a node, unless the block asks for fewer of its tier."""
    tier, chosen = sitetree.tiers(found["level"]), {}
    order = list(map(_in_order, found["id"]))
    for code, name in enumerate(TIERS):
        rows = np.flatnonzero(tier == code)
        count = getattr(block, name) if name in block.model_fields_set else len(rows)
        if count > len(rows):
            tally.notes.append(f"{path}: {name} is {count:,}, but by their Level it has only {len(rows):,}.")
        chosen[name] = np.array(sorted(rows[:count], key=order.__getitem__), np.int64)
    counts = {name: len(rows) for name, rows in chosen.items()}
    if not any(counts.values()):
        raise InputError(f"{path}: it has no site of the tiers that are asked for")
    limits.check(sum(counts.values()), limits.NODES, "nodes", str(path))
    traced = Traced(table2.draw_nodes(block.model_copy(update=counts), stream(seed, "nodes")))
    sites = take(found, np.concatenate(list(chosen.values())))
    _put_on_sites(traced.nodes, np.arange(len(sites["id"])), sites)
    if "parent" in found:
        entries = sorted(found["id"][chosen["edge"] if counts["edge"] else tier == _EDGE], key=_in_order)
        if len((links := sitetree.links(path, found, [*sites["id"], *entries]))["from"]):
            traced.links, traced.gateways = links, [f"site-{site}" for site in entries]
    return traced, {f"sites as {name} nodes": count for name, count in counts.items() if count}


def _in_order(site: str) -> tuple[int, str]:
    return len(site), site


def _put_on_sites(nodes: Table, rows: np.ndarray, sites: Table) -> None:
    """Only edge nodes keep a position: the other tiers' distances are Table II's."""
    nodes["name"][rows] = "site-" + sites["id"]
    for name in eua.COLUMNS:
        nodes[name] = np.full(len(nodes["name"]), np.nan)
        nodes[name][rows] = np.where(nodes["tier"][rows] == _EDGE, sites[name], np.nan)


def _require(found: Table, count: int, path: Path, what: str) -> None:
    if len(found[KEY]) < count:
        raise InputError(f"{path}: needs {count:,}, but has only {len(found[KEY]):,} usable {what}")


def _sample(path: Path, size: int, seed: int, tree: Collection[str] = ()) -> tuple[Table, Tally]:
    """A file with levels is read whole, if the columns of a `tree` are wanted."""
    scan = Scan(path)
    batches = scan.batches(_EXPECTED, lambda cells: _recognise(cells, tree))
    first = [batch for batch in [next(batches, None)] if batch]
    found = sample(chain(first, batches), limits.LINKS if first and "level" in first[0].table else size, seed)
    if not len(found[KEY]):
        raise InputError(f"{path}: {scan.tally.account({})}")
    return found, scan.tally


def _recognise(cells: Cells, tree: Collection[str]) -> tuple[Selection, Read]:
    names: Collection[str]
    read: Read
    if cells.columns.keys() >= set(eua.COLUMNS):
        has_levels = bool(tree) and "level" in cells.columns
        names = [*eua.COLUMNS, "site_id", *(tree if has_levels else ())]
        read = sitetree.sites if has_levels else eua.positions
    elif alibaba.are_nodes(cells):
        names, read = alibaba.NODE_COLUMNS, alibaba.machines
    elif "machine_id" in cells.columns:
        names, read = google.MACHINE_COLUMNS, google.machines
    else:
        raise InputError(
            f"{cells.source}: expected Google machine events, Alibaba nodes, or latitude and longitude. Its "
            f"columns are {', '.join(map(cells.title, list(cells.columns)[:40]))}. "
            "For a list of your own, write csv: in place of trace:"
        )
    return Selection({name: Column("", text=name in _NAMES) for name in names}, supplied=names), read
