"""From what a scenario file says to its tables: nodes, then paths, then requests, then capacities."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from scenarios.errors import InputError
from scenarios.files.text import sha256_of
from scenarios.files.yamlfile import Document
from scenarios.model import Requests, Scenario, Table, Topology, limits, stream
from scenarios.model.columns import Layout
from scenarios.model.history import History
from scenarios.model.objective import OBJECTIVES
from scenarios.model.tables import NODES, PATHS, REQUESTS
from scenarios.sources import table2, workload, written
from scenarios.sources.schema import CsvBlock, NodesBlock, PathsBlock, RequestsBlock, ScenarioFile
from scenarios.sources.traces import eua
from scenarios.sources.traces import requests as traced_requests
from scenarios.sources.traces import topology as traced_topology

_ONLY_GATEWAY = "gateway"
_IDLE_POWER, _BUSY_POWER = 80.0, 110.0


class Resolver:
    """Files are found relative to `folder`. A trace's sample avoids what a model was `trained_on`."""

    def __init__(
        self, spec: ScenarioFile, document: Document, folder: Path, trained_on: History | None = None
    ) -> None:
        self._spec, self._document, self._folder, self._trained_on = spec, document, folder, trained_on
        self._inputs: dict[str, str] = {}  # SHA-256 by file name
        self._notes: list[str] = []
        self._gateways: list[str] = []
        self._evaluated: np.ndarray | None = None  # the keys of the trace instances among the requests
        self._spare: Table = {}

    def scenario(self, name: str) -> Scenario:
        spec = self._spec
        self._nodes = nodes = self._read_nodes()
        paths = self._read_paths()
        requests = self._read_requests("requests")
        training = self._read_training(requests)
        if "memory" not in nodes and (requests.memory.any() or training.memory.any()):
            raise InputError(f"{self._place('nodes')}: the column 'memory' is missing, and requests need it")
        if isinstance(spec.nodes, NodesBlock) and (
            spec.nodes.load or not spec.nodes.trace or "latitude" in nodes
        ):
            table2.scale_to_load(nodes, requests, spec.nodes.load or table2.DEFAULT_LOAD)
        return Scenario(
            name=spec.name or name,
            seed=spec.seed,
            objective=OBJECTIVES[spec.objective],
            topology=self._topology(paths or self._matrices({})),
            requests=requests,
            training_requests=training,
            in_sample=training is requests or training.digest == requests.digest,
            settings=spec.policies,
            inputs=self._inputs,
            notes=tuple(self._notes),
        )

    def _read_nodes(self) -> Table:
        given = self._spec.nodes
        if not isinstance(given, NodesBlock):
            nodes = self._written("nodes", NODES, limits.NODES, {}, unique=["name"])
            return _with_node_defaults(nodes)
        if not (count := given.cloud + given.medium + given.edge):
            raise InputError(f"{self._place('nodes')}: the table is empty")
        limits.check(count, limits.NODES, "nodes", self._place("nodes"))
        nodes = table2.draw_nodes(given, stream(self._spec.seed, "nodes"))
        if given.trace:
            path = self._file(given.trace)
            account = traced_topology.apply_to_nodes(path, nodes, given.machines_per_edge, self._spec.seed)
            self._notes.append(f"{given.trace}: {account}")
        return nodes

    def _read_paths(self) -> Table:
        """gateways x nodes matrices; none if the file has no paths."""
        given, nodes = self._spec.paths, self._nodes
        if given is None:
            return {}
        if not isinstance(given, PathsBlock):
            known = {"node": nodes["name"].tolist()}
            return self._matrices(self._written("paths", PATHS, limits.PATHS, known, ["gateway", "node"]))
        self._name_gateways([f"g{number + 1}" for number in range(given.gateways)])
        real_km = None
        if given.trace:
            self._gateways, real_km, account = traced_topology.place_gateways(
                self._file(given.trace), nodes, given.gateways, self._spec.seed
            )
            self._notes.append(f"{given.trace}: {account}")
        elif given.radius is not None:
            raise InputError(f"{self._place('paths')}: radius needs a trace of users' positions")
        return table2.draw_paths(given, nodes, stream(self._spec.seed, "paths"), real_km)

    def _matrices(self, rows: Table) -> Table:
        """Rows of paths as matrices. With no rows, every gateway reaches every node."""
        gateway = self._gateway_codes(rows["gateway"]) if rows else None
        shape = len(self._gateways), len(self._nodes["name"])
        matrices: Table = {"route": np.full(shape, not rows)}
        for name, column in PATHS.items():
            if column.default is not None:
                matrices[name] = np.full(shape, float(column.default))
        for name in matrices.keys() & {"route", *rows} if rows else ():
            matrices[name][gateway, rows["node"]] = rows.get(name, True)
        return matrices

    def _gateway_codes(self, names: np.ndarray) -> np.ndarray:
        """Take the gateways from a column, in order of first mention."""
        self._name_gateways(list(dict.fromkeys(names)))
        codes = {name: code for code, name in enumerate(self._gateways)}
        return np.fromiter(map(codes.__getitem__, names), np.int64, len(names))

    def _name_gateways(self, names: list[str]) -> None:
        limits.check(len(names), limits.GATEWAYS, "gateways", self._place("paths"))
        limits.check(
            len(names) * len(self._nodes["name"]), limits.PATHS, "gateways x nodes", self._place("paths")
        )
        self._gateways = names

    def _read_training(self, requests: Requests) -> Requests:
        given = self._spec.requests
        if self._spec.training_requests is not None:
            return self._read_requests("training_requests")
        if not isinstance(given, RequestsBlock):
            return requests
        if given.trace and not len(self._spare["cpu"]):
            return requests.take(np.arange(0))
        return _requests(self._completed("training_requests", given, self._spare))

    def _read_requests(self, key: str) -> Requests:
        given = getattr(self._spec, key)
        if isinstance(given, RequestsBlock):
            self._gateways = self._gateways or [_ONLY_GATEWAY]
            self._check_pairs(key, given.count or 0)
            table = self._completed(key, given, self._sampled(key, given) if given.trace else {})
        else:
            known = {"gateway": self._gateways} if self._gateways else {}
            table = self._written(key, REQUESTS, limits.REQUESTS, known)
            if not known and "gateway" in table:
                table["gateway"] = self._gateway_codes(table["gateway"])
            self._gateways = self._gateways or [_ONLY_GATEWAY]
            choices = {"gateway": np.arange(len(self._gateways)), "tier": np.unique(self._nodes["tier"])}
            for name in sorted(choices.keys() - table.keys()):
                if len(choices[name]) > 1:
                    raise InputError(
                        f"{self._place(key)}: the column '{name}' is missing, and there are several"
                    )
                table[name] = np.full(len(table["cpu"]), choices[name][0])
        self._check_pairs(key, len(table["cpu"]))
        return _requests(table)

    def _sampled(self, key: str, block: RequestsBlock) -> Table:
        path, with_spare = self._file(str(block.trace)), self._spec.training_requests is None
        drawn = traced_requests.draw(
            path,
            self._inputs[str(block.trace)],
            block,
            self._gateways,
            self._spec.seed,
            with_spare,
            self._evaluated,
            self._trained_on,
        )
        self._evaluated, self._spare = drawn.keys, drawn.spare
        never = {"memory"} | ({"duration"} if block.mean_duration is None else set())
        generated = [name for name in REQUESTS if name not in drawn.requests and name not in never]
        self._notes.append(f"{block.trace}: {drawn.account} Generated: {', '.join(generated) or 'nothing'}.")
        return drawn.requests

    def _completed(self, key: str, block: RequestsBlock, sampled: Table) -> Table:
        rng = stream(self._spec.seed, key)
        sizes = sampled or workload.draw_sizes(block.count or 0, self._nodes, rng)
        table = workload.complete(sizes, block, self._nodes, len(self._gateways), rng)
        order = np.argsort(table["arrival"], kind="stable")
        return {name: column[order] for name, column in table.items()}

    def _written(
        self,
        key: str,
        layout: Layout,
        limit: int,
        known: Mapping[str, Sequence[str]],
        unique: Sequence[str] = (),
    ) -> Table:
        given = getattr(self._spec, key)
        if isinstance(given, list):
            cells = written.row_cells(
                given, layout, lambda row: f"{self._document.place((key, row))}: {key}[{row}]"
            )
            return written.read_table(cells, layout, self._place(key), limit, known, unique)
        block = CsvBlock(csv=given) if isinstance(given, str) else given
        path = self._file(block.csv)
        cells = written.file_cells(path, layout, block.columns)
        table = written.read_table(cells, layout, str(path), limit, known, unique)
        written.rescale(table, layout, block.scale, str(path))
        return table

    def _topology(self, paths: Table) -> Topology:
        nodes: Table = {"memory": np.ones(len(self._nodes["cpu"]))} | self._nodes
        names = tuple(nodes.pop("name"))
        for name, column in PATHS.items():
            if column.default is not None:
                paths[name] = np.where(paths["route"], paths[name], float(column.default))
        arrays: dict[str, Any] = {
            name: column for name, column in nodes.items() if name not in eua.COLUMNS
        } | paths
        return Topology(names=names, gateways=tuple(self._gateways), **arrays)

    def _check_pairs(self, key: str, count: int) -> None:
        limits.check(count * len(self._nodes["name"]), limits.PAIRS, "requests x nodes", self._place(key))

    def _file(self, given: str) -> Path:
        path = self._folder / Path(given.replace("\\", "/")).expanduser()
        self._inputs[given] = self._inputs.get(given) or sha256_of(path)
        return path

    def _place(self, key: str) -> str:
        given = getattr(self._spec, key)
        return (
            str(self._folder / given) if isinstance(given, str) else f"{self._document.place([key])}: {key}"
        )


def _with_node_defaults(nodes: Table) -> Table:
    blank = np.full(len(nodes["cpu"]), np.nan)
    idle, busy = nodes.get("idle_power", blank), nodes.get("busy_power", blank)
    idle = np.where(np.isnan(idle), np.fmin(_IDLE_POWER, busy), idle)
    busy = np.where(np.isnan(busy), np.maximum(_BUSY_POWER, idle), busy)
    tier = np.full(len(blank), written.TIER_CODES[NODES["tier"].assumed])
    return {
        "tier": tier,
        **written.with_defaults(nodes, NODES),
        "idle_power": idle,
        "busy_power": busy,
    }


def _requests(table: Table) -> Requests:
    return Requests(**written.with_defaults(table, REQUESTS))
