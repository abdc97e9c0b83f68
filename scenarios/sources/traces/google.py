"""Google ClusterData 2019: instance events and machine events."""

import re

import numpy as np

from scenarios.files.cells import Cells
from scenarios.model import Floats
from scenarios.sources.traces.sampling import Batch

EVENT_COLUMNS = ("collection_id", "instance_index", "priority")
MACHINE_COLUMNS = ("machine_id",)
SIZE_COLUMNS = [
    name
    for field in ("resource_request", "capacity")
    for name in (field, *(f"{field}{joint}{part}" for joint in "._" for part in ("cpus", "memory")))
]
_FIRST_MEDIUM_PRIORITY, _FIRST_EDGE_PRIORITY = 116, 120  # Table II of the FDQN paper


def events(cells: Cells) -> Batch:
    cpu, memory = _sizes(cells, "resource_request")
    priority = cells.numbers("priority")
    tier = np.digitize(priority, [_FIRST_MEDIUM_PRIORITY, _FIRST_EDGE_PRIORITY])
    collection, index = cells.numbers("collection_id"), cells.numbers("instance_index")
    unusable = {
        "with an empty request": np.isnan(cpu) | np.isnan(memory),
        "with no CPU": cpu == 0,
        "with no priority": np.isnan(priority),
        "with no id": np.isnan(collection) | np.isnan(index),
    }
    ids = list(
        map("%d/%d".__mod__, zip(*np.nan_to_num([collection, index]).astype(np.int64).tolist(), strict=True))
    )
    return Batch(ids, {"tier": tier, "cpu": cpu, "memory": memory}, unusable)


def machines(cells: Cells) -> Batch:
    cpu, memory = _sizes(cells, "capacity")
    unusable = {"with no capacity": ~((cpu > 0) & (memory > 0))}
    return Batch(cells.labels("machine_id"), {"cpu": cpu, "memory": memory}, unusable)


def _sizes(cells: Cells, field: str) -> tuple[Floats, Floats]:
    """A field's CPU and memory, from two columns or from one that holds a dictionary."""
    columns = cells.columns
    for part in ("cpus", "memory"):
        if flat := columns.get(f"{field}.{part}") or columns.get(f"{field}_{part}"):
            columns[part] = flat
        else:
            search = re.compile(rf"{part}['\"]?\s*[:=]\s*['\"]?(?:None)?([^\s,'\"}}]*)").search
            texts = columns.get(field, [""] * len(cells))
            value = {text: found[1] if (found := search(text)) else "" for text in set(texts)}
            columns[part] = list(map(value.__getitem__, texts))
    cells.learn_decimals(["cpus", "memory"])
    return cells.numbers("cpus"), cells.numbers("memory")
