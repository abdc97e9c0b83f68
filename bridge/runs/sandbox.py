"""The world that a user's policy runs in: its own modules, fresh, and its files as the snapshot has them.

This guards against mistakes, not against malice. The policy keeps its real folder, so what it writes lands
where it expects.
"""

import builtins
import hashlib
import importlib
import io
import linecache
import operator
import os
import sys
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import decode_source, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from bridge.runs.snapshot import FOLDER, Reads, Snapshot, origin_of
from bridge.runs.tracing import Tracer, absolute
from bridge.runs.userfiles import is_users, relative, users_modules, users_path
from policies.plugins import FILE_MODULE, OUR_PACKAGES

Modules = dict[str, ModuleType]
_KEPT_OPENS = (("bz2", "_builtin_open"), ("tarfile", "bltn_open"), ("tokenize", "_builtin_open"))


@contextmanager
def sandbox(snapshot: Snapshot, scratch: Path, modules: Modules | None) -> Iterator[Reads]:
    """Gives what the block reads, which is whole once it has ended.

    `modules` are the only ones of the user's that the block starts with, and gains those that it imports.
    With None, it shares those of the process.
    """
    files = _Files(snapshot, scratch)
    with ExitStack() as stack:
        stack.enter_context(_own_imports(snapshot, modules))
        stack.callback(files.flush)
        stack.enter_context(files.tracer.listening())
        replacements: list[tuple[Any, Any, Callable[..., Any]]] = [
            (builtins, "open", files.open),
            (io, "open", files.open),
            *((owner, name, files.open) for owner, name in _kept_opens()),
            (os, "stat", files.stat),
            (SourceFileLoader, "get_code", files.get_code),
            (type(os.environ), "__getitem__", files.variable),
        ]
        for owner, name, replacement in replacements:
            stack.enter_context(_replaced(owner, name, replacement))
        sys.meta_path.insert(sys.meta_path.index(PathFinder), files)
        stack.callback(sys.meta_path.remove, files)
        yield files.tracer.reads


@contextmanager
def _own_imports(snapshot: Snapshot, modules: Modules | None) -> Iterator[None]:
    """The user's folders come last on the import path, so that they hide neither a library nor fogbridge."""
    for package in OUR_PACKAGES:
        importlib.import_module(package)
    path, hidden = sys.path[:], users_modules(snapshot.package) if modules is not None else {}
    if modules is not None:
        first = os.environ.get("PYTHONPATH", "").split(os.pathsep)
        movable = set(users_path()) - set(filter(None, first))
        sys.path[:] = [entry for entry in path if entry not in movable]
        for name in hidden:
            del sys.modules[name]
        sys.modules.update(modules)
    sys.path += map(os.path.abspath, snapshot.roots)
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.path[:] = path
        if modules is not None:
            modules |= users_modules(snapshot.package)
            for name in modules:
                if not name.startswith(FILE_MODULE):  # which stays, so that its objects can be pickled
                    sys.modules.pop(name, None)
            sys.modules.update({name: each for name, each in hidden.items() if name not in sys.modules})


def _kept_opens() -> list[tuple[Any, Any]]:
    """Where libraries hold on to the built-in `open`. `numpy.loadtxt` reads through a table of openers."""
    openers = importlib.import_module("numpy.lib._datasource")._file_openers
    return [(sys.modules[module], name) for module, name in _KEPT_OPENS if module in sys.modules] + [
        (openers._file_openers, None)
    ]


@contextmanager
def _replaced(owner: Any, name: Any, replacement: Callable[..., Any]) -> Iterator[None]:
    """`replacement` is given the original first. A module that kept the stand-in later gets the original."""
    get, put = (operator.getitem, operator.setitem) if isinstance(owner, dict) else (getattr, setattr)
    original, active = get(owner, name), [True]

    def stand_in(*arguments: Any, **keywords: Any) -> Any:
        return replacement(original, *arguments, **keywords) if active else original(*arguments, **keywords)

    # As with a built-in function, storing this one in a class must not make it a method.
    put(owner, name, stand_in if isinstance(owner, type) else staticmethod(stand_in))
    try:
        yield
    finally:
        active.clear()
        put(owner, name, original)


