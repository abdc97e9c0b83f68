"""The blocks of a scenario file that name a file to be read whole."""

from scenarios.files.validation import Block
from scenarios.sources.blocks import ColumnName, Positive


class FileBlock(Block):
    columns: dict[str, ColumnName] = {}
    """For any of our columns, the file's: its heading, or its position from 1."""
    scale: dict[str, Positive] = {}
    """A factor for any of our columns, such as `latency: 0.001` for milliseconds."""
    tiers: dict[str, str] = {}
    """The tier that a value of the file's tier column stands for."""
    defaults: dict[str, float | str] = {}
    """A value for any of our columns, where the file has none. `scale` applies to it too."""
    ignore: list[ColumnName] = []
    """Columns of the file that are none of ours, whatever they look like."""


class CsvBlock(FileBlock):
    """A whole CSV or .xlsx file whose columns have other names or units."""

    csv: str
    sheet: ColumnName | None = None
    """A sheet's name, or a position from 1. Default: the one named like the table, or the first."""


class GraphBlock(FileBlock):
    """The nodes or the links of a GraphML file, or of an iFogSim topology."""

    graph: str


class MatrixBlock(Block):
    """A row for each kind and a column for each node, with or without headings."""

    matrix: str
    transposed: bool = False
    """The file has a row for each node, and a column for each kind."""
    sheet: ColumnName | None = None
    """Of an .xlsx file: its name, or its position from 1."""
