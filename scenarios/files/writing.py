"""Writing CSV and JSON files that read back exactly, and whose text a spreadsheet shows as text."""

import csv
import json
import math
from pathlib import Path
from typing import Any

import numpy as np

from scenarios.files.spreadsheet import escape

_BLOCK = 50_000


def write_csv(path: Path, table: Any) -> None:
    """Write a DataFrame or a mapping of columns. None and NaN become empty cells."""
    arrays = {str(name): _array(table[name]) for name in table}
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(escape, arrays))
        for start in range(0, max(map(len, arrays.values()), default=0), _BLOCK):
            writer.writerows(
                zip(*(_cells(array[start : start + _BLOCK]) for array in arrays.values()), strict=True)
            )


def write_json(path: Path, data: Any) -> None:
    """Write strict JSON: a number that is not finite becomes null."""
    path.write_text(json.dumps(_plain(data), indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def _array(column: Any) -> np.ndarray:
    return np.array(column, object) if isinstance(column, list | tuple) else np.asarray(column)


def _cells(array: np.ndarray) -> list[Any]:
    if array.dtype.kind in "iub":
        return array.tolist()
    if array.dtype.kind == "f":
        return np.where(np.isnan(array), None, array).tolist()  # type: ignore[call-overload]
    cells = array.tolist()
    escaped = {cell: escape(cell) for cell in set(cells) if isinstance(cell, str)}
    return [escaped[cell] if isinstance(cell, str) else _plain(cell, keep_infinite=True) for cell in cells]


def _plain(value: Any, keep_infinite: bool = False) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, float) and (math.isnan(value) or (math.isinf(value) and not keep_infinite)):
        return None
    return str(value) if isinstance(value, Path) else value
