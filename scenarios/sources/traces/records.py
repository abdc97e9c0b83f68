"""A trace's rows, from CSV or JSON lines, with nested fields under dotted names."""

from collections.abc import Callable, Collection, Iterator
from itertools import islice
from pathlib import Path

import orjson

from scenarios.errors import InputError
from scenarios.files.cells import Cells
from scenarios.files.tablefile import CHUNK, read_chunks
from scenarios.files.text import lines_of


def read_records(path: Path, expected: Collection[str]) -> Iterator[Cells]:
    if {".json", ".jsonl", ".ndjson"}.isdisjoint(suffix.lower() for suffix in path.suffixes[-2:]):
        yield from read_chunks(path, expected)
        return
    lines = ((number, line) for number, line in enumerate(lines_of(path), 1) if line.strip())
    seen: dict[str, None] = {}  # JSON leaves out empty fields, so a chunk may lack one altogether
    while chunk := list(islice(lines, CHUNK)):
        rows = [_flat(path, number, line) for number, line in chunk]
        seen |= dict.fromkeys(key for row in rows for key in row if key in expected)
        cells = Cells(str(path), {}, _placer(path, [number for number, _ in chunk]))
        cells.columns = {name: [row.get(name, "") for row in rows] for name in seen}
        yield cells


def _placer(path: Path, numbers: list[int]) -> Callable[[int], str]:
    return lambda row: f"{path}, line {numbers[row]}"


def _flat(path: Path, number: int, line: str) -> dict[str, str]:
    try:
        record = orjson.loads(line)
    except ValueError as error:
        raise InputError(f"{path}, line {number}: not a line of JSON ({error})") from None
    if not isinstance(record, dict):
        raise InputError(f"{path}, line {number}: expected one JSON object on each line")
    flat: dict[str, str] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= {f"{key}.{inner}".lower(): str(each) for inner, each in value.items()}
        else:
            flat[key.lower()] = str(value)
    return flat
