"""A matrix with a row for each kind and a column for each node, such as one of expected times to compute."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np

from scenarios.errors import InputError
from scenarios.files.cells import BLANKS, Cells, heading
from scenarios.files.header import filled, is_number, is_title
from scenarios.files.tablefile import Grid
from scenarios.files.workbook import Sheet
from scenarios.model import Floats, Table, limits
from scenarios.sources.totals import is_figure
from scenarios.sources.written import numbered_nodes

_CORNERS = {"", "kind", "kinds", "task", "tasks", "task_id", "job", "type", "task_type", "id", "#"}
_Lines = list[tuple[int, list[str]]]


@dataclass(frozen=True)
class Matrix:
    source: str
    factors: Floats  # kinds x nodes
    kinds: list[str] | None  # the headings, if there are any
    nodes: list[str] | None
    totals: Sequence[str] = ()  # the headings of rows and columns that were left out

    def node_cells(self) -> Cells:
        """Machines that run one request at a time, at 1 MI/s, so that an entry is a time in seconds."""
        if self.factors.shape[1] == 1 and not self.nodes:
            cause = "one value a line does not show how many nodes there are"
            raise InputError(f"{self.source}: {cause}; add a first line `ROWS COLUMNS`, or give nodes")
        names = self.nodes or numbered_nodes(self.factors.shape[1])
        return self._cells(name=names, mips=["1"] * len(names), queue=["fifo"] * len(names))

    def request_cells(self) -> Cells:
        """One request of 1 MI for each row."""
        return self._cells(kind=self.row_kinds, length=["1"] * len(self.factors))

    @property
    def row_kinds(self) -> list[str]:
        return self.kinds or [str(row + 1) for row in range(len(self.factors))]

    def named_for(self, asked: Sequence[str]) -> tuple["Matrix", str]:
        """With the requests' kinds as the headings that its rows lack, and what is to be said of that."""
        if self.kinds or not asked:
            return self, ""
        count = len(self.factors)
        if all(kind.isdecimal() for kind in asked):
            first = int("0" not in asked)
            kinds = [str(row + first) for row in range(count)]
            for kind in sorted(set(asked) - set(kinds)):
                raise InputError(
                    f"{self.source}: no row for kind {kind}; its rows are {first} to {kinds[-1]}"
                )
            said = f"its rows are taken as kinds {first} to {kinds[-1]}" if len(asked) < count else ""
            return replace(self, kinds=kinds), said
        if len(asked) != count:
            cause = f"{count:,} rows for {len(asked):,} kinds; start each row with its kind"
            raise InputError(f"{self.source}: {cause}")
        shown = ", ".join(asked[:10]) + ", ..." * (count > 10)
        said = f"its rows are taken in the requests' order of kinds: {shown}"
        return replace(self, kinds=list(asked)), said

    def slowdown(self, kind_of: Callable[[str], int], node_of: Callable[[str], int]) -> Table:
        rows, columns = self.factors.shape
        kind = self._cells(kind=self.row_kinds).codes("kind", kind_of)
        node = self._cells(node=self.nodes).codes("node", node_of) if self.nodes else np.arange(columns)
        return {"kind": kind.repeat(columns), "node": np.tile(node, rows), "factor": self.factors.ravel()}

    def _cells(self, **columns: Sequence[str]) -> Cells:
        return Cells(self.source, columns, lambda _: self.source)


def read_matrix(path: Path, sheet: Sheet, nodes: Sequence[str], transposed: bool) -> Matrix:
    """`nodes` are the scenario's, if it has its own."""
    matrix = _read(Grid.of(path, sheet), () if transposed else nodes)
    if transposed:
        matrix = Matrix(matrix.source, matrix.factors.T, matrix.nodes, matrix.kinds)
    matrix = _without_totals(matrix)
    if nodes and not matrix.nodes and (width := matrix.factors.shape[1]) != len(nodes):
        fix = "head each with its node, or if its rows are nodes add transposed: true"
        raise InputError(f"{matrix.source}: {width} columns for {len(nodes)} nodes; {fix}")
    if matrix.kinds and set(matrix.kinds) <= set(nodes) and not set(matrix.nodes or nodes) <= set(nodes):
        raise InputError(f"{matrix.source}: its rows are nodes; add transposed: true")
    return matrix


def _without_totals(matrix: Matrix) -> Matrix:
    """Without a last row or column that is headed as the sum or the mean of the others, and is so."""
    factors, headings, totals = matrix.factors, [matrix.kinds, matrix.nodes], []
    for axis, names in enumerate(headings):
        while names and len(names) > 2 and is_figure(names[-1]):
            rest, last = np.delete(factors, -1, axis), factors.take(-1, axis)
            if not any(np.allclose(last, figure, 0.005) for figure in (rest.sum(axis), rest.mean(axis))):
                break
            totals.append(names[-1])
            factors, headings[axis] = rest, (names := names[:-1])
    return Matrix(matrix.source, factors, headings[0], headings[1], totals)


