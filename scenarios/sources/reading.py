"""Finding and reading the tables that a scenario file writes out or names."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from scenarios.files.text import sha256_of
from scenarios.files.yamlfile import Document
from scenarios.model import Table
from scenarios.model.columns import Layout
from scenarios.sources import written
from scenarios.sources.schema import CsvBlock, ScenarioFile


@dataclass
class Reader:
    spec: ScenarioFile
    document: Document
    folder: Path  # which its files are relative to
    inputs: dict[str, str] = field(default_factory=dict)  # SHA-256 by file name
    notes: list[str] = field(default_factory=list)

    def table(
        self, key: str, layout: Layout, limit: int, known: written.Known, unique: Sequence[str] = ()
    ) -> Table:
        """The columns that were given."""
        given = getattr(self.spec, key)
        if isinstance(given, list):
            cells = written.row_cells(
                given, layout, lambda row: f"{self.document.place((key, row))}: {key}[{row}]"
            )
            return written.read_table(cells, layout, self.place(key), limit, known, unique)
        block = CsvBlock(csv=given) if isinstance(given, str) else given
        if self.spec.version == 1:  # in its files, a column with one of the later names was the user's own
            layout = {
                name: each
                for name, each in layout.items()
                if each.since == 1 or each.internal or name in block.columns
            }
        path = self.file(block.csv)
        cells = written.file_cells(path, layout, block.columns)
        table = written.read_table(cells, layout, str(path), limit, known, unique)
        written.rescale(table, layout, block.scale, str(path))
        return table

    def file(self, given: str) -> Path:
        path = self.folder / Path(given.replace("\\", "/")).expanduser()
        self.inputs[given] = self.inputs.get(given) or sha256_of(path)
        return path

    def place(self, key: str) -> str:
        """Where a key's value is, for a message."""
        given = getattr(self.spec, key)
        return str(self.folder / given) if isinstance(given, str) else f"{self.document.place([key])}: {key}"
