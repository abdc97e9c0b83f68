"""A resolved scenario as plain tables, and as files that load back to the very same arrays."""

import json
from pathlib import Path

import numpy as np

from scenarios import columns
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
    """Write `scenario.yaml` and its CSV files into a folder."""
    topology = scenario.topology
    tables = {
        "nodes": nodes_table(topology),
        "paths": paths_table(topology),
        "requests": requests_table(topology, scenario.requests),
    }
    if not scenario.in_sample and len(scenario.training_requests):
        tables["training_requests"] = requests_table(topology, scenario.training_requests)
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        write_csv(folder / f"{name}.csv", table)
    document = {
        "version": VERSION,
        "name": scenario.name,
        "seed": scenario.seed,
        "objective": scenario.objective,
        **{name: f"{name}.csv" for name in tables},
        "policies": scenario.settings,
    }
    # JSON values are YAML values, and quote all text.
    lines = [
        f"{key}: {json.dumps(value, ensure_ascii=False, default=str)}\n" for key, value in document.items()
    ]
    (folder / "scenario.yaml").write_text("".join(lines), encoding="utf-8")
    return folder / "scenario.yaml"


def _numbers(table: Topology | Requests, layout: columns.Layout) -> Table:
    return {name: getattr(table, name) for name, column in layout.items() if not column.text}