def _read(grid: Grid, nodes: Sequence[str]) -> Matrix:
    lines = _lines(grid)
    top, left = None, None
    if folded := _folded(grid, lines, len(nodes)):
        lines = folded
    else:
        if not _are_values(lines[0][1][1:] or lines[0][1]) or _heads(lines, nodes):
            top = lines.pop(0)[1]
        if not lines:
            raise InputError(f"{grid.source}: the table is empty")
        if _has_row_headings(lines, top, nodes):
            left, lines = [row[0] for _, row in lines], [(number, row[1:]) for number, row in lines]
            top = top and top[len(top) > max(len(row) for _, row in lines) :]
    width = len(top) if top else max(len(row) for _, row in lines)
    factors = _factors(grid, lines, width)
    return Matrix(grid.source, factors, _names(grid, "kind", left), _names(grid, "node", top))


def _lines(grid: Grid) -> _Lines:
    """Without titles, blank rows, and blank columns at either side."""
    start = next(number for number, row in enumerate(grid.first) if filled(row))
    lines, count = [], 0
    for number, row in grid.rows_from(start):
        limits.check(count := count + len(row), 2 * limits.FACTORS, "cells", grid.source)
        if filled(row):
            lines.append((number, [cell.strip() for cell in row]))
    widest = max((row for _, row in lines), key=filled)
    while len(lines) > 1 and not any(map(is_number, lines[0][1])) and is_title(lines[0][1], widest):
        del lines[0]
    used = [index for _, row in lines for index, cell in enumerate(row) if cell]
    first, last = min(used), max(used) + 1
    if grid.delimiter is None:
        lines = [(number, row + [""] * (last - len(row))) for number, row in lines]
    return [(number, row[first:last]) for number, row in lines]


def _folded(grid: Grid, lines: _Lines, nodes: int) -> _Lines | None:
    """Values that run on row by row, after a line with the two sizes or else for a known number of nodes."""
    sizes, body = " ".join(lines[0][1]).split(), lines[1:]
    values = [(number, cell) for number, row in body for cell in row if cell]
    is_list = len(values) == len(body)
    has_sizes = len(sizes) in (2, 3) and all(map(str.isdecimal, sizes))
    if has_sizes and body and all(filled(row) != len(sizes) for _, row in body):
        rows, width = int(sizes[0]), int(sizes[1])
        if rows * width != len(values):
            if not is_list:
                return None
            raise InputError(
                f"{grid.source}: it starts with {rows} x {width}, but has {len(values):,} values"
            )
    elif is_list and nodes > 1 and len(sizes) == 1 and is_number(sizes[0]) and not len(lines) % nodes:
        values, width = [(lines[0][0], sizes[0]), *values], nodes
    else:
        return None
    starts = range(0, len(values), width)
    return [(values[at][0], [cell for _, cell in values[at : at + width]]) for at in starts]


def _are_values(cells: Sequence[str]) -> bool:
    return all(is_number(cell) or cell.lower() in BLANKS for cell in cells)


def _heads(lines: _Lines, nodes: Sequence[str]) -> bool:
    """Whether a first row of numbers is the nodes' names."""
    (_, row), below = lines[0], [row[0] for _, row in lines[1:]]
    is_corner = heading(row[0]) in _CORNERS and all(below) and all(map(str.isdecimal, row[1:]))
    return bool(below) and (is_corner or (row == list(nodes) and len(row) > 1))


def _has_row_headings(lines: _Lines, top: list[str] | None, nodes: Sequence[str]) -> bool:
    first, width = [row[0] for _, row in lines], max(len(row) for _, row in lines)
    if top:
        is_corner = heading(top[0]) in _CORNERS or (len(top) == len(nodes) + 1 > 1)
        return width > len(top) or not _are_values(first) or (is_corner and top[0] not in nodes)
    counts = any(first == [str(row + start) for row in range(len(first))] for start in (0, 1))
    return not any(map(is_number, first)) or (counts and width == len(nodes) + 1 > 1)


def _factors(grid: Grid, lines: _Lines, width: int) -> Floats:
    for number, row in lines:
        if len(row) != width:
            raise InputError(f"{grid.place(number)}: {len(row)} values, where there are {width} columns")
    limits.check(len(lines) * width, limits.FACTORS, "kinds x nodes", grid.source)
    flat = list(chain.from_iterable(row for _, row in lines))

    def place(index: int) -> str:
        return f"{grid.place(lines[index // width][0])}, value {index % width + 1}"

    cells = Cells(grid.source, {"factor": flat}, place, grid.decimals())
    cells.learn_decimals(["factor"])
    factors = cells.numbers("factor")
    cells.refuse(np.isnan(factors), "factor", "is not a number; a matrix needs every entry")
    cells.refuse(factors < limits.SMALLEST, "factor", "must be greater than zero")
    return factors.reshape(-1, width)


def _names(grid: Grid, what: str, headings: list[str] | None) -> list[str] | None:
    if headings is None:
        return None
    names, seen = Cells(grid.source, {what: headings}, lambda _: grid.source).labels(what), set()
    for name in names:
        if name in seen:
            raise InputError(f"{grid.source}: the {what} '{name}' is given twice")
        seen.add(name)
    return names
