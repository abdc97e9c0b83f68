"""A table that a user's own function makes from a seed."""

import contextlib
import copy
import inspect
import math
import os
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from scenarios.errors import InputError, suggest
from scenarios.files.cells import Cells, heading
from scenarios.model import Table, stream
from scenarios.model.columns import Layout
from scenarios.sources import written
from scenarios.sources.blocks import PythonBlock
from scenarios.sources.generators import usercode
from scenarios.sources.reading import Reader, Wanted

Offered = Mapping[str, Sequence[str]]
"""Names that a function is given if it has a parameter for them: `nodes` and `gateways`."""

Made = list[dict[str, str]] | dict[str, list[str]]
"""Rows, or columns, with each value as it would be typed."""

_repeatable: set[str] = set()
"""The functions, with their settings, that have been seen to give the same table twice."""


class OwnTable:
    """The table `key`, from the function that a block names."""

    def __init__(self, key: str, block: PythonBlock, reader: Reader, offered: Offered) -> None:
        self._key, self._block, self._reader, self._offered = key, block, reader, offered
        self._file, _, self._name = block.python.rpartition(":")
        self._seed = seed = reader.spec.seed
        if key == "training_requests":  # far from the seeds that studies count up through, and within 32 bits
            self._seed = next(int(n) for n in stream(seed, key).integers(2**31, 2**32, 8) if n != seed)
        place = reader.place(key if getattr(reader.spec, key) else "requests")
        self._source = f"{place}: {block.python} with seed {self._seed}"

    def read(self, layout: Layout, limit: int, known: written.Known, unique: Sequence[str] = ()) -> Table:
        """Checked like a table that was written out."""
        path = self._reader.file(self._file).resolve()
        made = self._call(path, limit)
        # A study draws a seed's tables again for its record, so they must not differ from call to call.
        identity = repr((self._key, self._reader.inputs[self._file], self._block))
        if identity not in _repeatable and self._call(path, limit) != made:
            cause = "it gave two different tables; take all that is random from the seed"
            raise InputError(f"{self._source}: {cause}, as in numpy.random.default_rng(seed)")
        _repeatable.add(identity)
        wanted, origin = Wanted(self._key, layout, limit, known, unique), self._block.python
        return self._reader.of_rows(wanted, self._cells(made, layout), self._source, origin)

    def _call(self, path: Path, limit: int) -> Made:
        touched = usercode.Touched()
        try:
            with usercode.fresh_module(path, self._seed, touched) as module:
                call = self._bound(vars(module))
                made = _as_typed(call(), limit)
        except _Unusable as error:
            raise InputError(f"{self._source}: {error}") from None
        except (Exception, SystemExit) as error:
            raise _blamed(error, self._source) from None
        self._record(touched, path)
        return made

    def _bound(self, defined: Mapping[str, Any]) -> Callable[[], Any]:
        if not callable(function := defined.get(self._name)):
            public = [name for name, value in defined.items() if inspect.isfunction(value)]
            hint = f"; {suggest(self._name, public)}" if public else ""
            raise _Unusable(f"{self._file} defines no function '{self._name}'{hint}")
        signature, settings = inspect.signature(function), copy.deepcopy(self._block.model_extra or {})
        takes = signature.parameters
        if not any(each.kind is each.VAR_KEYWORD for each in takes.values()):
            for name in sorted(settings.keys() - takes.keys()):
                raise _Unusable(f"it has no parameter '{name}'; {suggest(name, takes)}")
        settings = {name: list(names) for name, names in self._offered.items() if name in takes} | settings
        by_name = "seed" in takes and takes["seed"].kind is not takes["seed"].POSITIONAL_ONLY
        first, settings = ((), settings | {"seed": self._seed}) if by_name else ((self._seed,), settings)
        try:
            signature.bind(*first, **settings)
        except TypeError as error:
            raise _Unusable(f"it must take the seed, and then the block's settings: {error}") from None
        return lambda: function(*first, **settings)

    def _record(self, touched: usercode.Touched, path: Path) -> None:
        """Add to the scenario's inputs the modules and data that it read beside itself or the scenario."""
        folder = self._reader.folder.resolve()
        for file in sorted({Path(name).resolve() for name in touched.read - touched.written} - {path}):
            near = file.is_relative_to(folder) or file.is_relative_to(path.parent)
            if near and file.is_file() and usercode.is_users(file):
                self._reader.file(Path(os.path.relpath(file, folder)).as_posix())

    def _cells(self, made: Made, layout: Layout) -> Iterator[Cells]:
        def place(row: int) -> str:
            return f"{self._source}, row {row}"

        if isinstance(made, list):
            yield from written.row_cells(made, layout, place)
        elif any(made.values()):
            # Columns are named as in a row.
            next(written.row_cells([dict.fromkeys(made)], layout, lambda _: self._source))
            yield Cells(self._source, {heading(name): cells for name, cells in made.items()}, place)


class _Unusable(Exception):
    """The function cannot be called, or what it returned is no table."""


def _as_typed(result: Any, limit: int) -> Made:
    if hasattr(result, "columns") and hasattr(result, "isna"):  # a DataFrame
        if len(set(result.columns)) < len(result.columns):
            raise _Unusable("a column is repeated")
        result = dict(result.astype(object).where(~result.isna(), None).items())
    if isinstance(result, Mapping):
        return _columns(result, limit)
    wanted = "it must return a list of dictionaries, a dictionary of columns or a DataFrame"
    if isinstance(result, str | bytes) or not isinstance(result, Iterable):
        raise _Unusable(f"{wanted}, not {type(result).__name__}")
    rows: list[dict[str, str]] = []
    for row in islice(result, limit + 1):
        if not isinstance(row, Mapping):
            raise _Unusable(f"{wanted}, but row {len(rows)} is of type {type(row).__name__}")
        rows.append({str(name): _text(value) for name, value in row.items()})
    return rows


def _columns(result: Mapping[Any, Any], limit: int) -> dict[str, list[str]]:
    """A single value stands for a whole column."""
    lists = {
        str(name): [_text(value) for value in islice(values, limit + 1)]
        for name, values in result.items()
        if np.iterable(values) and not isinstance(values, str)
    }
    if len(counts := {len(cells) for cells in lists.values()}) > 1:
        sizes = ", ".join(f"{name} has {len(cells):,}" for name, cells in lists.items())
        raise _Unusable(f"its columns differ in length: {sizes}")
    count = max(counts, default=1)
    return {
        str(name): lists[str(name)] if str(name) in lists else [_text(one)] * count
        for name, one in result.items()
    }


def _text(value: Any) -> str:
    """None and NaN are blank."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, list | tuple | dict | set | np.ndarray):
        raise _Unusable(f"a cell must be one number or name, not {str(value)[:40]}")
    return "" if value is None or (isinstance(value, float) and math.isnan(value)) else str(value)


def _blamed(error: BaseException, source: str) -> InputError:
    """With the user's own part of the traceback."""
    trace = traceback.TracebackException.from_exception(error)
    ours = {__file__, usercode.__file__, inspect.getfile(contextlib)}
    trace.stack[:] = [frame for frame in trace.stack if frame.filename not in ours]
    failure = InputError(f"{source}: it raised {type(error).__name__}: {error}")
    failure.add_note("".join(trace.format()).rstrip())
    return failure
