"""Tables that the user wrote out, as rows or CSV files: checked cell by cell, and turned into arrays."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from scenarios.errors import InputError, suggest
from scenarios.files.cells import Cells, heading, one_of
from scenarios.files.csvfile import read_chunks
from scenarios.model import Table, limits
from scenarios.model.columns import Column, Layout
from scenarios.model.tables import TIERS

_REMARKS = (
    "index",
    "id",
    "row",
    "request",
    "#",
    "no",
    "no.",
    "unnamed:_0",
    "note",
    "notes",
    "comment",
    "comments",
)
"""Columns that any table may have, and that are not read."""

TIER_CODES: dict[str, int] = {tier: code for code, tier in enumerate(TIERS)}
Known = Mapping[str, Callable[[str], int]]
"""By column, what gives each name its number."""


def row_cells(
    rows: Sequence[Mapping[str, Any]], layout: Layout, place: Callable[[int], str]
) -> Iterator[Cells]:
    """A list of rows as cells. A column that only some rows give takes its default in the others."""
    if not rows:
        return
    evened = [{heading(key): value for key, value in row.items()} for row in rows]
    cells = Cells(place(0), {}, place)
    for index, row in enumerate(evened):
        if len(row) != len(rows[index]):
            raise InputError(f"{place(index)}: a column is repeated in another spelling")
        for name in row:
            if name not in cells.columns:
                _check_known(name, layout, place(index))
                column = layout.get(name, Column(""))
                default = column.assumed if column.default is None else column.default
                values = (each.get(name, default) for each in evened)
                cells.columns[name] = ["" if value is None else str(value) for value in values]
    yield cells


def file_cells(path: Path, layout: Layout, mapping: Mapping[str, str]) -> Iterator[Cells]:
    for cells in read_chunks(path, [*map(heading, mapping.values()), *layout]):
        if mapping:
            rename(cells, layout, mapping)
        # A column of the user's own is passed over only if it cannot be one of ours under another name.
        missing = {
            each.text
            for name, each in layout.items()
            if name not in cells.columns and each.since == 1 and not each.free
        }
        for name, values in cells.columns.items():
            if name not in layout and _is_text(values) in missing:
                _check_known(name, layout, str(path), " (or choose columns: {csv: FILE, columns: {...}})")
        yield cells


def rename(cells: Cells, ours: Iterable[str], mapping: Mapping[str, str]) -> None:
    """Keep only our columns, each from the file's column that `mapping` names, or else of the same name."""
    known, theirs = list(ours), cells.columns
    taken = set(map(heading, mapping.values()))
    cells.columns = {name: theirs[name] for name in known if name in theirs and name not in taken}
    for name, source in mapping.items():
        if name not in known:
            raise InputError(f"{cells.source}: cannot map a column to '{name}'; {suggest(name, known)}")
        if heading(source) not in theirs:
            raise InputError(f"{cells.source}: there is no column '{source}'; {suggest(source, theirs)}")
        cells.columns[name] = theirs[heading(source)]


def rescale(table: Table, layout: Layout, factors: Mapping[str, float], source: str) -> None:
    numeric = [name for name in table if name in layout and not layout[name].text]
    for name, factor in factors.items():
        if name not in numeric:
            raise InputError(f"{source}: cannot scale '{name}'; {suggest(name, numeric)}")
        table[name] = table[name] * factor


def read_table(
    chunks: Iterable[Cells],
    layout: Layout,
    source: str,
    limit: int,
    known: Known,
    unique: Sequence[str] = (),
) -> Table:
    """The columns that were given."""
    parts: list[Table] = []
    seen: set[tuple[Any, ...]] = set()
    count = 0
    for cells in chunks:
        count += len(cells)
        limits.check(count, limit, "rows", source)
        parts.append(part := _read_chunk(cells, layout, known))
        for row, key in enumerate(zip(*(part[name].tolist() for name in unique), strict=True)):
            if key in seen:
                what = " and ".join(f"{name} '{cells.columns[name][row].strip()}'" for name in unique)
                raise InputError(f"{cells.place(row)}: duplicate row: {what} is given twice")
            seen.add(key)
    if count and not parts[0]:
        raise InputError(f"{source}: it has none of the columns {', '.join(list(layout)[:10])}")
    if not count:
        raise InputError(f"{source}: the table is empty")
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def length_of(table: Table) -> int:
    return len(next(iter(table.values())))


def with_defaults(table: Table, layout: Layout) -> Table:
    count = length_of(table)
    defaults = {name: column.default for name, column in layout.items() if column.default is not None}
    return {name: np.full(count, float(value)) for name, value in defaults.items()} | table


def _read_chunk(cells: Cells, layout: Layout, known: Known) -> Table:
    cells.learn_decimals([name for name, column in layout.items() if not column.text or column.free])
    table: Table = {}
    for name, column in layout.items():
        if name not in cells.columns:
            if column.required:
                raise InputError(f"{cells.source}: the column '{name}' is missing")
        elif column.free:
            table[name] = cells.either(name)
        elif column.choices:
            codes = {choice: code for code, choice in enumerate(column.choices)}
            table[name] = cells.codes(name, one_of(codes | {"": codes[column.assumed]}), blank=True)
        elif name in known:
            table[name] = cells.codes(name, known[name], blank=column.may_be_blank)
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


def _is_text(cells: Sequence[str]) -> bool:
    return not next(filter(None, cells), "").lstrip(" +-.")[:1].isdigit()


def _check_known(name: str, layout: Layout, place: str, fix: str = "") -> None:
    if name not in layout and name not in _REMARKS:
        raise InputError(f"{place}: unknown column '{name}'; {suggest(name, layout)}{fix}")
