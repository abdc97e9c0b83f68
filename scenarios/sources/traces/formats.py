"""How a trace of requests is read: our own columns, and those of a public trace that it is recognised as."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from scenarios.errors import InputError
from scenarios.files.cells import Cells, heading, label
from scenarios.files.tablefile import Mapped
from scenarios.files.times import Times
from scenarios.model import Table
from scenarios.model.columns import Column, Layout
from scenarios.model.tables import REQUESTS
from scenarios.sources.blocks import RequestsBlock
from scenarios.sources.labels import Tiers
from scenarios.sources.selection import Selection
from scenarios.sources.traces import alibaba, google
from scenarios.sources.traces.scanning import Batch, Read, Scan

LAYOUT: Layout = REQUESTS | {"id": Column("It joins the rows of one instance.", text=True)}
_THEIRS = [*google.EVENT_COLUMNS, *google.COLUMNS_OF_2011.values(), *alibaba.POD_COLUMNS]
_ENDLESS = {"duration": "with no lifetime", "deadline": "with a deadline of 0"}
"""Columns in which a blank means never, and why a row with 0 there is left out."""


@dataclass
class RequestTrace:
    """One reading of a file. Its tiers, kinds and gateways stay names, and its arrivals instants."""

    path: Path
    digest: str
    block: RequestsBlock
    selection: Selection  # of our columns, and the extra ones
    known: Tiers
    times: Times = field(default_factory=Times)
    _public: Callable[[Cells], Batch] | None = None  # reads a public trace's own columns
    _events: google.Events | None = None
    _ours: Layout = field(default_factory=dict)

    def batches(self, scan: Scan) -> Iterator[Batch]:
        columns = None
        for batch in scan.batches([*self.selection.layout, *_THEIRS], self._recognise):
            columns = columns or set(batch.table)
            for name in sorted(batch.table.keys() - columns):
                raise InputError(
                    f"{self.path}: the first rows have no {name}, but later ones do; give it to all"
                )
            yield batch

    def finished(self, sample: Table) -> tuple[Table, list[str]]:
        """With what only the whole file could tell. Also what is to be said of that."""
        if not self._events or google.PRIORITY not in sample:
            return sample, []
        priority = sample.pop(google.PRIORITY)
        if "tier" not in sample:
            try:
                sample["tier"] = self._events.tiers(priority, self.block.tiers, self._tier)
            except ValueError as cause:
                raise InputError(f"{self.path}: tiers: {cause}") from None
        return sample, [f"{self.path}: {remark}." for remark in self._events.remarks]

    def _recognise(self, cells: Cells) -> tuple[Selection, Read]:
        mapped, layout = set(map(heading, self.block.columns)), self.selection.layout
        ignored = self.selection.ignored(cells)
        kept = {name: each for name, each in cells.columns.items() if name not in ignored}
        cells = replace(cells, columns=kept)
        present = {*cells.columns, *mapped}
        if "cpu" not in mapped and (renamed := google.recognised(cells)) is not None:
            self._public = self._events = google.Events()
            return self._beside(cells, google.EVENT_COLUMNS, {"cpu", "memory", "tier"}, renamed), self._read
        are_pods = "cpu" not in mapped and alibaba.are_pods(cells)
        if self.block.tiers and "tier" not in present and not (are_pods and "qos" in present):
            raise InputError(f"{self.path}: tiers needs a tier column; name it with columns: {{tier: ...}}")
        if are_pods:
            alibaba.check_qos(cells, () if "tier" in mapped else self.block.tiers)
            self._public = lambda cells: alibaba.pods(cells, self.times, self._tier)
            return self._beside(cells, alibaba.POD_COLUMNS, alibaba.supplied(cells), {}), self._read
        is_bare = present.isdisjoint(layout.keys() - {"id"})
        self._ours = {name: each for name, each in layout.items() if name != "id" or not is_bare}
        return replace(self.selection, layout=self._ours, supplied=["id"]), self._read

    def _beside(self, cells: Cells, theirs: Sequence[str], supplied: set[str], renamed: Mapped) -> Selection:
        """A public trace's columns, and any of ours that it has besides. No other is judged by its looks."""
        given = self.selection.mapped
        names = {*map(heading, given), *(cells.columns.keys() - {*supplied, "id"})}
        self._ours = {name: column for name, column in self.selection.layout.items() if name in names}
        layout = {name: Column("", text=name in ("name", "qos")) for name in theirs} | self._ours
        kept = {name: name for name in theirs if name in cells.columns}  # even if it is mapped to one of ours
        mapped = {**kept, **renamed, **given}
        return replace(self.selection, layout=layout, mapped=mapped, supplied=list(layout), needed=())

    def _read(self, cells: Cells, rows: Sequence[int]) -> Batch:
        ours = {
            name: each for name, each in self._ours.items() if name in cells.columns and not each.internal
        }
        numeric = [name for name, column in ours.items() if not column.text]
        cells.learn_decimals([name for name, column in ours.items() if not column.text or column.free])
        table: Table = {
            name: self.times.read(cells, name)
            if name == "arrival"
            else cells.numbers(name, infinite=name in _ENDLESS)
            for name in numeric
        }
        batch = self._public(cells) if self._public else Batch([], {})
        for name in numeric:
            blank = np.isnan(table[name][:, 0] if name == "arrival" else table[name])
            if ours[name].may_be_blank:
                table[name][blank] = ours[name].default
            else:
                batch.unusable[f"with no {name}"] = blank
            if name in _ENDLESS:
                batch.unusable[_ENDLESS[name]] = table[name] == 0
        if "id" in ours:
            batch.ids = cells.labels("id")
        elif not self._public:
            batch.ids = [f"{self.digest[:16]}/{row}" for row in rows]
        for name in ("gateway", "kind"):
            if name in ours:
                table[name] = np.array(cells.labels(name, blank=ours[name].may_be_blank))
        if "tier" in ours:
            table["tier"] = cells.translated("tier", self._tier, blank=True)
        batch.table |= table | {name: cells.either(name) for name, column in ours.items() if column.free}
        return batch

    def _tier(self, value: str, usual: str | None = None) -> str:
        """The tier that a value stands for: by `tiers`, or else the `usual` one, or else itself."""
        given = {label(key).casefold(): tier for key, tier in self.block.tiers.items()}
        try:
            code = self.known.of_request(given.get(value.casefold(), usual or value))
        except ValueError as cause:
            raise ValueError(f"{cause} (`tiers:` says which tier a value stands for)") from None
        return self.known.names[code]
