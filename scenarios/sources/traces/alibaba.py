"""Alibaba's 2023 GPU cluster trace: pods and nodes, in cores and GiB. GPUs are not modelled."""

import numpy as np

from scenarios.files.cells import Cells, one_of
from scenarios.model import Table
from scenarios.sources.traces.sampling import Batch
from scenarios.sources.written import TIER_CODES

POD_COLUMNS = ("name", "cpu_milli", "memory_mib", "qos", "creation_time", "deletion_time")
NODE_COLUMNS = ("sn", "cpu_milli", "memory_mib")
QOS_TIERS = {"ls": "edge", "guaranteed": "medium", "burstable": "medium", "be": "cloud"}


def pods(cells: Cells, tiers: dict[str, str]) -> Batch:
    """A pod arrives when it is created and holds its room until it is deleted, if it ever is."""
    table = _sizes(cells)
    codes = {qos: TIER_CODES[tier] for qos, tier in (QOS_TIERS | tiers).items()}
    table["tier"] = cells.codes("qos", one_of(codes))
    table["arrival"] = cells.numbers("creation_time")
    deleted = cells.numbers("deletion_time")
    table["duration"] = np.where(np.isnan(deleted), np.inf, deleted - table["arrival"])
    unusable = {
        "with an empty request": np.isnan(table["cpu"] + table["memory"]),
        "with no lifetime": ~(table["duration"] > 0) | np.isnan(table["arrival"]),
    }
    return Batch(cells.labels("name"), table, unusable)


def machines(cells: Cells) -> Batch:
    table = _sizes(cells)
    return Batch(
        cells.labels("sn"), table, {"with no capacity": ~((table["cpu"] > 0) & (table["memory"] > 0))}
    )


def _sizes(cells: Cells) -> Table:
    cells.learn_decimals(["cpu_milli", "memory_mib", "creation_time", "deletion_time"])
    return {"cpu": cells.numbers("cpu_milli") / 1000, "memory": cells.numbers("memory_mib") / 1024}
