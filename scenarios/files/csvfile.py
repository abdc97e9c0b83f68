"""The rows of a text file, streamed, and the delimiter between their cells."""

import csv
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from scenarios.errors import InputError
from scenarios.files.header import by_names

Rows = Iterator[tuple[int, list[str]]]
"""Each row's line, and its cells."""


def csv_rows(path: Path, lines: Iterable[str], delimiter: str, skipped: int = 0) -> Rows:
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            yield skipped + reader.line_num, row
    except csv.Error as error:
        raise InputError(f"{path}, line {skipped + reader.line_num}: not valid CSV: {error}") from None


def split(lines: Iterable[str], delimiter: str) -> list[list[str]]:
    """Each line by itself, so that a stray quote in a title spoils no other."""
    limit = csv.field_size_limit()
    cut = (line[:limit].strip() if delimiter == " " else line[:limit] for line in lines)
    return [next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []) for line in cut]


def find_delimiter(lines: Sequence[str], expected: Collection[str] = ()) -> str:
    """The one that shows the most expected names, or else the one that splits the most lines alike."""
    found = {delimiter: by_names(split(lines, delimiter), expected) for delimiter in ",;\t|"}
    best = max(found, key=lambda delimiter: (found[delimiter][0], -found[delimiter][1]))
    if found[best][0]:
        return best
    used = [line for line in lines if line.strip()]
    for delimiter in "\t;|, ":  # a comma may be a decimal mark, and a space may be part of a name
        widths = Counter(len(row) for row in split(used, delimiter))
        if widths.total() - widths[1] > widths[1]:
            return delimiter
    return ","
