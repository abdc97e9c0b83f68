"""Decimal points, decimal commas and digit grouping: settled for a whole file, and never guessed."""

import re
from collections.abc import Iterable

_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}({re.escape(mark)}\d{{3}})+") for mark in ".,"}
_SPACED = re.compile(r"(?<=\d)[\s'\u2019](?=\d{3}(\D|$))")
_FIGURES = re.compile(r"(?!\s*\d\d?\.\d\d?\.\d)[-+\u2212\d.,'\u2019\s]*([eE][-+]?\d+\s*)?")  # and no date
_OTHER = {".": ",", ",": "."}
_USUAL = {",": ".", ";": ","}


class Decimals:
    """The decimal mark of one file, learnt from the first number that shows it."""

    def __init__(self, delimiter: str) -> None:
        self._delimiter = delimiter
        self._mark: str | None = None

    def learn(self, cells: Iterable[str]) -> None:
        if self._mark is None:
            self._mark = next(filter(None, map(_evident_mark, cells)), None)

    @property
    def mark(self) -> str:
        return self._mark or _USUAL.get(self._delimiter, ".")

    def parse(self, cell: str) -> float:
        return float(self.plain(cell))

    def plain(self, cell: str) -> str:
        """With a decimal point and no grouping. A ValueError gives the cause if it might be either of two."""
        text = _SPACED.sub("", cell.strip()).replace("\u2212", "-")
        mark, other = self.mark, _OTHER[self.mark]
        if other in text:
            if _evident_mark(text) == other:
                raise ValueError(f"has a decimal '{other}' where this file has '{mark}'; use one of them")
            whole = text.partition(mark)[0]
            grouping_is_usual = self._mark == "." and self._delimiter == ","
            if _GROUPED[other].fullmatch(whole):
                if not (_evident_mark(text) or grouping_is_usual):
                    raise ValueError(f"is ambiguous: '{other}' may group thousands or be a decimal mark")
                text = text.replace(whole, whole.replace(other, ""), 1)
        return text.replace(mark, ".")


def _evident_mark(cell: str) -> str | None:
    """The decimal mark that a cell proves. `1,234` proves nothing; `0,5` and `1.234.567` prove a comma."""
    last = max(cell.rfind("."), cell.rfind(","))
    if last < 0 or not _FIGURES.fullmatch(cell):
        return None
    mark = cell[last]
    if not _GROUPED[mark].fullmatch(cell.strip()):
        return mark
    return _OTHER[mark] if cell.count(mark) > 1 else None
