"""Noting what a policy reads, from Python's audit events and from the calls that `sandbox` replaces."""

import importlib.util
import math
import os
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import metadata
from types import FrameType
from typing import Any

from bridge.runs import source
from bridge.runs.snapshot import CHANGING, Reads, digest_on_disk, environment_digest
from bridge.runs.userfiles import OUR_ROOT, STDLIB, is_users
from policies.plugins import OUR_PACKAGES

_LISTINGS = ("os.listdir", "os.scandir")
_UNTRACEABLE_EVENTS = {
    *("subprocess.Popen", "os.system", "os.exec", "os.fork", "os.posix_spawn", "os.spawn", "os.startfile"),
    *(*_LISTINGS, "socket.connect", "sqlite3.connect", "ctypes.dlopen"),
}
_UNTRACEABLE_MODULES = {"multiprocessing", "shelve", "dbm"}
_TRACEABLE_LIBRARIES = {
    name: name
    for name in (
        *("numpy", "scipy", "pandas", "torch", "numba", "pulp", "networkx", "pydantic", "matplotlib", "tqdm"),
        *("gymnasium", "pettingzoo", "stable_baselines3", "sb3_contrib"),
    )
} | {"yaml": "pyyaml"}
"""Those that open a file, or at least look for it, from Python; with their distributions."""

_HOUSEKEEPERS = ("importlib", "_frozen_importlib", "numba", "llvmlite", "threadpoolctl", "linecache")
_RUNNER = os.path.join(OUR_ROOT, "bridge", "")
_SELF = (os.path.join(_RUNNER, "runs", name) for name in ("tracing.py", "sandbox.py"))
_PLUMBING = (STDLIB, "<frozen", *_SELF)
_WRITING = os.O_WRONLY | os.O_RDWR
_CLOCK_SLACK = 0.02  # seconds by which a file's time may lag the clock
_active: list["Tracer"] = []
_hooked = False


