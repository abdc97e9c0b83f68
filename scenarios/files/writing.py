"""Writing CSV and JSON files that read back exactly, and whose text a spreadsheet shows as text."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from scenarios.files.spreadsheet import escape

_BLOCK = 50_000
_JSON = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS | orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE


def write_csv(path: Path, table: Any) -> None:
    """Write a DataFrame or a mapping of columns. None and NaN become empty cells."""
    arrays = [_array(table[name]) for name in table]
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(",".join(map(_cell, table)) + "\n")
        for start in range(0, max(map(len, arrays), default=0), _BLOCK):
            columns = [_cells(array[start : start + _BLOCK]) for array in arrays]
            file.write("\n".join(map(",".join, zip(*columns, strict=True))) + "\n")


def write_json(path: Path, data: Any) -> None:
    """Write strict JSON: a number that is not finite becomes null."""
    path.write_bytes(orjson.dumps(data, default=str, option=_JSON))


def _array(column: Any) -> np.ndarray:
    return np.array(column, object) if isinstance(column, list | tuple) else np.asarray(column)


def _cells(array: np.ndarray) -> list[str]:
    if array.dtype.kind in "iuf" and not np.isinf(array).any():
        # orjson gives the shortest exact form of a float about ten times faster than repr does.
        listed = orjson.dumps(np.ascontiguousarray(array), option=orjson.OPT_SERIALIZE_NUMPY)
        return listed[1:-1].replace(b"null", b"").decode().split(",")
    values = array.tolist()
    texts = {value: _cell(value) for value in set(values) if isinstance(value, str)}
    return [texts[value] if value in texts else _cell(value) for value in values]


def _cell(value: Any) -> str:
    if not isinstance(value, str):
        return "" if value is None or (isinstance(value, float) and math.isnan(value)) else str(value)
    text = escape(value)
    return '"' + text.replace('"', '""') + '"' if any(mark in text for mark in ',;"\t\r\n') else text
