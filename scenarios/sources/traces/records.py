"""A trace's rows, from a table or from JSON lines, with nested fields under dotted names."""

from collections.abc import Callable, Collection, Iterator
from itertools import islice
from pathlib import Path

import orjson

from scenarios.errors import InputError
from scenarios.files.cells import Cells, heading
from scenarios.files.tablefile import CHUNK, Mapped, Skip, read_chunks
from scenarios.files.text import lines_of
from scenarios.files.workbook import Sheet


def read_records(
    path: Path, expected: Collection[str], mapped: Mapped, sheet: Sheet, skip: Skip
) -> Iterator[Cells]:
    """`skip` is told of each line that cannot be split into cells."""
    is_json = not {".json", ".jsonl", ".ndjson"}.isdisjoint(each.lower() for each in path.suffixes[-2:])
    if not is_json or sheet is not None:
        yield from read_chunks(path, expected, mapped, sheet, skip)
        return
    records = _records(path, skip)
    seen: dict[str, None] = {}  # JSON leaves out empty fields, so a chunk may lack one altogether
    while chunk := dict(islice(records, CHUNK)):
        rows = list(chunk.values())
        seen |= dict.fromkeys(key for row in rows for key in row)
        cells = Cells(str(path), {}, _placer(path, list(chunk)), titles={heading(key): key for key in seen})
        cells.columns = {heading(key): [row.get(key, "") for row in rows] for key in seen}
        yield cells


def _placer(path: Path, numbers: list[int]) -> Callable[[int], str]:
    return lambda row: f"{path}, line {numbers[row]}"


def _records(path: Path, skip: Skip) -> Iterator[tuple[int, dict[str, str]]]:
    for number, line in enumerate(lines_of(path), 1):
        if not line.strip():
            continue
        try:
            record = orjson.loads(line)
        except ValueError as error:
            skip(InputError(f"{path}, line {number}: not a line of JSON ({error})"))
            continue
        if isinstance(record, dict):
            yield number, _flat(record)
        else:
            skip(InputError(f"{path}, line {number}: expected one JSON object on each line"))


def _flat(record: dict[str, object]) -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= {f"{key}.{inner}".lower(): str(each) for inner, each in value.items() if each is not None}
        elif value is not None:
            flat[key.lower()] = str(value)
    return flat
