"""A resolved scenario as plain tables, and as files that load back to the very same arrays."""

import hashlib
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from scenarios.files.atomic import replacing
from scenarios.files.writing import write_csv
from scenarios.model import Requests, Scenario, Table, Topology, columns
from scenarios.model.tables import NODES, PATHS, REQUESTS
from scenarios.sources.schema import VERSION


def nodes_table(topology: Topology) -> Table:
    labels = {
        "name": np.array(topology.names, object),
        "tier": np.array(topology.tiers, object)[topology.tier],
    }
    return labels | _numbers(topology, NODES)


def paths_table(topology: Topology) -> Table:
    gateway, node = topology.route.nonzero()
    labels = {"gateway": np.array(topology.gateways, object)[gateway], "node": topology.node_names(node)}
    return labels | {name: matrix[gateway, node] for name, matrix in _numbers(topology, PATHS).items()}


def requests_table(topology: Topology, requests: Requests) -> Table:
    """`duration` is NaN where there is none."""
    gateway = np.array(topology.gateways, object)[requests.gateway]
    table = {"gateway": gateway, "tier": np.array(topology.tiers, object)[requests.tier]}
    table |= _numbers(requests, REQUESTS)
    if requests.instance_key.any():
        table["instance_key"] = requests.instance_key.astype(np.int64)
    return table | {"duration": np.where(np.isinf(requests.duration), np.nan, requests.duration)}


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
    topology = scenario.topology
    tables: dict[str, tuple[str, Callable[[], Table]]] = {
        "nodes": (topology.digest, partial(nodes_table, topology)),
        "paths": (topology.digest, partial(paths_table, topology)),
    }
    for key in ["requests"] + ["training_requests"] * (not scenario.in_sample):
        if len(requests := getattr(scenario, key)):
            tables[key] = _requests_digest(topology, requests), partial(requests_table, topology, requests)
    return {key: (f"{key}-{digest[:12]}.csv", table) for key, (digest, table) in tables.items()}


def _yaml(scenario: Scenario) -> str:
    """JSON values are YAML values, and quote all text."""
    document = {
        "version": VERSION,
        "name": scenario.name,
        "seed": scenario.seed,
        "objective": str(scenario.objective),
        **{key: file for key, (file, _) in _tables(scenario).items()},
        "policies": scenario.settings,
    }
    return "".join(
        f"{key}: {json.dumps(value, ensure_ascii=False, default=str)}\n" for key, value in document.items()
    )


def _requests_digest(topology: Topology, requests: Requests) -> str:
    return _digest(
        topology.gateways, requests.digest, hashlib.sha256(requests.instance_key.tobytes()).digest()
    )


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _numbers(table: Topology | Requests, layout: columns.Layout) -> Table:
    return {name: getattr(table, name) for name in columns.numbers(layout)}