class Tracer:
    """`name_of` gives a file's name in the snapshot from its absolute path, or None for one to pass over."""

    def __init__(self, name_of: Callable[[str], str | None], package: str) -> None:
        self.reads = Reads()
        self._name_of, self._package = name_of, package
        self._stamps: dict[str, object] = {}
        self._imported: set[str] = set()
        self._unseen_since = math.inf  # when code that we cannot follow began to run
        self._environment = dict(os.environ)
        self._strangers = {thread.ident for thread in threading.enumerate()} - {threading.get_ident()}
        self._busy = threading.local()

    @contextmanager
    def listening(self) -> Iterator[None]:
        global _hooked
        if not _hooked:  # Python has no way to remove a hook
            sys.addaudithook(_audit)
            _hooked = True
        _active.append(self)
        try:
            yield
        finally:
            _active.remove(self)
            self._conclude()

    @property
    def busy(self) -> bool:
        """Whether this thread is looking at a file itself, or has nothing to do with the run."""
        return getattr(self._busy, "now", False) or threading.get_ident() in self._strangers

    @contextmanager
    def aside(self) -> Iterator[None]:
        was, self._busy.now = getattr(self._busy, "now", False), True
        try:
            yield
        finally:
            self._busy.now = was

    def for_the_policy(self, directly: bool = False) -> bool:
        """Whether the current call is on its behalf, and not a library's or fogbridge's own business."""
        frame: FrameType | None = sys._getframe()
        while frame:
            file, module = frame.f_code.co_filename, frame.f_globals.get("__name__")
            if str(module).startswith(_HOUSEKEEPERS):
                return False
            if "site-packages" in file or not file.startswith(_PLUMBING):
                if is_users(file, self._package):
                    return True
                if directly or file.startswith(_RUNNER):
                    return False
            frame = frame.f_back
        return not directly  # a thread that the policy started

    def found(self, name: str, digest: str | None) -> None:
        if name not in self.reads.written and (before := self.reads.files.setdefault(name, digest)) != digest:
            if before and digest:
                self.reads.files[name] = CHANGING
            else:  # one that comes or goes during a run is a signal, not data
                self.reads.written.append(name)

    def is_output(self, name: str, path: str) -> bool:
        """Whether the run wrote the file itself, or may have through a program or a compiled library."""
        with self.aside():
            if os.path.isfile(path) and os.path.getmtime(path) >= self._unseen_since - _CLOCK_SLACK:
                self._wrote(path)
        return name in self.reads.written

    def looked_at(self, path: str, opened: bool = False) -> None:
        with self.aside():
            if not (name := self._name_of(path)) or (os.path.exists(path) and not _is_plain(path)):
                return
            if self.is_output(name, path):
                private = name.startswith("../") and path.startswith(tempfile.gettempdir())
                self.reads.reads_back |= opened and not private
            else:
                stamp = (os.path.getmtime(path), os.path.getsize(path)) if os.path.isfile(path) else None
                if stamp is None or self._stamps.get(name) != stamp:
                    self._stamps[name] = stamp
                    self.found(name, digest_on_disk(path))

    def ran_source(self, text: bytes) -> None:
        self._imported |= (packages := source.imported_packages(source.parse(text)))
        with self.aside():
            if any(map(self._is_untraceable, packages)):
                self._unseen_since = min(self._unseen_since, time.time())

    def read_variable(self, name: str) -> None:
        if not self.busy and name not in self.reads.variables and self.for_the_policy(directly=True):
            self.reads.variables.append(name)

    def hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "import":  # it names a file only for a compiled module
            self.reads.complete &= not (arguments[1] and is_users(str(arguments[1]), self._package))
        elif self.busy or not self.for_the_policy():
            pass
        elif event in _UNTRACEABLE_EVENTS:
            self.reads.complete = False
            if event not in _LISTINGS:
                self._unseen_since = min(self._unseen_since, time.time())
        elif event == "open" and (path := absolute(arguments[0])):
            flags = arguments[2]
            if not flags & (os.O_WRONLY | os.O_TRUNC):
                self.looked_at(path, opened=True)
            if flags & _WRITING:
                self._wrote(path)
        elif event != "open" and (path := absolute(arguments[1 if event == "os.rename" else 0])):
            self._wrote(path)

    def _wrote(self, path: str) -> None:
        if (name := self._name_of(path)) and name not in self.reads.written:
            self.reads.written.append(name)

    def _conclude(self) -> None:
        reads = self.reads
        reads.environment = environment_digest(reads.variables, self._environment)
        reads.complete &= reads.files.keys().isdisjoint(reads.written)
        for library in filter(None, map(_TRACEABLE_LIBRARIES.get, self._imported)):
            with suppress(metadata.PackageNotFoundError):
                reads.libraries[library] = metadata.version(library)
        reads.complete &= not any(map(self._is_untraceable, self._imported))

    def _is_untraceable(self, package: str) -> bool:
        """Whether it may read files unseen, or is missing and may be found next time."""
        if package in _TRACEABLE_LIBRARIES or package in OUR_PACKAGES or package in sys.stdlib_module_names:
            return package in _UNTRACEABLE_MODULES
        with suppress(ImportError, ValueError):
            if spec := importlib.util.find_spec(package):
                return not is_users(
                    spec.origin or next(iter(spec.submodule_search_locations or "/")), self._package
                )
        return True


def absolute(file: object) -> str | None:
    """None for a file descriptor."""
    return os.path.abspath(os.fsdecode(file)) if isinstance(file, str | bytes | os.PathLike) else None


def _is_plain(path: str) -> bool:
    return os.path.isfile(path) or os.path.isdir(path)


_EVENTS = {"open", "import", "os.rename", "os.remove", "os.mkdir", *_UNTRACEABLE_EVENTS}


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if _active and event in _EVENTS:
        _active[-1].hear(event, arguments)
