"""From what a scenario file says to its tables: nodes, then the network, then requests, then capacities."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from scenarios.errors import WARNING, InputError
from scenarios.files.cells import Cells, label
from scenarios.files.yamlfile import Document
from scenarios.model import Scenario, Table, limits, stream
from scenarios.model.columns import Layout
from scenarios.model.history import History
from scenarios.model.network import LINKS
from scenarios.model.tables import NODES, PATHS, REQUESTS, SLOWDOWN, TIERS
from scenarios.sources import checks, network, sizing, table2
from scenarios.sources.assembly import Draft, assemble
from scenarios.sources.blocks import NodesBlock, PathsBlock, PythonBlock, RequestsBlock
from scenarios.sources.extra import extra_layout
from scenarios.sources.generators import hierarchy
from scenarios.sources.generators.hierarchy import LinkGroups, NodeGroups
from scenarios.sources.generators.own import OwnTable
from scenarios.sources.generators.slowdown import SlowdownBlock, draw_slowdown
from scenarios.sources.generators.workload import Workload
from scenarios.sources.labels import Labels
from scenarios.sources.reading import Reader
from scenarios.sources.schema import ScenarioFile
from scenarios.sources.traces import topology as traced_topology
from scenarios.sources.traces.requests import Sampler
from scenarios.sources.written import Known, length_of, with_defaults

_ONLY_GATEWAY = "gateway"


class Resolver:
    """Files are found relative to `folder`. A trace's sample avoids what a model was `trained_on`."""

    def __init__(
        self, spec: ScenarioFile, document: Document, folder: Path, trained_on: History | None = None
    ) -> None:
        self._spec, self._reader, self._trained_on = spec, Reader(spec, document, folder), trained_on
        self._draft, self._extra = Draft(), extra_layout(spec.extra, self._reader.place("extra"))
        self._evaluated: np.ndarray | None = None  # the keys of the trace instances among the requests
        self._spare: Table = {}
        self._traced: Collection[str] = ()  # the requests' columns that a trace gave

    def scenario(self, name: str) -> Scenario:
        spec, draft, reader = self._spec, self._draft, self._reader
        draft.nodes = self._read_nodes()
        self._read_network()
        draft.requests["requests"] = self._read_requests("requests")
        self._read_training()
        if isinstance(spec.slowdown, SlowdownBlock):
            servers, source = np.flatnonzero(~draft.devices), reader.place("slowdown")
            draft.slowdown = draw_slowdown(spec.slowdown, draft.kinds.names, servers, spec.seed, source)
        elif spec.slowdown is not None:
            known = {"kind": draft.kinds, "node": Labels(draft.nodes["name"], closed=True)}
            draft.slowdown = self._table("slowdown", SLOWDOWN, limits.FACTORS, known, ["kind", "node"])
        if isinstance(spec.nodes, NodesBlock):
            asked = with_defaults(draft.requests["requests"], REQUESTS)
            reader.say(*sizing.size_nodes(spec.nodes, draft.nodes, asked, draft.tiers.names, self._traced))
        topology, (requests, *training) = assemble(draft, reader)
        reader.say(*checks.warnings(topology, requests))
        places = {*topology.names, *topology.gateways, *(topology.links.places if topology.links else ())}
        return Scenario(
            name=spec.name or name,
            seed=spec.seed,
            objective=topology.conditions.objective,
            topology=topology,
            requests=requests,
            training_requests=training[0] if training else requests,
            in_sample=not training or training[0].digest == requests.digest,
            settings=spec.policies,
            inputs=reader.inputs,
            notes=tuple(reader.notes),
            positions={name: at for name, at in reader.positions.items() if name in places},
        )

    def _table(self, key: str, layout: Layout, limit: int, known: Known, unique: Sequence[str] = ()) -> Table:
        """One that is written out, in a file, or made by the user's function."""
        given, draft = self._given(key), self._draft
        if not isinstance(given, PythonBlock):
            return self._reader.table(key, layout, limit, known, unique)
        offered = {"nodes": draft.nodes["name"].tolist()} if draft.nodes else {}
        offered |= {"gateways": draft.gateways.names} if len(draft.gateways) else {}
        return OwnTable(key, given, self._reader, offered).read(layout, limit, known, unique)

    def _given(self, key: str) -> object:
        """Training requests that are left out are drawn as the requests are."""
        given = getattr(self._spec, key)
        return self._spec.requests if given is None else given

    def _read_nodes(self) -> Table:
        given, reader, tiers = self._spec.nodes, self._reader, self._draft.tiers
        if isinstance(given, NodeGroups):
            if self._spec.version == 1:
                raise InputError(f"{reader.place('nodes')}: nodes by tier need version 2")
            return hierarchy.draw_nodes(given, tiers, self._spec.seed, reader.place("nodes"))
        if not isinstance(given, NodesBlock):
            nodes = self._table("nodes", NODES | self._extra, limits.NODES, {"tier": tiers.of_node}, ["name"])
            return {"tier": np.full(length_of(nodes), tiers.of_node(NODES["tier"].assumed))} | nodes
        if not (count := given.cloud + given.medium + given.edge):
            raise InputError(f"{reader.place('nodes')}: the table is empty")
        limits.check(count, limits.NODES, "nodes", reader.place("nodes"))
        if not given.trace:
            return table2.draw_nodes(given, stream(self._spec.seed, "nodes"))
        traced = traced_topology.draw_nodes(given, reader)
        if traced.links:
            self._draft.links = network.links_of(traced.links, given.trace)
            self._draft.gateways = Labels(traced.gateways)
        return traced.nodes

    def _read_network(self) -> None:
        spec, draft, reader = self._spec, self._draft, self._reader
        if spec.gateways:
            draft.gateways = Labels(map(label, spec.gateways), closed=True)
        if isinstance(spec.paths, PathsBlock):
            self._draw_paths(spec.paths)
        elif spec.paths is not None:
            known = {"gateway": draft.gateways, "node": Labels(draft.nodes["name"], closed=True)}
            draft.paths = self._table("paths", PATHS, limits.PATHS, known, ["gateway", "node"])
        elif isinstance(spec.links, LinkGroups):
            self._draw_links(spec.links)
        elif spec.links is not None:
            rows = self._table("links", LINKS, limits.LINKS, {})
            draft.links = network.links_of(rows, reader.place("links"))
        if not draft.gateways.closed:
            names = [*draft.gateways.names, *draft.nodes["name"][draft.devices]]
            draft.gateways = Labels(names, closed=bool(draft.paths))
        self._check_gateways(len(draft.gateways))

    def _draw_links(self, block: LinkGroups) -> None:
        draft, source = self._draft, self._reader.place("links")
        tiers = np.array(draft.tiers.names)[draft.nodes["tier"]].tolist()
        names, nodes = draft.nodes["name"].tolist(), self._spec.nodes
        rows, gateways = hierarchy.draw_links(block, names, tiers, self._spec.seed, source)
        described = {tier for tier, group in nodes if group} if isinstance(nodes, NodeGroups) else set(tiers)
        hierarchy.refuse_idle_levels(block, described, source)
        draft.links = network.links_of(rows, source)
        if not draft.gateways.closed:
            draft.gateways = Labels(gateways)

    def _draw_paths(self, block: PathsBlock) -> None:
        nodes, reader, real_km = self._draft.nodes, self._reader, None
        self._check_gateways(block.gateways)
        if others := self._draft.tiers.names[len(TIERS) :]:
            cause = f"they are drawn for the tiers {', '.join(TIERS)}, and not for '{others[0]}'"
            raise InputError(f"{reader.place('paths')}: {cause}; write paths or links")
        gateways = [f"g{number + 1}" for number in range(block.gateways)]
        if block.trace:
            gateways, real_km = traced_topology.place_gateways(block.trace, nodes, block.gateways, reader)
        elif block.radius is not None:
            raise InputError(f"{reader.place('paths')}: radius needs a trace of users' positions")
        self._draft.gateways = Labels(gateways, closed=True)
        self._draft.paths = table2.draw_paths(block, nodes, stream(self._spec.seed, "paths"), real_km)

    def _read_training(self) -> None:
        given, tables, key = self._spec.requests, self._draft.requests, "training_requests"
        if self._spec.training_requests is not None or isinstance(given, PythonBlock):
            tables[key] = self._read_requests(key)
        elif isinstance(given, RequestsBlock) and given.trace and not length_of(self._spare):
            tables[key] = {name: column[:0] for name, column in tables["requests"].items()}
        elif isinstance(given, RequestsBlock):
            unswapped = given.model_copy(update={"swap_at": None})
            tables[key] = self._generated(key, unswapped, self._spare)

    def _read_requests(self, key: str) -> Table:
        given, draft = self._given(key), self._draft
        if isinstance(given, RequestsBlock):
            self._check_pairs(key, given.count or 0)
            table = self._sampled(key, given) if given.trace else self._generated(key, given, {})
        else:
            known = {"gateway": draft.gateways, "tier": draft.tiers.of_request, "kind": draft.kinds}
            table = self._table(key, REQUESTS | self._extra, limits.REQUESTS, known)  # type: ignore[arg-type]
            if "gateway" not in table:
                self._have_gateways(key)
                if len(draft.gateways) > 1:
                    raise InputError(
                        f"{self._reader.place(key)}: the column 'gateway' is missing, and there are several"
                    )
                table["gateway"] = np.zeros(length_of(table), np.int64)
            if "tier" not in table:
                table["tier"] = np.full(length_of(table), draft.any_tier)
        self._check_pairs(key, length_of(table))
        return table

    def _have_gateways(self, key: str) -> None:
        """For requests that name none."""
        if not len(self._draft.gateways):
            if self._draft.links:
                cause = "say where they enter the links, with a column `gateway` or a list `gateways`"
                raise InputError(f"{self._reader.place(key)}: {cause}")
            self._draft.gateways(_ONLY_GATEWAY)

    def _generated(self, key: str, block: RequestsBlock, sampled: Table) -> Table:
        if "gateway" not in sampled:
            self._have_gateways(key)
        return Workload(key, block, sampled, self._draft, self._reader).table()

    def _sampled(self, key: str, block: RequestsBlock) -> Table:
        reader, draft, source = self._reader, self._draft, str(block.trace)
        drawn = Sampler(block, reader, self._extra, draft.tiers, self._evaluated, self._trained_on).draw()
        for each in (drawn.requests, drawn.spare):
            if "gateway" in each:
                column = Cells(source, {"gateway": each["gateway"].tolist()}, lambda _: source)
                each["gateway"] = column.codes("gateway", draft.gateways)
        self._evaluated, self._spare = drawn.keys, drawn.spare
        table = self._generated(key, block, drawn.requests)
        generated = [name for name in REQUESTS if name in table and name not in drawn.requests]
        reader.say(f"{source}: {drawn.account} Generated: {', '.join(generated) or 'nothing'}.", *drawn.notes)
        if key == "requests":
            self._traced = list(drawn.requests)
            if "length" in generated:
                reader.say(f"{WARNING}{source} {checks.NOT_THE_TRACES}")
        return table

    def _check_gateways(self, count: int) -> None:
        place = self._reader.place("paths")
        limits.check(count, limits.GATEWAYS, "gateways", place)
        limits.check(count * length_of(self._draft.nodes), limits.PATHS, "gateways x nodes", place)

    def _check_pairs(self, key: str, count: int) -> None:
        pairs = count * length_of(self._draft.nodes)
        limits.check(pairs, limits.PAIRS, "requests x nodes", self._reader.place(key))
