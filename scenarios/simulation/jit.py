"""Numba's `njit`, with a cache that is dropped when any compiled source changes.

Numba itself checks only the file that defines a function, so after an update it would go on running the old
code of a kernel that the function calls from another file.
"""

import functools
import hashlib
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, overload

import numba

from scenarios.files.cache import cache_path
from scenarios.model import tables
from scenarios.simulation import ledger, linking, timing

F = TypeVar("F", bound=Callable[..., Any])
_CONFIG: Any = numba.config

for _plain in (ledger.book, ledger.eq1, ledger.has_room, timing.travel, timing.is_late):
    linking.jitable(_plain, _nrt=False)  # so that kernels can call the one definition of each


@overload
def kernel(function: F, /) -> F: ...
@overload
def kernel(**options: Any) -> Callable[[F], F]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    if function is None:
        return functools.partial(kernel, **options)
    compiled = linking.jit(function, **options)
    if not _CONFIG.DISABLE_JIT and (folder := _cache_folder()):
        usual, _CONFIG.CACHE_DIR = _CONFIG.CACHE_DIR, folder
        try:
            compiled.enable_caching()
        finally:
            _CONFIG.CACHE_DIR = usual
    return compiled


def inner_kernel(function: F) -> F:
    """A kernel that makes no array. It counts no references either, which can take half of an inner loop."""
    return kernel(_nrt=False, error_model="numpy")(function)


def outer_kernel(function: F) -> F:
    """An `inner_kernel` that runs for long, and so lets other threads run."""
    return kernel(_nrt=False, error_model="numpy", nogil=True)(function)


def subroutine(function: F) -> F:
    """An `inner_kernel` that only kernels call. It is inlined, as passing a tuple of arrays is slow."""
    return linking.jitable(function, _nrt=False, error_model="numpy", forceinline=True)


def entry_point(function: Any, *arguments: Any) -> Callable[..., Any]:
    """A kernel for arguments of just these types. It does not check them, which can be most of a call."""
    if _CONFIG.DISABLE_JIT:
        return function
    return function.compile(tuple(map(numba.typeof, arguments)))


def is_compiled(function: Any) -> bool:
    """Whether a kernel would start with no wait: the cache has it as it now stands, or nothing compiles."""
    if _CONFIG.DISABLE_JIT:
        return True
    folder, source = function.stats.cache_path, Path(function.py_func.__code__.co_filename)
    indexes = Path(folder).glob(f"{source.stem}.{function.__name__}-*.nbi") if folder else ()
    return any(index.stat().st_mtime >= source.stat().st_mtime for index in indexes)


@functools.cache
def _cache_folder() -> str | None:
    """The first that can be written. Given one that cannot, Numba takes its own, which has no digest."""
    name = _sources_digest()
    for root in filter(None, [_CONFIG.CACHE_DIR, Path(__file__).parents[1] / "__pycache__", cache_path()]):
        with suppress(OSError):
            (folder := Path(root, name)).mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            return str(folder)
    return None


def _sources_digest() -> str:
    root = Path(__file__).parents[2]
    files = (
        path
        for package in ("scenarios", "milp", "policies")
        for path in sorted((root / package).rglob("*.py"))
    )
    compiled = [text for path in files if b"simulation.jit" in (text := path.read_bytes())]
    plain = [Path(str(module.__file__)).read_bytes() for module in (ledger, linking, tables, timing)]
    return "kernels-" + hashlib.sha256(b"\0".join(compiled + plain)).hexdigest()[:12]
