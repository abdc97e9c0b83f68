"""Tables that the user wrote out, as rows or CSV files: checked cell by cell, and turned into arrays."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from scenarios.errors import InputError, suggest
from scenarios.files.cells import Cells, heading, label, one_of
from scenarios.files.times import Times
from scenarios.model import Table, limits
from scenarios.model.columns import Column, Layout
from scenarios.sources.fileblocks import FileBlock
from scenarios.sources.lookalikes import respelt
from scenarios.sources.selection import misspelt

Known = Mapping[str, Callable[[str], int]]
"""By column, what gives each name its number."""


def row_cells(
    rows: Sequence[Mapping[str, Any]], layout: Layout, place: Callable[[int], str]
) -> Iterator[Cells]:
    """A list of rows as cells. A column that only some rows give takes its default in the others."""
    if not rows:
        return
    evened = [{heading(key): value for key, value in row.items()} for row in rows]
    titles = {heading(key): key for row in rows for key in row}
    cells = Cells(place(0), {}, place, titles=titles)
    for index, row in enumerate(evened):
        if len(row) != len(rows[index]):
            raise InputError(f"{place(index)}: a column is repeated in another spelling")
        for name in row:
            if name not in cells.columns:
                lacking = (ours for ours in layout if ours not in row and ours in titles)
                if name not in layout and (ours := respelt(titles[name], lacking)):
                    raise misspelt(place(index), titles[name], ours)
                column = layout.get(name, Column(""))
                default = column.assumed if column.default is None else column.default
                values = (each.get(name, default) for each in evened)
                cells.columns[name] = ["" if value is None else str(value) for value in values]
    yield cells


def adjusted(cells: Cells, layout: Layout, block: FileBlock) -> Cells:
    """With a block's `tiers` translated, and its `defaults` where there is no value."""
    if block.tiers:
        if "tier" not in cells.columns:
            raise InputError(
                f"{cells.source}: tiers needs a tier column; name it with columns: {{tier: ...}}"
            )
        tiers = {label(value).casefold(): tier for value, tier in block.tiers.items()}
        cells.columns["tier"] = [tiers.get(label(cell).casefold(), cell) for cell in cells.columns["tier"]]
    if block.defaults:
        cells.learn_decimals([name for name, column in layout.items() if not column.text])
    for name, value in block.defaults.items():
        if name not in layout:
            raise InputError(f"{cells.source}: cannot give a default for '{name}'; {suggest(name, layout)}")
        text = value if isinstance(value, str) else str(value).removesuffix(".0")
        text = text if layout[name].text else text.replace(".", cells.decimals.mark)
        given = cells.columns.get(name, [""] * len(cells))
        cells.columns[name] = [cell if cell.strip() else text for cell in given]
    return cells


def without_return_rows(links: Table) -> tuple[Table, int]:
    """Edge lists often give a link again the other way, with the same figures. Also how many did."""
    figures = [values.tolist() for name, values in links.items() if name not in ("from", "to")]
    waiting, kept = set(), []
    for row, (one, other, *rest) in enumerate(zip(links["from"], links["to"], *figures, strict=True)):
        if (other, one, *rest) not in waiting:
            waiting.add((one, other, *rest))
            kept.append(row)
    return {name: values[kept] for name, values in links.items()}, length_of(links) - len(kept)


def numbered_nodes(count: int) -> list[str]:
    """Names for nodes that have none."""
    return [f"n{number + 1}" for number in range(count)]


def rescale(table: Table, layout: Layout, factors: Mapping[str, float], source: str) -> None:
    """All but arrivals, which are scaled once their origin has been taken off."""
    numeric = [name for name in table if name in layout and not layout[name].text]
    for name, factor in factors.items():
        if name not in numeric:
            raise InputError(f"{source}: cannot scale '{name}'; {suggest(name, numeric)}")
        if name != "arrival":
            table[name] = table[name] * factor


def read_table(
    chunks: Iterable[Cells],
    layout: Layout,
    source: str,
    limit: int,
    known: Known,
    unique: Sequence[str],
    times: Times,
) -> Table:
    """The columns that were given. Arrivals are still the instants that `times` read."""
    parts: list[Table] = []
    seen: set[tuple[Any, ...]] = set()
    count = 0
    for cells in chunks:
        count += len(cells)
        limits.check(count, limit, "rows", source)
        parts.append(part := _read_chunk(cells, layout, known, times))
        keys = zip(*(part[name].tolist() for name in unique if name in part), strict=True)
        for row, key in enumerate(keys):
            if key in seen:
                what = " and ".join(f"{name} '{cells.columns[name][row].strip()}'" for name in unique)
                raise InputError(f"{cells.place(row)}: duplicate row: {what} is given twice")
            seen.add(key)
    if not count:
        raise InputError(f"{source}: the table is empty")
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def length_of(table: Table) -> int:
    return len(next(iter(table.values())))


def with_defaults(table: Table, layout: Layout) -> Table:
    count = length_of(table)
    defaults = {name: column.default for name, column in layout.items() if column.default is not None}
    return {name: np.full(count, float(value)) for name, value in defaults.items()} | table


def _read_chunk(cells: Cells, layout: Layout, known: Known, times: Times) -> Table:
    cells.learn_decimals([name for name, column in layout.items() if not column.text or column.free])
    table: Table = {}
    for name, column in layout.items():
        if name not in cells.columns:
            continue
        if column.free:
            table[name] = cells.either(name)
        elif column.choices:
            codes = {choice: code for code, choice in enumerate(column.choices)}
            table[name] = cells.codes(name, one_of(codes | {"": codes[column.assumed]}), blank=True)
        elif name in known:
            table[name] = cells.codes(name, known[name], blank=column.may_be_blank)
        elif name == "arrival":
            table[name] = times.read(cells, name)
            cells.refuse(np.isnan(table[name][:, 0]), name, "is not a number")
        elif column.text:
            table[name] = np.array(cells.labels(name), object)
        else:
            table[name] = values = cells.numbers(name, infinite=column.default == np.inf)
            cells.refuse(np.isnan(values) & (not column.may_be_blank), name, "is not a number")
            if column.default is not None:
                values[np.isnan(values)] = column.default
            cells.refuse((values < limits.SMALLEST) & column.positive, name, "must be greater than zero")
            cells.refuse((values != np.floor(values)) & column.whole, name, "is not a whole number")
    if "idle_power" in table and "busy_power" in table:
        cells.refuse(table["busy_power"] < table["idle_power"], "busy_power", "is less than idle_power")
    return table
