"""From a topology file to the cells of `nodes` or `links`."""

from collections.abc import Collection
from pathlib import Path

from scenarios.files.cells import Cells
from scenarios.files.text import open_text
from scenarios.files.workbook import is_workbook
from scenarios.model.columns import Layout
from scenarios.sources.graphs.graph import Graph, Part, text
from scenarios.sources.graphs.graphml import read_graphml
from scenarios.sources.graphs.ifogsim import read_ifogsim
from scenarios.sources.selection import Selection


def is_graph(path: Path) -> bool:
    """By its content, since iFogSim's files have no ending."""
    return not is_workbook(path) and _opening(path).startswith(('{"', "{}", "<?xml", "<graphml", "<!"))


def read_graph(path: Path) -> Graph:
    return read_ifogsim(path) if _opening(path).startswith("{") else read_graphml(path)


def _opening(path: Path) -> str:
    with open_text(path) as file:
        return "".join(file.read(200).split())


def graph_cells(part: Part, source: str, selection: Selection) -> Cells:
    """The file's attributes under the rule for columns, and then what follows from them."""
    cells = part.cells(source)
    derived = {
        name: values
        for name, values in part.derived.items()
        if name not in selection.mapped and any(value is not None for value in values)
    }
    # What is worked out from positions must not hide an attribute such as `delay`.
    selection.supplied = [*selection.supplied, *(name for name in derived if name != "latency")]
    selection.consumed = [each for name in derived for each in part.used.get(name, ())]
    selection.may_be_bare = True
    selection.select(cells)
    for name, values in derived.items():
        own = cells.columns.get(name, [""] * len(values))
        if name in part.remarks and not all(own):
            selection.remarks.append(f"{source}: {part.remarks[name]}.")
        cells.columns[name] = [cell or text(value) for cell, value in zip(own, values, strict=True)]
    return cells


def fill_gaps(cells: Cells, layout: Layout, expected: Collection[str], scaled: Collection[str]) -> list[str]:
    """Give a node or edge that lacks an attribute our default. Returns what is to be said of that."""
    remarks = []
    for name, column in layout.items():
        default = column.assumed if column.default is None else f"{column.default:g}"
        values = cells.columns.get(name, [""] * len(cells) if name in expected else [])
        if default and name not in scaled and (count := values.count("")):
            remarks.append(
                f"{cells.source}: {name} is {default} for {count:,} of {len(cells):,} that give none."
            )
            cells.columns[name] = [cell or default for cell in values]
    return remarks
