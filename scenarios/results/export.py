"""A resolved scenario as plain tables, and as files that load back to the very same arrays."""

import hashlib
import json
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from scenarios.files.atomic import replacing
from scenarios.files.writing import write_csv
from scenarios.model import UNPLACED, Ints, Requests, Scenario, Table, Topology, columns
from scenarios.model.network import LINKS, Links
from scenarios.model.tables import NODES, PATHS, QUEUES, REQUESTS, UNLIMITED
from scenarios.sources.schema import VERSION

_REQUESTS = ("requests", "training_requests")
_LATER = {name for name, each in (NODES | REQUESTS).items() if each.since > 1 and not each.internal}


def tables_of(scenario: Scenario) -> dict[str, Callable[[], Table]]:
    """The maker of each table that a scenario has, by its key. A blank stands for no limit."""
    topology = scenario.topology
    makers: dict[str, Callable[[], Table]] = {
        "nodes": partial(_nodes, topology),
        "paths": partial(_paths, topology),
    }
    if topology.links:
        makers["links"] = partial(_links, topology.links)
    if topology.factors is not None:
        makers["slowdown"] = partial(_slowdown, topology)
    return makers | {key: partial(requests_table, topology, getattr(scenario, key)) for key in _REQUESTS}


def requests_table(topology: Topology, requests: Requests) -> Table:
    table = {
        "gateway": _named(topology.gateways, requests.gateway),
        "tier": _named(topology.tiers, requests.tier),
    }
    table |= _numbers(requests, REQUESTS)
    if requests.uses("kind"):
        table["kind"] = _named(topology.kinds, requests.kind)
    if requests.uses("instance_key"):
        table["instance_key"] = requests.instance_key.astype(np.int64)
    return table | dict(requests.extra)


def scenario_file(scenario: Scenario) -> str:
    """The name that `write_scenario` gives it."""
    return f"seed-{scenario.seed}-{_digest(_yaml(scenario))[:8]}.yaml"


def write_scenario(scenario: Scenario, folder: Path) -> Path:
    """Write a scenario and its CSV files into a folder. Scenarios share the files that are equal."""
    folder.mkdir(parents=True, exist_ok=True)
    for file, table in _tables(scenario).values():
        if not (folder / file).exists():
            with replacing(folder / file) as scratch:
                write_csv(scratch, table())
    with replacing(path := folder / scenario_file(scenario)) as scratch:
        scratch.write_text(_yaml(scenario), encoding="utf-8")
    return path


def _tables(scenario: Scenario) -> dict[str, tuple[str, Callable[[], Table]]]:
    """By key, each table's file name and its maker."""
    topology, makers = scenario.topology, tables_of(scenario)
    digests = dict.fromkeys(makers, topology.digest)
    if topology.links or not (topology.route & (topology.bandwidth < UNLIMITED)).any():
        del digests["paths"]
    for key in _REQUESTS:
        requests = getattr(scenario, key)
        labels = topology.gateways, topology.tiers, topology.kinds
        instances = hashlib.sha256(requests.instance_key.tobytes()).digest()
        digests[key] = _digest(labels, requests.digest, instances)
    if scenario.in_sample or not len(scenario.training_requests):
        del digests["training_requests"]
    return {key: (f"{key}-{digest[:12]}.csv", makers[key]) for key, digest in digests.items()}


def _yaml(scenario: Scenario) -> str:
    """JSON values are YAML values, and quote all text."""
    topology, conditions = scenario.topology, scenario.topology.conditions
    gateways = np.flatnonzero(topology.own != UNPLACED)
    # Only version 1 can say that a gateway does not reach the node that has its name.
    version = VERSION if topology.route[gateways, topology.own[gateways]].all() else 1
    document = {
        "version": version,
        "name": scenario.name,
        "seed": scenario.seed,
        "objective": scenario.objective.written,
        "overdue": "drop" if conditions.drops else "finish",
        "start": conditions.start,
        "view": {"delay": conditions.delay, "hide": conditions.hidden},
        "extra": list(dict.fromkeys([*scenario.requests.extra, *topology.extra])),
        "gateways": topology.gateways,
        **{key: _reference(file, table, version) for key, (file, table) in _tables(scenario).items()},
        "policies": scenario.settings,
    }
    return "".join(
        f"{key}: {json.dumps(value, ensure_ascii=False, default=str)}\n" for key, value in document.items()
    )


def _reference(file: str, table: Callable[[], Table], version: int) -> object:
    """Version 1 reads a later column only if it is mapped."""
    later = [name for name in table() if name in _LATER] if version == 1 else []
    return {"csv": file, "columns": {name: name for name in later}} if later else file


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _nodes(topology: Topology) -> Table:
    table = {"name": np.array(topology.names, object), "tier": _named(topology.tiers, topology.tier)}
    queue = {"queue": _named(QUEUES, topology.queue)} if topology.uses("queue") else {}
    return table | _numbers(topology, NODES) | queue | dict(topology.extra)


def _paths(topology: Topology) -> Table:
    """Without a gateway's way to its own machine, where that has no travel."""
    gateway, node = (topology.route & (topology.bandwidth < UNLIMITED)).nonzero()
    labels = {"gateway": _named(topology.gateways, gateway), "node": topology.node_names(node)}
    return labels | {name: getattr(topology, name)[gateway, node] for name in columns.numbers(PATHS)}


def _links(links: Links) -> Table:
    return dict(zip(("from", "to"), np.array(links.ends, object).T, strict=True)) | _numbers(links, LINKS)


def _slowdown(topology: Topology) -> Table:
    """A kind that is never slowed keeps one row, which tells that the table was meant for it."""
    shown = topology.slowdown != 1
    shown[1:, 0] |= ~shown[1:].any(axis=1)
    kind, node = shown.nonzero()
    return {
        "kind": _named(topology.kinds, kind),
        "node": topology.node_names(node),
        "factor": topology.slowdown[shown],
    }


def _named(names: Sequence[str], codes: Ints) -> np.ndarray:
    return np.array(names, object)[codes]


def _numbers(table: columns.Columns, layout: columns.Layout) -> Table:
    names = (name for name in columns.numbers(layout) if layout[name].since == 1 or table.uses(name))
    return {name: np.where((values := getattr(table, name)) >= UNLIMITED, np.nan, values) for name in names}
