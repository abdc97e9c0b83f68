"""Alibaba's 2023 GPU cluster trace: pods and nodes, in cores, GiB and GPUs."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from scenarios.errors import InputError, suggest
from scenarios.files.cells import Cells
from scenarios.files.times import Times
from scenarios.model import Table
from scenarios.sources.traces.scanning import Batch

_SIZES = ("cpu_milli", "memory_mib")
_SOURCES = {"gpu": "num_gpu", "tier": "qos", "arrival": "creation_time", "duration": "deletion_time"}
"""Our columns that only some pod lists give."""
POD_COLUMNS = ("name", *_SIZES, *_SOURCES.values(), "gpu_milli")
NODE_COLUMNS = ("sn", *_SIZES, "gpu")
QOS_TIERS = {"ls": "edge", "guaranteed": "medium", "burstable": "medium", "be": "cloud"}


def are_pods(cells: Cells) -> bool:
    return cells.columns.keys() >= {"name", *_SIZES}


def are_nodes(cells: Cells) -> bool:
    return cells.columns.keys() >= {"sn", *_SIZES}


def check_qos(cells: Cells, names: Iterable[str]) -> None:
    for name in names:
        if name.casefold() not in QOS_TIERS and name not in cells.columns.get("qos", ()):
            raise InputError(
                f"{cells.source}: tiers: no pod has the qos '{name}'; {suggest(name, QOS_TIERS)}"
            )


def supplied(cells: Cells) -> set[str]:
    """Our columns that these pods give."""
    return {"cpu", "memory", *(ours for ours, theirs in _SOURCES.items() if theirs in cells.columns)}


def pods(cells: Cells, times: Times, tier_of: Callable[[str, str | None], str]) -> Batch:
    """A pod arrives when it is created and holds its room until it is deleted, if it ever is."""
    table, columns = _sizes(cells), cells.columns
    unusable = {"with an empty request": np.isnan(table["cpu"] + table["memory"])}
    if "num_gpu" in columns:
        # gpu = the number of GPUs x the share of each
        milli = np.nan_to_num(cells.numbers("gpu_milli"), nan=1000) if "gpu_milli" in columns else 1000
        table["gpu"] = np.nan_to_num(cells.numbers("num_gpu")) * milli / 1000
    if "creation_time" in columns:
        table["arrival"] = times.read(cells, "creation_time")
        unusable["with no arrival"] = np.isnan(table["arrival"][:, 0])
        if "deletion_time" in columns:
            deleted = cells.numbers("deletion_time")
            table["duration"] = np.where(np.isnan(deleted), np.inf, deleted - cells.numbers("creation_time"))
            unusable["with no lifetime"] = ~(table["duration"] > 0)
    if "qos" in columns:
        table["tier"] = cells.translated("qos", lambda qos: tier_of(qos, QOS_TIERS.get(qos.casefold())))
    return Batch(cells.labels("name"), table, unusable)


def machines(cells: Cells, _: Sequence[int]) -> Batch:
    table = _sizes(cells)
    if "gpu" in cells.columns:
        table["gpu"] = np.nan_to_num(cells.numbers("gpu"))
    unusable = {"with no capacity": ~((table["cpu"] > 0) & (table["memory"] > 0))}
    return Batch(cells.labels("sn"), table, unusable)


def _sizes(cells: Cells) -> Table:
    cells.learn_decimals([*_SIZES, "creation_time", "deletion_time"])
    return {"cpu": cells.numbers("cpu_milli") / 1000, "memory": cells.numbers("memory_mib") / 1024}
