"""Where a table starts among a file's first rows, and whether it starts with a header."""

import re
from collections.abc import Collection, Sequence

from scenarios.files.cells import BLANKS, heading

FIRST_ROWS = 50
Row = Sequence[str]
_NUMBER = re.compile(r"[-+\u2212]?[.,]?\d[\d.,'\u2019\s]*(e[-+]?\d+)?|\+?inf(inity)?", re.IGNORECASE)


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.strip()))


def filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def by_names(rows: Sequence[Row], expected: Collection[str]) -> tuple[int, int]:
    """The most expected names in any row, and the first row that has so many."""
    best, found = 0, 0
    for number, row in enumerate(rows):
        score = len({heading(cell.strip().strip('"')) for cell in row}.intersection(expected))
        is_data = score == 1 and any(map(is_number, row)) and any(filled(each) > 1 for each in rows[:number])
        if score > best and not is_data:
            best, found = score, number
    return best, found


def by_shape(rows: Sequence[Row], expected: Collection[str]) -> tuple[int, bool]:
    """The table's first row, and whether that is a header: a row of words above the first numbers."""
    used = [number for number, row in enumerate(rows) if filled(row)]
    data = next((number for number in used if any(map(is_number, rows[number]))), None)
    if data is None:  # a table of names
        score, header = by_names(rows, expected)
        widest = max(used, key=lambda number: min(filled(rows[number]), 2))
        return (header, True) if score > 1 else (widest, False)
    above = [number for number in used if number < data]
    if not above or is_title(rows[above[-1]], rows[data]):
        return data, False
    words = {cell.strip().lower() for cell in rows[above[-1]]} - {""}
    return above[-1], words.isdisjoint(BLANKS)


def is_title(row: Row, below: Row) -> bool:
    """Whether a row is too short to head another. A header may lack the heading of an index."""
    return filled(row) < max(filled(below) - 1, min(filled(below), 2))
