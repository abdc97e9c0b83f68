"""From tables, as they were read or drawn, to a topology and its requests."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from scenarios.errors import InputError
from scenarios.model import Bools, Floats, Objective, Requests, Table, Topology, limits
from scenarios.model.conditions import Conditions
from scenarios.model.network import Links, Routes
from scenarios.model.tables import ANY, DEVICE, NODES, REQUESTS, RESOURCES, TIERS, UNLIMITED
from scenarios.sources import network
from scenarios.sources.extra import take_extra
from scenarios.sources.labels import Labels, Tiers
from scenarios.sources.reading import Reader
from scenarios.sources.written import with_defaults

_IDLE_POWER, _BUSY_POWER = 80.0, 110.0
_KEYS_OF_VERSION_2 = {"overdue", "view", "extra", "gateways", "links", "slowdown"}


@dataclass
class Draft:
    """The columns that were given. Names are numbered as they were first met."""

    nodes: Table = field(default_factory=dict)
    paths: Table = field(default_factory=dict)  # rows, or generated matrices
    links: Links | None = None
    slowdown: Table = field(default_factory=dict)
    requests: dict[str, Table] = field(default_factory=dict)  # by key; without training requests if in-sample
    gateways: Labels = field(default_factory=Labels)
    tiers: Tiers = field(default_factory=Tiers)
    kinds: Labels = field(default_factory=lambda: Labels([""]))

    @property
    def devices(self) -> Bools:
        """The nodes that serve only their own gateway."""
        return np.array(self.tiers.names)[self.nodes["tier"]] == DEVICE

    @property
    def any_tier(self) -> int:
        """The tier of a request that names none."""
        tiers = np.unique(self.nodes["tier"])
        return int(tiers[0]) if len(tiers) == 1 else self.tiers(ANY)


def assemble(draft: Draft, reader: Reader) -> tuple[Topology, list[Requests]]:
    spec, nodes, tables = reader.spec, dict(draft.nodes), [dict(each) for each in draft.requests.values()]
    names, gateways, tiers = tuple(nodes.pop("name")), _gateways(draft), draft.tiers.settled
    limits.check(len(gateways), limits.GATEWAYS, "gateways", reader.place("requests"))
    limits.check(len(gateways) * len(names), limits.PATHS, "gateways x nodes", reader.place("requests"))
    kinds, factors = _kinds(draft, reader)
    codes = {
        "gateway": draft.gateways.codes_in(gateways),
        "tier": draft.tiers.codes_in(tiers),
        "kind": draft.kinds.codes_in(kinds),
    }
    requests = [_requests(table, codes, spec.extra) for table in tables]
    extra = take_extra(nodes, spec.extra)
    _check_extra(reader, extra, requests)
    start = 0.0 if reader.is_rebased else spec.start
    if start is not None and start > (first := requests[0].arrival.min()):
        raise InputError(f"{reader.place('start')}: {start:g} is after the first arrival, at {first:g}")
    drops, hidden = spec.overdue == "drop", tuple(set(spec.view.hide))
    conditions = Conditions(Objective(spec.objective), drops, start, spec.view.delay, hidden)
    columns: dict[str, Any] = _node_columns(nodes, requests) | _network(draft, reader, gateways, names)
    uses_gpu = columns["gpu"].any() or any(each.gpu.any() for each in requests)
    return Topology(
        names,
        gateways,
        **columns,
        tiers=tiers,
        resources=RESOURCES if uses_gpu else RESOURCES[:2],
        kinds=kinds,
        factors=factors,
        links=draft.links,
        extra=extra,
        conditions=conditions,
    ), requests


def _gateways(draft: Draft) -> tuple[str, ...]:
    """Behind links they follow the links' order, unless they were listed."""
    if draft.gateways.closed or not draft.links:
        return draft.gateways.names
    places = draft.links.places
    return tuple(sorted(draft.gateways.names, key=lambda name: (places.get(name, len(places)), name)))


