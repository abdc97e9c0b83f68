"""One pass over a trace, which accounts for every row and every column."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np

from scenarios.errors import InputError
from scenarios.files.cells import BadCells, Cells
from scenarios.files.tablefile import CHUNK, Mapped
from scenarios.files.workbook import Sheet
from scenarios.model import Bools, Table
from scenarios.sources.selection import Selection
from scenarios.sources.traces.records import read_records

_BAD = "that cannot be read"
_FEW, _FEW_SHARE = 10, 0.05
"""Bad rows are a few if they are within either, and no more than the others."""


@dataclass
class Batch:
    """Some of a trace's rows, read."""

    ids: Sequence[str]
    table: Table
    unusable: dict[str, Bools] = field(default_factory=dict)  # rows to leave out, by reason
    last: Bools | None = None  # rows to draw only if the others run out

    @cached_property
    def usable(self) -> Bools:
        return ~np.any([np.zeros(len(self.ids), bool), *self.unusable.values()], axis=0)


Read = Callable[[Cells, Sequence[int]], Batch]
"""Reads the selected columns, given each row's number in the table, from 0."""


@dataclass
class Tally:
    """What became of a file."""

    rows: int = 0
    unusable: dict[str, int] = field(default_factory=dict)  # rows, by reason
    notes: list[str] = field(default_factory=list)

    def count(self, reason: str, rows: int) -> None:
        self.unusable[reason] = self.unusable.get(reason, 0) + rows

    def account(self, uses: dict[str, int]) -> str:
        """Where every row went, given how many instances were put to each use."""
        rest = self.rows - sum(self.unusable.values()) - sum(uses.values())
        left_out = {**self.unusable, "not drawn, or a further row of an instance": rest}
        used = ", ".join(f"{count:,} {use}" for use, count in uses.items())
        reasons = "; ".join(f"{count:,} {reason}" for reason, count in left_out.items() if count)
        return f"{self.rows:,} rows: {used or 'none usable'}. Left out: {reasons or 'none'}."


class Scan:
    """The `tally` is complete once the batches have run out."""

    def __init__(self, path: Path, mapped: Mapped | None = None, sheet: Sheet = None) -> None:
        self._path, self._mapped, self._sheet = path, mapped or {}, sheet
        self.tally, self._first_fault = Tally(), ""

    def batches(
        self, expected: Collection[str], recognise: Callable[[Cells], tuple[Selection, Read]]
    ) -> Iterator[Batch]:
        """`recognise` is shown the first rows, and says how to read the file."""
        chunks = read_records(self._path, expected, self._mapped, self._sheet, self._skip)
        if (first := next(chunks, None)) is None:
            self._refuse_many()
            return
        (selection, read), done = recognise(first), 0
        for cells in selection.chunks(chain([first], chunks)):
            if batch := self._without_bad_rows(cells, range(done, done + len(cells)), read):
                self._count(batch)
                yield batch
            elif not done and len(cells) == CHUNK:
                self._refuse_many()
            done += len(cells)
        self._refuse_many()
        self.tally.notes += selection.notes(str(self._path))
        if self._first_fault:
            self.tally.notes.append(f"The first row that cannot be read is {self._first_fault}.")

    def _without_bad_rows(self, cells: Cells, rows: Sequence[int], read: Read) -> Batch | None:
        while rows:
            try:
                return read(cells, rows)
            except BadCells as error:
                self._skip(error, int(error.rows.sum()))
                good = np.flatnonzero(~error.rows).tolist()
                cells, rows = cells.take(good), [rows[each] for each in good]
        return None

    def _skip(self, error: InputError, rows: int = 1) -> None:
        self._first_fault = self._first_fault or str(error)
        self.tally.rows += rows
        self.tally.count(_BAD, rows)

    def _count(self, batch: Batch) -> None:
        left = np.ones(len(batch.ids), bool)
        self.tally.rows += len(left)
        for reason, rows in batch.unusable.items():
            self.tally.count(reason, int((rows & left).sum()))
            left &= ~rows

    def _refuse_many(self) -> None:
        bad, rows = self.tally.unusable.get(_BAD, 0), self.tally.rows
        if bad > min(max(_FEW, _FEW_SHARE * rows), rows / 2):
            raise InputError(
                f"{self._first_fault}. {bad:,} of {rows:,} rows cannot be read: too many to leave out"
            )
