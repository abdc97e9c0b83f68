"""The numbers in a result folder's summary, and whether two results have the same."""

import csv
import json
import math
from pathlib import Path
from typing import Any

Row = dict[str, Any]
_NOT_COMPARED = {"thinking_time", "training_time", "total_execution_time", "version"}
"""Wall times are the only figures that differ between two runs with the same seed."""


def read_numbers(folder: Path) -> list[Row]:
    """No rows if it has no summary."""
    if (table := folder / "summary.csv").exists():
        with table.open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))
    return [json.loads(single.read_bytes())] if (single := folder / "summary.json").exists() else []


def holds_all(later: list[Row], earlier: list[Row]) -> bool:
    """Whether each earlier row is among the later ones."""
    names = [name for name in (earlier[0] if earlier else ()) if name not in _NOT_COMPARED]
    rows = [{tuple(str(row.get(name)) for name in names) for row in each} for each in (later, earlier)]
    return rows[0] >= rows[1]


def differences(before: list[Row], after: list[Row], ignored: set[str]) -> list[str]:
    if len(before) != len(after):
        return [f"there were {len(before)} rows, and are {len(after)}"]
    return [
        f"row {index + 1}, {key}: was {old[key]}, is {new.get(key)}"
        for index, (old, new) in enumerate(zip(before, after, strict=True))
        for key in old
        if key not in _NOT_COMPARED | ignored and not _same(old[key], new.get(key))
    ]


def _same(old: Any, new: Any) -> bool:
    try:
        return old == new or math.isclose(float(old), float(new), rel_tol=1e-9, abs_tol=1e-12)
    except (TypeError, ValueError):
        return False