def _kinds(draft: Draft, reader: Reader) -> tuple[tuple[str, ...], Floats | None]:
    """The kinds in use, and their factors on each node."""
    rows, asked = draft.slowdown, {0}
    for table in draft.requests.values():
        asked.update(np.unique(table.get("kind", [0])).tolist())
    if rows and asked.isdisjoint(rows["kind"].tolist()):
        example = draft.kinds.names[rows["kind"][0]]
        raise InputError(f"{reader.place('slowdown')}: no request has any of its kinds, such as '{example}'")
    slowed = rows["kind"][rows["factor"] != 1].tolist() if rows else []
    kinds = tuple(sorted(draft.kinds.names[code] for code in asked.union(slowed)))
    if not slowed:
        return kinds, None
    shape = len(kinds), len(draft.nodes["name"])
    limits.check(shape[0] * shape[1], limits.FACTORS, "kinds x nodes", reader.place("slowdown"))
    factors, kind = np.ones(shape), draft.kinds.codes_in(kinds)[rows["kind"]]
    factors[kind[kind >= 0], rows["node"][kind >= 0]] = rows["factor"][kind >= 0]
    return kinds, factors


def _requests(table: Table, codes: Table, extra: list[str]) -> Requests:
    own = take_extra(table, extra)
    table |= {name: code[table[name]] for name, code in codes.items() if name in table}
    return Requests(**with_defaults(table, REQUESTS), extra=own)


def _check_extra(reader: Reader, of_nodes: Table, requests: list[Requests]) -> None:
    for name in reader.spec.extra:
        if name not in of_nodes and name not in requests[0].extra:
            raise InputError(
                f"{reader.place('extra')}: neither the nodes nor the requests have a column '{name}'"
            )
        if len(requests[-1]) and name in requests[0].extra and name not in requests[-1].extra:
            raise InputError(f"{reader.place('training_requests')}: the column '{name}' is missing")


def _node_columns(given: Table, requests: list[Requests]) -> Table:
    nodes = {name: values for name, values in with_defaults(given, NODES).items() if name in NODES}
    blank = np.full(len(nodes["tier"]), np.nan)
    idle, busy = nodes.get("idle_power", blank), nodes.get("busy_power", blank)
    nodes["idle_power"] = idle = np.where(np.isnan(idle), np.fmin(_IDLE_POWER, busy), idle)
    nodes["busy_power"] = np.where(np.isnan(busy), np.maximum(_BUSY_POWER, idle), busy)
    if "memory" not in given and not any(each.memory.any() for each in requests):
        nodes["memory"] = np.ones(len(blank))  # any amount will do, and saved models know this one
    return nodes | {name: np.minimum(nodes[name], UNLIMITED) for name in RESOURCES}


def _network(
    draft: Draft, reader: Reader, gateways: tuple[str, ...], names: tuple[str, ...]
) -> dict[str, Any]:
    shape = len(gateways), len(names)
    own = np.zeros(shape, bool)
    node = Labels(gateways).codes_in(names)
    own[np.flatnonzero(node >= 0), node[node >= 0]] = True
    allowed, routes = own | ~draft.devices, None
    if draft.links:
        network.check_linked(draft.links, gateways, names, reader.place("links"))
        routes = Routes.of(draft.links, gateways, names, allowed)
        paths = network.matrices(shape, {}) | routes.paths(draft.links)
    else:
        paths = draft.paths if "route" in draft.paths else network.matrices(shape, draft.paths)
    network.confine(paths, allowed)
    if not _is_version_1(draft, reader):
        network.remove_travel(paths, own & ~paths["route"] if draft.paths else own)
    return {**paths, "routes": routes}


def _is_version_1(draft: Draft, reader: Reader) -> bool:
    """In version 1, a node with a gateway's name is as far from it as any other."""
    if draft.links and reader.spec.links is None:  # a tree of sites, whose gateways are nodes
        return False
    if (version := reader.spec.version) is not None:
        return version == 1
    tables = [(draft.nodes, NODES), *((table, REQUESTS) for table in draft.requests.values())]
    spec, fields = reader.spec, type(reader.spec).model_fields
    later_keys = any(getattr(spec, key) != fields[key].default for key in _KEYS_OF_VERSION_2)
    columns = (layout[name] for table, layout in tables for name in table if name in layout)
    later_columns = any(column.since > 1 and not column.internal for column in columns)
    all_have_cpu = all("cpu" in table for table, _ in tables)
    return draft.tiers.names == TIERS and all_have_cpu and not (later_keys or later_columns)
