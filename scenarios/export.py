"""A resolved scenario as plain tables, and as files that load back to the very same arrays."""

import hashlib
import json
from pathlib import Path

import numpy as np

from scenarios import columns
from scenarios.atomic import replacing
from scenarios.files.writing import write_csv
from scenarios.model import TIERS, UNPLACED, Ints, Requests, Scenario, Topology
from scenarios.schema import VERSION
from scenarios.tables import Table


def node_names(topology: Topology, plan: Ints) -> np.ndarray:
    """Each request's node by name, or None."""
    return np.where(plan == UNPLACED, None, np.array(topology.names, object)[plan])  # type: ignore[call-overload]


def nodes_table(topology: Topology) -> Table:
    labels = {"name": np.array(topology.names, object), "tier": np.array(TIERS, object)[topology.tier]}
    return labels | _numbers(topology, columns.NODES)


def paths_table(topology: Topology) -> Table:
    gateway, node = topology.route.nonzero()
    labels = {"gateway": np.array(topology.gateways, object)[gateway], "node": node_names(topology, node)}
    return labels | {
        name: matrix[gateway, node] for name, matrix in _numbers(topology, columns.PATHS).items()
    }


def requests_table(topology: Topology, requests: Requests) -> Table:
    """`duration` is NaN where there is none."""
    gateway = np.array(topology.gateways, object)[requests.gateway]
    table = {"gateway": gateway, "tier": np.array(TIERS, object)[requests.tier]}
    table |= _numbers(requests, columns.REQUESTS)
    return table | {"duration": np.where(np.isinf(requests.duration), np.nan, requests.duration)}


def write_scenario(scenario: Scenario, folder: Path) -> Path:
    """Write a scenario and its CSV files into a folder. Scenarios share the files that are equal."""
    topology, training = scenario.topology, scenario.training_requests
    tables = {
        "nodes": (topology.digest, lambda: nodes_table(topology)),
        "paths": (topology.digest, lambda: paths_table(topology)),
        "requests": (
            _digest(topology.gateways, scenario.requests.digest),
            lambda: requests_table(topology, scenario.requests),
        ),
    }
    if not scenario.in_sample and len(training):
        tables["training_requests"] = (
            _digest(topology.gateways, training.digest),
            lambda: requests_table(topology, training),
        )
    folder.mkdir(parents=True, exist_ok=True)
    document: dict[str, object] = {
        "version": VERSION,
        "name": scenario.name,
        "seed": scenario.seed,
        "objective": scenario.objective,
    }
    for name, (digest, table) in tables.items():
        document[name] = file = f"{name}-{digest[:12]}.csv"
        if not (folder / file).exists():
            with replacing(folder / file) as scratch:
                write_csv(scratch, table())
    document["policies"] = scenario.settings
    # JSON values are YAML values, and quote all text.
    text = "".join(
        f"{key}: {json.dumps(value, ensure_ascii=False, default=str)}\n" for key, value in document.items()
    )
    path = folder / f"seed-{scenario.seed}-{_digest(text)[:8]}.yaml"
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
    return path


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _numbers(table: Topology | Requests, layout: columns.Layout) -> Table:
    return {name: getattr(table, name) for name, column in layout.items() if not column.text}
