"""A table as it was typed: cells by column, and where each row came from."""

import re
import unicodedata
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np

from scenarios.errors import InputError, suggest
from scenarios.files.decimals import Decimals
from scenarios.files.spreadsheet import unescape
from scenarios.model import Bools, Floats, Ints, limits

BLANKS = {"", "none", "null", "na", "n/a", "#n/a", "-"}


def heading(text: str) -> str:
    """A column's name with letter case, spaces and hyphens evened out."""
    return re.sub(r"[\s\-_]+", "_", unicodedata.normalize("NFC", text).strip().casefold())


def untitled(position: int) -> str:
    """What stands for the heading of a column that has none. No heading is like it."""
    return f"column {position}"


def label(text: str) -> str:
    """A name as it is compared and shown."""
    return unescape(unicodedata.normalize("NFC", text).strip())


def one_of(known: Mapping[str, int]) -> Callable[[str], int]:
    """For `Cells.codes`: a fixed set of names in lower case, which a file may have in any."""

    def code_of(name: str) -> int:
        if name.casefold() not in known:
            raise ValueError(f"is unknown; {suggest(name, filter(None, known))}")
        return known[name.casefold()]

    return code_of


class BadCells(InputError):
    """A fault of single rows, which a trace can do without. The message is about the first."""

    rows: Bools


@dataclass
class Cells:
    source: str
    columns: dict[str, Sequence[str]]
    place: Callable[[int], str]  # the file and line of a row
    decimals: Decimals = field(default_factory=lambda: Decimals(","))
    titles: Mapping[str, str] = field(default_factory=dict)  # each heading as it was typed, or empty

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def title(self, column: str) -> str:
        return self.titles.get(column) or column

    def take(self, rows: Sequence[int]) -> "Cells":
        columns = {name: [values[row] for row in rows] for name, values in self.columns.items()}
        return replace(self, columns=dict(columns), place=lambda row: self.place(rows[row]))

    def error(self, row: int, column: str, cause: str) -> InputError:
        return InputError(f"{self.place(row)}: {column} {self.columns[column][row][:60]!r} {cause}")

    def refuse(self, bad: Bools, column: str, cause: str) -> None:
        """Raise for the first bad row, if there is one."""
        if bad.any():
            raise _of_rows(str(self.error(int(bad.argmax()), column, cause)), bad)

    def learn_decimals(self, numeric: Collection[str]) -> None:
        """Show the file's decimal mark all the numbers, before any one column is read."""
        self.decimals.learn(
            chain.from_iterable(self.columns[name] for name in numeric if name in self.columns)
        )

    def numbers(self, column: str, *, infinite: bool = False, signed: bool = False) -> Floats:
        """A column of numbers, finite and not negative unless that is allowed. A blank cell is NaN."""
        cells = self.columns[column]
        try:
            if self.decimals.mark != ".":
                raise ValueError
            values = np.fromiter(map(float, filter(None, cells)), float)
            blank = np.zeros(len(cells), bool)
            if len(values) < len(cells):
                blank = ~np.fromiter(map(bool, cells), bool)
        except ValueError:
            blank = np.array([cell.strip().lower() in BLANKS for cell in cells])
            values = np.array([self._parse(row, column) for row in np.flatnonzero(~blank).tolist()])
        given, values = values, np.full(len(cells), np.nan)
        values[~blank] = given
        self.refuse(np.isnan(values) & ~blank, column, "is not a number")
        self.refuse((values < 0) & (not signed), column, "is negative")
        self.refuse(np.isinf(values) & (not infinite), column, "is not finite")
        too_large = np.isfinite(values) & (values > limits.LARGEST)
        self.refuse(too_large, column, f"is beyond the limit of {limits.LARGEST:g}")
        return values + 0.0  # -0 becomes 0

    def labels(self, column: str, *, blank: bool = False) -> list[str]:
        """A column of names, none `blank` unless that is allowed."""
        cells = self.columns[column]
        cleaned = {cell: label(cell) for cell in dict.fromkeys(cells)}
        for cell, name in cleaned.items():
            if not name and not blank:
                bad = np.array([not cleaned[each] for each in cells])
                raise _of_rows(f"{self.place(cells.index(cell))}: {column} is empty", bad)
            if not name.isprintable() and any(unicodedata.category(letter) == "Cc" for letter in name):
                bad = np.array([each == cell for each in cells])
                self.refuse(bad, column, "holds a line break or other control character")
        return list(map(cleaned.__getitem__, cells))

    def codes(self, column: str, code_of: Callable[[str], int], *, blank: bool = False) -> Ints:
        """A column of names, as their numbers. `code_of` raises ValueError with the cause."""
        names, code = self.labels(column, blank=blank), {}
        for name in dict.fromkeys(names):
            try:
                code[name] = code_of(name)
            except ValueError as cause:
                raise self.error(names.index(name), column, str(cause)) from None
        return np.fromiter(map(code.__getitem__, names), np.int64, len(names))

    def translated(self, column: str, translate: Callable[[str], str], *, blank: bool = False) -> np.ndarray:
        """A column of names, as others. `translate` raises ValueError with the cause."""
        others: dict[str, int] = {}
        codes = self.codes(column, lambda name: others.setdefault(translate(name), len(others)), blank=blank)
        return np.array(list(others))[codes]

    def either(self, column: str) -> np.ndarray:
        """A column that may hold numbers or text, read as both. Only the whole table can tell which."""
        both = np.zeros(len(self), [("text", object), ("number", float), ("is_number", bool)])
        both["text"] = [label(cell) for cell in self.columns[column]]
        with suppress(InputError):
            both["number"], both["is_number"] = self.numbers(column, infinite=True, signed=True), True
        return both

    def _parse(self, row: int, column: str) -> float:
        """NaN for what is no number at all."""
        if (cell := self.columns[column][row]).startswith("="):
            raise self.error(row, column, "is a formula with no saved value; save it from Excel")
        try:
            text = self.decimals.plain(cell)
        except ValueError as cause:
            raise self.error(row, column, str(cause)) from None
        try:
            return float(text)
        except ValueError:
            return np.nan


def _of_rows(message: str, rows: Bools) -> BadCells:
    error = BadCells(message)
    error.rows = rows
    return error
