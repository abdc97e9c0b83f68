"""A table in a CSV file or a workbook, streamed as chunks of cells under their headings."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from scenarios.errors import InputError
from scenarios.files import header
from scenarios.files.cells import Cells, heading, untitled
from scenarios.files.csvfile import Rows, csv_rows, find_delimiter, split
from scenarios.files.decimals import Decimals
from scenarios.files.text import lines_of
from scenarios.files.workbook import Sheet, find_sheet, is_workbook, sheet_rows

CHUNK = 2_000
Mapped = Mapping[str, str | int]
"""For each of our columns, the file's: its heading, or its position from 1."""
Skip = Callable[[InputError], None]
"""Is told of a row that has too many cells, which is then left out and not refused."""


@dataclass
class Grid:
    """A file's rows, with nothing made of them yet."""

    source: str
    unit: str  # line, or row
    first: list[list[str]]  # the first rows, for a look ahead
    rest: Iterator[str] | Rows
    path: Path
    delimiter: str | None = None  # None in a workbook

    @classmethod
    def of(cls, path: Path, sheet: Sheet = None, expected: Collection[str] = ()) -> "Grid":
        if is_workbook(path):
            rows = sheet_rows(path, name := find_sheet(path, sheet))
            start = list(islice(rows, header.FIRST_ROWS))
            grid = cls(f"{path}, sheet {name}", "row", [row for _, row in start], chain(start, rows), path)
        elif sheet is not None:
            raise InputError(f"{path}: only an .xlsx file has a sheet; leave that out")
        else:
            lines = lines_of(path)
            opening = list(islice(lines, header.FIRST_ROWS))
            delimiter = find_delimiter(opening, expected)
            first = [[] if row[:1] == ["sep="] else row for row in split(opening, delimiter)]
            grid = cls(str(path), "line", first, chain(opening, lines), path, delimiter)
        if not any(map(header.filled, grid.first)):
            raise InputError(f"{grid.source}: the file is empty")
        return grid

    def rows_from(self, start: int) -> Rows:
        rest = islice(self.rest, start, None)
        return csv_rows(self.path, rest, self.delimiter, start) if self.delimiter else rest  # type: ignore[arg-type,return-value]

    def place(self, number: int) -> str:
        return f"{self.source}, {self.unit} {number}"

    def decimals(self) -> Decimals:
        return Decimals(self.delimiter or "\t")


def read_chunks(
    path: Path,
    expected: Collection[str],
    mapped: Mapped | None = None,
    sheet: Sheet = None,
    skip: Skip | None = None,
) -> Iterator[Cells]:
    """The rows that are not blank, some at a time.

    The header is the row with the most names that are `expected` or `mapped`, or else the row of words above
    the numbers. A column with no heading is called `column N`.
    """
    theirs = list((mapped or {}).values())
    positions = [each for each in theirs if isinstance(each, int)]
    names = {*expected, *(heading(each) for each in theirs if isinstance(each, str))}
    only_positions = bool(positions) and len(positions) == len(theirs)
    grid = Grid.of(path, sheet, () if only_positions else names)
    score, start = header.by_names(grid.first, names)
    headed = score > only_positions
    if not headed:
        start, headed = header.by_shape(grid.first, names)
        headed |= not only_positions and not any(map(header.is_number, grid.first[start]))
    rows = grid.rows_from(start)
    titles = next(rows)[1] if headed else []
    if not headed or grid.delimiter is None:
        titles += [""] * (max(map(len, grid.first[start:])) - len(titles))
    by_heading = _by_heading(titles, grid.place(start + 1), may_repeat=bool(positions))
    yield from _chunks(grid, rows, by_heading, not positions, skip)


def _by_heading(titles: list[str], place: str, may_repeat: bool) -> dict[str, str]:
    named: dict[str, str] = {}
    for position, title in enumerate(titles, 1):
        name = heading(title)
        if name in named and not may_repeat:
            raise InputError(f"{place}: the column '{name}' is repeated")
        if name and name not in named:
            named[name] = " ".join(title.split())
        else:
            named[untitled(position)] = ""
    return named


def _chunks(
    grid: Grid, numbered: Rows, titles: dict[str, str], strict: bool, skip: Skip | None
) -> Iterator[Cells]:
    width, decimals = len(titles), grid.decimals()

    def cells_of(rows: list[list[str]], numbers: list[int]) -> Cells:
        columns = dict(zip(titles, zip(*rows, strict=True), strict=True))
        cells = Cells(grid.source, dict(columns), lambda row: grid.place(numbers[row]), decimals, titles)
        if strict and grid.delimiter:
            _check_titled(cells)
        return cells

    rows: list[list[str]] = []
    numbers: list[int] = []
    for number, row in numbered:
        if len(row) != width or not row[0].strip():
            if not "".join(row).strip():
                continue
            try:
                row = _to_width(row, width, grid.place(number))
            except InputError as error:
                if not skip:
                    raise
                skip(error)
                continue
        rows.append(row)
        numbers.append(number)
        if len(rows) == CHUNK:
            yield cells_of(rows, numbers)
            rows, numbers = [], []
    if rows:
        yield cells_of(rows, numbers)


def _to_width(row: list[str], width: int, place: str) -> list[str]:
    if "".join(row[width:]).strip():
        raise InputError(
            f"{place}: {len(row)} cells under a header of {width}; "
            "quote any cell that holds the delimiter, such as a decimal comma"
        )
    return row[:width] + [""] * (width - len(row))


def _check_titled(cells: Cells) -> None:
    """Values past a heading, with none of their own, may have been pushed there by a decimal comma."""
    titles = list(cells.titles.values())
    for index, column in enumerate(cells.columns.values()):
        if not titles[index] and any(titles[:index]) and "".join(column).strip():
            first = int(column[0]) if column[0].isdecimal() else 0
            if len(column) == 1 or column != tuple(map(str, range(first, first + len(column)))):
                raise InputError(f"{cells.source}: column {index + 1} has values but no heading")
