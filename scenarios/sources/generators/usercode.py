"""Calling a function in a user's file so that no call leaves anything behind for the next."""

import os
import random
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

_MODULE = "fogbridge_generator"
_OURS = {"bridge", "fogbridge", "milp", "policies", "scenarios"}
_ONE_AT_A_TIME = threading.RLock()


@dataclass
class Touched:
    """The files that a call read or wrote, by absolute path."""

    read: set[str] = field(default_factory=set)
    written: set[str] = field(default_factory=set)


class _Watcher(threading.local):
    touched: Touched | None = None


_watcher, _watching = _Watcher(), threading.Event()


@contextmanager
def fresh_module(file: Path, seed: int, touched: Touched) -> Iterator[ModuleType]:
    """The file, run anew with the modules beside it. Meanwhile the global random generators follow `seed`."""
    with _ONE_AT_A_TIME, _own_imports(file.parent, touched), _seeded(seed), _watched(touched):
        module = sys.modules[_MODULE] = ModuleType(_MODULE)
        module.__file__ = str(file)
        with redirect_stdout(sys.stderr):  # a command's own output stays clean
            exec(compile(file.read_bytes(), file, "exec", dont_inherit=True), vars(module))
            with _seeded(seed):  # a library's first import may have drawn from them
                yield module


def is_users(file: Path) -> bool:
    """Whether a file is no part of Python, a library or fogbridge."""
    ours = (Path(__file__).resolve().parents[3] / package for package in _OURS)
    return {"site-packages", "dist-packages", "__pycache__"}.isdisjoint(file.parts) and not any(
        map(file.is_relative_to, [*ours, Path(os.__file__).resolve().parent])
    )


@contextmanager
def _own_imports(folder: Path, touched: Touched) -> Iterator[None]:
    hidden, path, no_bytecode = _take_modules(folder), sys.path[:], sys.dont_write_bytecode
    sys.path.insert(0, str(folder))
    sys.path_importer_cache.pop(str(folder), None)
    sys.dont_write_bytecode = True
    try:
        yield
    finally:
        imported = _take_modules(folder).values()
        touched.read.update(filter(None, (vars(each).get("__file__") for each in imported)))
        sys.modules.update(hidden)
        sys.path[:], sys.dont_write_bytecode = path, no_bytecode


def _take_modules(folder: Path) -> dict[str, ModuleType]:
    """Remove from `sys.modules` those that were imported from the folder."""
    beside = {entry.name.removesuffix(".py") for entry in folder.iterdir()} - _OURS | {_MODULE}
    taken = {}
    for name, module in list(sys.modules.items()):
        if (top := name.partition(".")[0]) in beside and module and not top.startswith("__"):
            places = [getattr(module, "__file__", None) or "", *vars(module).get("__path__", ())]
            if top == _MODULE or any(
                each and os.path.realpath(each).startswith(str(folder / top)) for each in places
            ):
                taken[name] = module
    return {name: sys.modules.pop(name) for name in taken}


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    python, numpy = random.getstate(), np.random.get_state()  # noqa: NPY002
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)  # noqa: NPY002


@contextmanager
def _watched(touched: Touched) -> Iterator[None]:
    if not _watching.is_set():  # a hook cannot be removed, so there is only ever one
        _watching.set()
        sys.addaudithook(_note_open)
    outer, _watcher.touched = _watcher.touched, touched
    try:
        yield
    finally:
        _watcher.touched = outer


def _note_open(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and (touched := _watcher.touched) and not isinstance(arguments[0], int):
        path, _, flags = arguments
        files = touched.written if flags & (os.O_WRONLY | os.O_RDWR) else touched.read
        files.add(str(Path(os.fsdecode(path)).absolute()))
