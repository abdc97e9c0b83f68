"""Tables and remarks for the terminal."""

import textwrap
import unicodedata
from collections.abc import Iterable

from bridge.report.tables import Grid
from scenarios.errors import WARNING

_LINE = 100


def aligned(grid: Grid) -> str:
    lines = [grid.header, *grid.rows]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]

    def padded(index: int, cell: str) -> str:
        space = " " * (widths[index] - _width(cell))
        return cell + space if index < grid.labels else space + cell

    table = ["  ".join(padded(index, cell) for index, cell in enumerate(line)).rstrip() for line in lines]
    return "\n".join([*table, *textwrap.wrap(grid.note, _LINE)])


def wrapped(sentences: Iterable[str]) -> str:
    """One paragraph, and then each warning in its own."""
    said = list(sentences)
    warnings = [each for each in said if each.startswith(WARNING)]
    paragraphs = [" ".join(each for each in said if each not in warnings), *warnings]
    return "\n\n".join(textwrap.fill(each, _LINE) for each in paragraphs if each)


def _width(text: str) -> int:
    """In a terminal's columns, of which an East Asian letter takes two and a combining accent none."""
    letters = (letter for letter in text if not unicodedata.combining(letter))
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in letters)
