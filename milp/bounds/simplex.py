"""The primal simplex method, for small programs that gain a few columns and are solved again.

It is called thousands of times a second, and a call to HiGHS takes longer than all of one here. Its answers
only steer a search: no bound rests on them.
"""

from typing import NamedTuple

import numpy as np

from scenarios.model import Bools, Floats, Ints
from scenarios.simulation.jit import outer_kernel

_GAIN = 1e-11
_PIVOT = 1e-7


class Program(NamedTuple):
    """Minimise cost @ x, for x >= 0 and A x = about 1. A column's entries are all 1, or all -1."""

    cost: Floats  # per column
    sign: Floats
    start: Ints  # a column's rows are `rows[start[column] : start[column + 1]]`
    rows: Ints
    basis: Ints  # per row, a column
    values: Floats  # of those columns
    inverse: Floats  # of the basis, transposed
    duals: Floats
    direction: Floats  # scratch, per row

    @classmethod
    def of(cls, rows: int, columns: int) -> "Program":
        """With room for so many columns. The first are those of the identity, and then of its negative."""
        start, entries = np.arange(columns + 1), np.empty(columns * rows, np.int64)
        entries[:rows] = entries[rows : 2 * rows] = basis = np.arange(rows)
        sign = np.ones(columns)
        sign[rows : 2 * rows] = -1
        values = 1 + 1e-7 * (basis * 0.618034 % 1)  # unequal, so that no two pivots tie
        return cls(np.zeros(columns), sign, start, entries, basis, values, np.eye(rows), *np.zeros((2, rows)))


@outer_kernel
def solve(program: Program, columns: int, new: Bools, new_cost: Floats) -> int:
    """Add columns, given as new x rows, after the first `columns`, and pivot. Returns the work done."""
    cost, sign, start, rows, basis, values, inverse, duals, direction = program
    size = len(basis)
    for column in range(len(new)):
        end = start[columns]
        for row in range(size):
            rows[end] = row
            end += new[column, row]
        cost[columns], start[columns + 1] = new_cost[column], end
        columns += 1
    for row in range(size):  # duals = the basis's costs x its inverse
        total = 0.0
        for place in range(size):
            total += inverse[row, place] * cost[basis[place]]
        duals[row] = total
    work = size * size
    for _ in range(50 * size):
        entering, least = -1, -_GAIN  # the column of least reduced cost
        for column in range(columns):
            total = 0.0
            for entry in range(start[column], start[column + 1]):
                total += duals[rows[entry]]
            if cost[column] - sign[column] * total < least:
                entering, least = column, cost[column] - sign[column] * total
        work += start[columns]
        if entering < 0:
            break
        for place in range(size):
            direction[place] = 0
        for entry in range(start[entering], start[entering + 1]):
            row, factor = rows[entry], sign[entering]
            for place in range(size):
                direction[place] += factor * inverse[row, place]
        leaving, step = -1, np.inf
        for place in range(size):
            if direction[place] > _PIVOT and max(values[place], 0.0) + 1e-13 < step * direction[place]:
                leaving, step = place, (max(values[place], 0.0) + 1e-13) / direction[place]
        if leaving < 0:
            break
        for row in range(size):
            factor = inverse[row, leaving] / direction[leaving]
            values[row] -= step * direction[row]
            if abs(factor) > 1e-13:
                for place in range(size):
                    inverse[row, place] -= factor * direction[place]
                inverse[row, leaving] = factor
                duals[row] += least * factor
                work += size // 4
        basis[leaving], values[leaving] = entering, step
    return work
