"""CSV files, streamed: the delimiter and the header are found by the column names that are expected."""

import csv
from collections.abc import Collection, Iterator
from itertools import chain, islice
from pathlib import Path

from scenarios.errors import InputError
from scenarios.files.cells import Cells, heading
from scenarios.files.decimals import Decimals
from scenarios.files.text import lines_of

CHUNK = 2_000
_DELIMITERS = ",;\t|"
_TITLE_LINES = 50


def read_chunks(path: Path, expected: Collection[str]) -> Iterator[Cells]:
    """The rows that are not blank, some at a time. A column with no heading is left out if it is an index."""
    lines = lines_of(path)
    start = list(islice(lines, _TITLE_LINES))
    skipped, delimiter = _find_header(path, start, expected)
    reader = csv.reader(chain(start[skipped:], lines), delimiter=delimiter, skipinitialspace=True)
    decimals = Decimals(delimiter)
    try:
        header = [heading(cell) for cell in next(reader)]
        if repeated := [name for name in header if name and header.count(name) > 1]:
            raise InputError(f"{path}, line {skipped + 1}: the column '{repeated[0]}' is repeated")
        width = len(header)
        rows: list[list[str]] = []
        numbers: list[int] = []
        for row in reader:
            if len(row) != width or not row[0].strip():
                if not "".join(row).strip():
                    continue
                row = _to_width(row, header, f"{path}, line {skipped + reader.line_num}")
            rows.append(row)
            numbers.append(skipped + reader.line_num)
            if len(rows) == CHUNK:
                yield _cells(path, header, rows, numbers, decimals)
                rows, numbers = [], []
        if rows:
            yield _cells(path, header, rows, numbers, decimals)
    except csv.Error as error:
        raise InputError(f"{path}, line {skipped + reader.line_num}: not valid CSV: {error}") from None


def _find_header(path: Path, lines: list[str], expected: Collection[str]) -> tuple[int, str]:
    """The first line, and the delimiter, that give the most expected names."""
    best, found = 0, (0, ",")
    for number, line in enumerate(lines):
        for delimiter in _DELIMITERS:
            names = {heading(cell.strip().strip('"')) for cell in line.split(delimiter)}
            if (score := len(names.intersection(expected))) > best:
                best, found = score, (number, delimiter)
    if not best:
        cause = "found no header line" if "".join(lines).strip() else "the file is empty"
        raise InputError(f"{path}: {cause}; expected columns such as {', '.join(list(expected)[:10])}")
    return found


def _to_width(row: list[str], header: list[str], place: str) -> list[str]:
    if "".join(row[len(header) :]).strip():
        raise InputError(
            f"{place}: {len(row)} cells under a header of {len(header)}; "
            "quote any cell that holds the delimiter, such as a decimal comma"
        )
    return row[: len(header)] + [""] * (len(header) - len(row))


def _cells(
    path: Path, header: list[str], rows: list[list[str]], numbers: list[int], decimals: Decimals
) -> Cells:
    cells = Cells(str(path), {}, lambda row: f"{path}, line {numbers[row]}", decimals)
    for index, (name, column) in enumerate(zip(header, zip(*rows, strict=True), strict=True)):
        if name:
            cells.columns[name] = column
        elif any(header[:index]) and "".join(column).strip() and not _is_index(column):
            raise InputError(f"{path}: column {index + 1} has values but no heading")
    return cells


def _is_index(column: tuple[str, ...]) -> bool:
    first = int(column[0]) if column[0].isdecimal() else 0
    return len(column) > 1 and column == tuple(map(str, range(first, first + len(column))))