class _Files:
    """Stands between the policy and the disk, and is an import finder for modules that have left the disk."""

    def __init__(self, snapshot: Snapshot, scratch: Path) -> None:
        self._snapshot, self._scratch, self._folder = snapshot, scratch, os.getcwd()
        self._by_path = {os.path.abspath(name): name for name in snapshot.files}
        self._by_origin = {file.origin: name for name, file in snapshot.files.items()}
        self._copies: dict[str, Path] = {}
        self._open: weakref.WeakSet[Any] = weakref.WeakSet()
        self.tracer = Tracer(self._name_of, snapshot.package)

    def open(self, original: Callable[..., Any], file: Any, mode: str = "r", *rest: Any, **more: Any) -> Any:
        if set(mode) <= set("rbt"):
            return original(self._as_taken(file) or file, mode, *rest, **more)
        self._open.add(opened := original(file, mode, *rest, **more))
        return opened

    def stat(self, original: Callable[..., Any], path: Any, **options: Any) -> os.stat_result:
        whole = absolute(path)
        if whole and options.get("dir_fd") is None and not self.tracer.busy:
            if self._taken(whole) in self._snapshot.needed and (copy := self._as_taken(path)):
                return original(copy, **options)
            if self.tracer.for_the_policy():
                self.tracer.looked_at(whole)
        return original(path, **options)

    def get_code(self, original: Callable[..., CodeType], loader: SourceFileLoader, module: str) -> CodeType:
        """The user's modules are compiled from their source, since a `.pyc` file misses a quick edit."""
        if self.tracer.busy or not (name := self._name_of(path := os.path.abspath(loader.path))):
            return original(loader, module)
        taken = self._snapshot.files.get(name)
        with self.tracer.aside():
            text = taken.content if taken and taken.content is not None else Path(path).read_bytes()
        self.tracer.found(name, hashlib.sha256(text).hexdigest())
        self.tracer.ran_source(text)
        code = compile(text, loader.path, "exec", dont_inherit=True)
        linecache.cache[loader.path] = len(text), None, decode_source(text).splitlines(True), loader.path
        return code

    def variable(self, original: Callable[..., str], environment: Any, name: str) -> str:
        if environment is os.environ:
            self.tracer.read_variable(name)
        return original(environment, name)

    def find_spec(self, module: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        last, folders = module.rpartition(".")[2], list(path or sys.path)
        if not any(last in name for name in self._snapshot.files):
            return None
        for folder in folders:
            base = os.path.abspath(os.path.join(folder, last))
            for file in (os.path.join(base, "__init__.py"), f"{base}.py"):
                if self._taken(file):
                    return spec_from_file_location(module, file, loader=SourceFileLoader(module, file))
            if (real := PathFinder.find_spec(module, [folder])) and real.loader:
                return None
        bases = (os.path.abspath(os.path.join(folder, last)) for folder in folders)
        if parts := [base for base in bases if any(each.startswith(base + os.sep) for each in self._by_path)]:
            namespace = PathFinder.find_spec(module, folders) or ModuleSpec(module, None, is_package=True)
            namespace.submodule_search_locations = [*parts, *(namespace.submodule_search_locations or ())]
            return namespace
        return None

    def flush(self) -> None:
        """The policy's process ends without Python's tidying, which would write out its open files."""
        for file in list(self._open):
            with suppress(OSError, ValueError):
                file.flush()

    def _as_taken(self, file: Any) -> Path | None:
        """A copy of the file as the snapshot has it, if the disk has something else."""
        path = None if self.tracer.busy else absolute(file)
        if not (path and (name := self._taken(path))) or self.tracer.is_output(name, path):
            return None
        taken, counts = self._snapshot.files[name], self.tracer.for_the_policy()
        with self.tracer.aside():
            if taken.digest == FOLDER:
                copy = None if os.path.isdir(path) else self._scratch
            elif taken.content is None or _holds(path, taken.content):
                copy = None
            elif not (copy := self._copies.get(name)):
                self._copies[name] = copy = self._scratch / f"{len(self._copies)}-{Path(name).name}"
                copy.write_bytes(taken.content)
        if copy and counts:
            self.tracer.found(name, taken.digest)
        return copy

    def _taken(self, path: str) -> str | None:
        return self._by_path.get(path) or self._by_origin.get(origin_of(path))

    def _name_of(self, path: str) -> str | None:
        if path.startswith(str(self._scratch)):
            return None
        mine = is_users(path, self._snapshot.package)
        return self._taken(path) or (relative(path, self._folder) if mine else None)


def _holds(path: str, content: bytes) -> bool:
    return (
        os.path.isfile(path) and os.path.getsize(path) == len(content) and Path(path).read_bytes() == content
    )
