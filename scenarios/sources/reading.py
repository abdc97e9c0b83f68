"""Finding and reading the tables that a scenario file writes out or names."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from scenarios.errors import InputError
from scenarios.files.cells import Cells, heading
from scenarios.files.tablefile import read_chunks
from scenarios.files.text import sha256_of
from scenarios.files.times import CLOCK, Times
from scenarios.files.workbook import Sheet, has_numbers, is_workbook, sheet_names
from scenarios.files.yamlfile import Document
from scenarios.model import Table
from scenarios.model.columns import Layout
from scenarios.sources import clocktimes, written
from scenarios.sources.fileblocks import CsvBlock, GraphBlock, MatrixBlock
from scenarios.sources.filenames import located
from scenarios.sources.graphs.graph import merge_links
from scenarios.sources.graphs.tables import fill_gaps, graph_cells, is_graph, read_graph
from scenarios.sources.labels import Labels
from scenarios.sources.matrix import Matrix, read_matrix
from scenarios.sources.schema import ScenarioFile
from scenarios.sources.selection import Selection, line_around

_SHEETS = {"nodes": "node|machine|vm|host|server", "requests": "request|task|job|cloudlet"}
_TELLING = {"nodes": ["mips"], "links": ["latency", "bandwidth"]}
"""Columns whose absence from a topology file is worth saying."""


@dataclass(frozen=True)
class Wanted:
    """A table of the scenario, and what its rows are checked against."""

    key: str
    layout: Layout
    limit: int
    known: written.Known
    unique: Sequence[str]
    times: Times = field(default_factory=Times)

    def read(self, chunks: Iterable[Cells], source: str) -> Table:
        return written.read_table(
            chunks, self.layout, source, self.limit, self.known, self.unique, self.times
        )


@dataclass
class Reader:
    spec: ScenarioFile
    document: Document
    folder: Path  # which its files are relative to
    inputs: dict[str, str] = field(default_factory=dict)  # SHA-256 by file name
    notes: list[str] = field(default_factory=list)
    positions: dict[str, tuple[float, float]] = field(default_factory=dict)  # as in `Scenario`
    is_rebased: bool = False  # the requests' arrivals now count from a `start` that is a clock time
    _nodes: Sequence[str] = ()  # their names, once they are read
    _matrices: dict[tuple[MatrixBlock, Sequence[str]], Matrix] = field(default_factory=dict)

    def table(
        self, key: str, layout: Layout, limit: int, known: written.Known, unique: Sequence[str] = ()
    ) -> Table:
        """The columns that were given."""
        given, wanted = getattr(self.spec, key), Wanted(key, layout, limit, known, unique)
        if isinstance(given, list):
            cells = written.row_cells(
                given, layout, lambda row: f"{self.document.place((key, row))}: {key}[{row}]"
            )
            return self.of_rows(wanted, cells, self.place(key), self.place(key))
        if isinstance(given, MatrixBlock):
            return self._completed(wanted, self._from_matrix(wanted, given))
        return self._completed(wanted, self._from_file(wanted, given))

    def of_rows(self, wanted: Wanted, cells: Iterable[Cells], source: str, origin: str) -> Table:
        """From rows that no file holds. Errors name their `source`, and notes their `origin`."""
        selection = Selection(wanted.layout, line="")
        table = wanted.read(selection.chunks(cells), source)
        self.say(*selection.notes(origin))
        self._time(wanted, table, 1, origin)
        return self._completed(wanted, table)

    def _completed(self, wanted: Wanted, table: Table) -> Table:
        key = wanted.key
        if key == "nodes":
            if "name" not in table:
                table["name"] = np.array(written.numbered_nodes(written.length_of(table)), object)
            self._nodes = table["name"].tolist()
        elif key == "links":
            table, repeats = written.without_return_rows(table)
            if repeats:
                self.say(f"{self.place(key)}: {repeats:,} rows repeat a link the other way, and count once.")
        elif key.endswith("requests") and "kind" not in table:
            self._give_rows_of_matrix(table, wanted.known)
        return table

    def file(self, given: str) -> Path:
        path = located(self.folder, given)
        self.inputs[given] = self.inputs.get(given) or sha256_of(path)
        return path

    def sheet(self, given: str, sheet: Sheet, key: str) -> Sheet:
        """The one that was asked for, or that is named as the table, or else the likeliest, which is said."""
        if sheet is not None or not is_workbook(path := self.file(given)):
            return sheet
        names = sheet_names(path)
        for name in names:
            if heading(name) == key:
                return name
        if len(names) < 2:
            return None
        chosen = next((name for name in names if re.match(_SHEETS.get(key, key), heading(name))), None)
        chosen = chosen or next((name for name in names if has_numbers(path, name)), names[0])
        others = ", ".join(name for name in names if name != chosen)
        self.say(f"{path}: the sheet {chosen} is read as {key}; `sheet:` chooses another: {others}.")
        return chosen

    def say(self, *notes: str) -> None:
        self.notes += [note for note in dict.fromkeys(notes) if note not in self.notes]

    def place(self, key: str) -> str:
        """Where a key's value is, for a message."""
        given = getattr(self.spec, key)
        return str(self.folder / given) if isinstance(given, str) else f"{self.document.place([key])}: {key}"

    def _from_file(self, wanted: Wanted, given: str | CsvBlock | GraphBlock) -> Table:
        block = CsvBlock(csv=given) if isinstance(given, str) else given
        name = block.csv if isinstance(block, CsvBlock) else block.graph
        path = self.file(name)
        of_graph = is_graph(path)
        selection = self.selection(wanted.layout, block.columns, block.ignore)
        selection.supplied = list(block.defaults)
        if isinstance(given, str):
            selection.line = line_around(wanted.key, "graph" if of_graph else "csv", name)
        if of_graph:
            table = self._from_graph(wanted, block, path, selection)
        elif isinstance(block, GraphBlock):
            raise InputError(f"{path}: neither GraphML nor an iFogSim topology; for a table, write csv:")
        else:
            sheet = self.sheet(name, block.sheet, wanted.key)
            chunks = selection.chunks(read_chunks(path, selection.layout, block.columns, sheet))
            table = wanted.read((written.adjusted(each, wanted.layout, block) for each in chunks), str(path))
        written.rescale(table, wanted.layout, block.scale, str(path))
        shared = of_graph or is_workbook(path)
        self.say(*selection.notes(f"{path} ({wanted.key})" if shared else str(path)))
        self._time(wanted, table, block.scale.get("arrival", 1), str(path))
        return table

    def _time(self, wanted: Wanted, table: Table, factor: float, source: str) -> None:
        """Turn the arrivals into seconds. Training requests may be of another day than `start`."""
        if "arrival" in table:
            instants, start = wanted.times.settled(table["arrival"]), self.spec.start
            if wanted.key != "requests" and start is not None and start >= CLOCK:
                start = None
            dated = bool(wanted.times.dated)
            table["arrival"], said = clocktimes.in_seconds(instants, dated, factor, start, source)
            self.say(*said)
            self.is_rebased |= start is not None and start >= CLOCK

    def selection(
        self, layout: Layout, mapped: dict[str, str | int], ignore: Sequence[str | int]
    ) -> Selection:
        """The rule for a file's columns. Under version 1, one with a later name was the user's own."""
        later = [
            name
            for name, each in layout.items()
            if self.spec.version == 1 and each.since > 1 and not each.internal and name not in mapped
        ]
        return Selection({name: layout[name] for name in layout if name not in later}, mapped, ignore, later)

    def _from_graph(
        self, wanted: Wanted, block: CsvBlock | GraphBlock, path: Path, selection: Selection
    ) -> Table:
        if wanted.key not in _TELLING:
            raise InputError(
                f"{path}: JSON and XML are read only as topologies; give {wanted.key} as CSV or .xlsx"
            )
        graph = read_graph(path)
        self.positions |= graph.positions
        if not (part := graph.nodes if wanted.key == "nodes" else graph.links).places:
            raise InputError(f"{path}: it has no {wanted.key}")
        cells = written.adjusted(graph_cells(part, str(path), selection), wanted.layout, block)
        selection.remarks += fill_gaps(cells, wanted.layout, _TELLING[wanted.key], block.scale)
        table = wanted.read([cells], str(path))
        if wanted.key == "links":
            table, remark = merge_links(table, graph.directed)
            selection.remarks += [f"{path}: {remark}."] if remark else []
        return table

    def _from_matrix(self, wanted: Wanted, block: MatrixBlock) -> Table:
        kinds, nodes = wanted.known.get("kind"), wanted.known.get("node")
        if isinstance(kinds, Labels) and isinstance(nodes, Labels):
            self._nodes = nodes.names
            matrix, remark = self._matrix(block).named_for([name for name in kinds.names if name])
            self.say(*([f"{matrix.source}: {remark}."] if remark else []))
            return matrix.slowdown(kinds, nodes)
        matrix = self._matrix(block)
        cells = matrix.node_cells() if wanted.key == "nodes" else matrix.request_cells()
        return wanted.read([cells], matrix.source)

    def _matrix(self, block: MatrixBlock) -> Matrix:
        nodes = () if self.spec.nodes == block else tuple(self._nodes)
        if (block, nodes) not in self._matrices:
            sheet = self.sheet(block.matrix, block.sheet, "slowdown")
            path = self.file(block.matrix)
            self._matrices[block, nodes] = read_matrix(path, sheet, nodes, block.transposed)
        if (matrix := self._matrices[block, nodes]).totals:
            self.say(f"{matrix.source}: left out, as totals: {', '.join(matrix.totals)}.")
        return matrix

    def _give_rows_of_matrix(self, requests: Table, known: written.Known) -> None:
        """Requests with no kinds have a row of the matrix each, if it has just so many."""
        if isinstance(block := self.spec.slowdown, MatrixBlock):
            matrix = self._matrix(block)
            if len(matrix.factors) == written.length_of(requests):
                requests["kind"] = matrix.request_cells().codes("kind", known["kind"])
                self.say(f"{matrix.source}: the requests have no kind, so each takes a row, in order.")
