"""Totals and footnotes, as a spreadsheet has under a table, which are no part of it."""

import math
import re
from collections.abc import Collection, Sequence
from contextlib import suppress

from scenarios.files.cells import Cells
from scenarios.files.header import is_number
from scenarios.files.tablefile import CHUNK

_TOTAL = re.compile(r"((grand |sub[ -]?)?total(s|e|es)?|totaux|gesamt)(\s*[:(].*|\s\D*)?", re.IGNORECASE)
_FIGURE = re.compile(r"(sum|summe|somme|suma|average|avg|mean|min|max|minimum|maximum):?", re.IGNORECASE)
_HINT = re.compile("tota|gesamt")
_SENTENCE = re.compile(r"^[*#]|: |( \S+){3}")
_FOOT = 6


def without_totals(cells: Cells, names: Collection[str], is_first: bool, remarks: list[str]) -> Cells:
    """`names` are the columns that are read as text, where `Total` may be a name like any other."""
    if not cells.columns:
        return cells
    found: list[int] = []
    for row in _candidates(cells):
        above = [each for each in range(row) if each not in found] if is_first else None
        if _sums_up(cells, row, above, names, remarks):
            found.append(row)
            remarks.append(f"{cells.place(row)}: left out, as a row of totals.")
        elif _is_footnote(cells, row):
            found.append(row)
            remarks.append(f"{cells.place(row)}: left out, as a footnote.")
    return cells.take([row for row in range(len(cells)) if row not in found]) if found else cells


def is_figure(title: str) -> bool:
    """Whether a heading is that of a total, a mean or the like."""
    return bool(_TOTAL.fullmatch(title) or _FIGURE.fullmatch(title))


def _is_footnote(cells: Cells, row: int) -> bool:
    """A sentence alone in its row, under rows that have more."""
    first, *others = cells.columns.values()
    is_alone = not any(values[row].strip() for values in others)
    return is_alone and bool(_SENTENCE.search(first[row].strip())) and any(each[0].strip() for each in others)


def _candidates(cells: Cells) -> list[int]:
    """The rows at the foot, and any that start with `Total`."""
    first = next(iter(cells.columns.values()))
    rows = set(range(max(len(cells) - _FOOT, 0), len(cells)) if len(cells) != CHUNK else ())
    if _HINT.search("".join(first).lower()):
        rows.update(row for row, cell in enumerate(first) if _TOTAL.fullmatch(cell.strip()))
    return sorted(rows)


def _sums_up(
    cells: Cells, row: int, above: list[int] | None, names: Collection[str], remarks: list[str]
) -> bool:
    """`above` are all the table's earlier rows, if this chunk has them."""
    words = {name: values[row].strip() for name, values in cells.columns.items() if values[row].strip()}
    column, word = next(((name, cell) for name, cell in words.items() if not is_number(cell)), ("", ""))
    if _TOTAL.fullmatch(word):
        if column not in names:
            return column == next(iter(words)) or above is None or _agrees(cells, row, above, 1)
        if cells.columns[column].count(cells.columns[column][row]) > 1:
            return False
        if above is None or _agrees(cells, row, above, 1):
            return True
        remarks.append(f"{cells.place(row)}: '{word}' is read like any row, as it sums none of the columns.")
    elif _FIGURE.fullmatch(word) and cells.columns[column].count(cells.columns[column][row]) == 1:
        if above is None:
            return column not in names and column == next(iter(words))
        is_label = column == next(iter(words)) and column not in names
        if column in names and all(values[row].strip() for values in cells.columns.values()):
            # A full row is more likely a node called Max, or a task of the kind mean, unless it is a sum.
            return word.lower().startswith(("su", "so")) and _agrees(cells, row, above, 2, every=True)
        return _agrees(cells, row, above, 1 if is_label else 2, word)
    elif not word and above and row == len(cells) - 1:
        # With no label, it must lack the first cell, which every other row has.
        first = next(iter(cells.columns.values()))
        is_bare = not first[row].strip() and all(first[each].strip() for each in above)
        return is_bare and _agrees(cells, row, above, 2, every=True)
    return False


def _agrees(
    cells: Cells, row: int, above: list[int], least: int, word: str = "", every: bool = False
) -> bool:
    """Whether a number in the row is the sum of the `least` or more above it, or what `word` calls it."""
    agreed = []
    for values in cells.columns.values():
        if own := _numbers(cells, [values[row]]):
            earlier = _numbers(cells, [values[each] for each in above])
            figure = _figure(word.lower(), earlier) if len(earlier) >= least else math.nan
            agreed.append(bool(own[0] or every) and math.isclose(own[0], figure, rel_tol=0.005))
    return bool(agreed) and (all(agreed) if every else any(agreed))


def _figure(word: str, values: list[float]) -> float:
    if word.startswith(("av", "mean")):
        return sum(values) / len(values)
    return min(values) if word.startswith("min") else max(values) if word.startswith("max") else sum(values)


def _numbers(cells: Cells, texts: Sequence[str]) -> list[float]:
    values = []
    for text in texts:
        with suppress(ValueError):
            values.append(cells.decimals.parse(text))
    return values
