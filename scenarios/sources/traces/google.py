"""Google's cluster traces: the instance and machine events of 2019, and the task events of 2011."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from scenarios.files.cells import Cells, untitled
from scenarios.files.tablefile import Mapped
from scenarios.model import Floats
from scenarios.model.tables import TIERS
from scenarios.sources.traces.scanning import Batch


def _spellings(field: str) -> list[str]:
    return [field, *(f"{field}{joint}{part}" for joint in "._" for part in ("cpus", "memory"))]


_TELLING = ("collection_id", "instance_index", "priority")
EVENT_COLUMNS = (*_TELLING, "alloc_collection_id", "collection_type", *_spellings("resource_request"))
MACHINE_COLUMNS = ("machine_id", *_spellings("capacity"))
COLUMNS_OF_2011 = {
    "collection_id": "job_id",
    "instance_index": "task_index",
    "priority": "priority",
    "resource_request_cpus": "cpu_request",
    "resource_request_memory": "memory_request",
}
_POSITIONS_OF_2011, _WIDTH_OF_2011, _HIGHEST_OF_2011 = (3, 4, 9, 10, 11), 13, 11
_BANDS = {2019: (116, 120), 2011: (2, 9)}
"""The first priorities of medium and edge: Table II of the FDQN paper; and above free, and production."""

PRIORITY = "sample priority"
"""A sample's column, until the whole file has shown which year's priorities it has."""


def recognised(cells: Cells) -> Mapped | None:
    """If these are events: the file's columns that stand for 2019's under another name."""
    columns = cells.columns
    if columns.keys() >= set(_TELLING):
        return {}
    if columns.keys() >= set(COLUMNS_OF_2011.values()):
        return COLUMNS_OF_2011
    if list(columns) == [untitled(number + 1) for number in range(_WIDTH_OF_2011)]:  # as it was published
        priorities = {"", *map(str, range(_HIGHEST_OF_2011 + 1))}
        if priorities.issuperset(columns[untitled(9)]) and columns[untitled(7)][0].endswith("="):
            return dict(zip(COLUMNS_OF_2011, _POSITIONS_OF_2011, strict=True))
    return None


class Events:
    """Reads one file's chunks."""

    def __init__(self) -> None:
        self._highest = 0.0
        self.remarks: list[str] = []

    def __call__(self, cells: Cells) -> Batch:
        cpu, memory = _sizes(cells, "resource_request")
        collection, index, priority = map(cells.numbers, _TELLING)
        unusable = {
            "with an empty request": np.isnan(cpu) | np.isnan(memory),
            "with no CPU": cpu == 0,
            "with no priority": np.isnan(priority),
            "with no id": np.isnan(collection) | np.isnan(index),
        }
        # An alloc set reserves room on machines, and the tasks inside it use that same room.
        if "alloc_collection_id" in cells.columns:
            unusable["inside an alloc set"] = cells.numbers("alloc_collection_id") > 0
        elif "collection_type" in cells.columns:
            kinds = cells.labels("collection_type", blank=True)
            unusable["of an alloc set"] = np.isin(kinds, ("1", "1.0", "ALLOC_SET"))
        self._highest = max(self._highest, np.nan_to_num(priority).max())
        pairs = zip(*np.nan_to_num([collection, index]).astype(np.int64).tolist(), strict=True)
        ids = list(map("%d/%d".__mod__, pairs))
        return Batch(ids, {PRIORITY: priority, "cpu": cpu, "memory": memory}, unusable)

    def tiers(
        self, priority: Floats, given: Mapping[str, str], tier_of: Callable[[str, str], str]
    ) -> np.ndarray:
        """As numbers, or as names if some priorities are `given` their own. Raises ValueError."""
        year = 2011 if 0 < self._highest <= _HIGHEST_OF_2011 else 2019
        if year == 2011:
            self.remarks.append("priorities are read as those of 2011: 0-1 cloud, 2-8 medium and 9-11 edge")
        if not given:
            return np.digitize(priority, _BANDS[year])
        for key in given:
            if not key.isdecimal():
                raise ValueError(f"'{key}' is no priority; write one, as in {{200: medium}}")
            try:
                tier_of(key, "")
            except ValueError as cause:
                raise ValueError(f"'{given[key]}' {cause}") from None
        levels, which = np.unique(priority, return_inverse=True)
        usual = np.array(TIERS)[np.digitize(levels, _BANDS[year])].tolist()
        of_levels = [tier_of(f"{level:g}", tier) for level, tier in zip(levels, usual, strict=True)]
        return np.array(of_levels)[which]


def machines(cells: Cells, _: Sequence[int]) -> Batch:
    cpu, memory = _sizes(cells, "capacity")
    unusable = {"with no capacity": ~((cpu > 0) & (memory > 0))}
    return Batch(cells.labels("machine_id"), {"cpu": cpu, "memory": memory}, unusable)


def _sizes(cells: Cells, field: str) -> tuple[Floats, Floats]:
    """A field's CPU and memory, from two columns or from one that holds a dictionary."""
    columns, parts = cells.columns, replace(cells, columns={})
    for part in ("cpus", "memory"):
        if flat := columns.get(f"{field}.{part}") or columns.get(f"{field}_{part}"):
            parts.columns[part] = flat
        else:
            search = re.compile(rf"{part}['\"]?\s*[:=]\s*['\"]?(?:None)?([^\s,'\"}}]*)").search
            texts = columns.get(field, [""] * len(cells))
            value = {text: found[1] if (found := search(text)) else "" for text in set(texts)}
            parts.columns[part] = list(map(value.__getitem__, texts))
    parts.learn_decimals(["cpus", "memory"])
    return parts.numbers("cpus"), parts.numbers("memory")
