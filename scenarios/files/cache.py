"""Where fogbridge keeps what it can fetch, compile or solve again."""

import functools
import hashlib
import importlib.util
import os
from pathlib import Path

import platformdirs


def cache_path(*parts: str) -> Path:
    """A place in the user's cache, or under `FOGBRIDGE_CACHE` if that is set."""
    root = os.environ.get("FOGBRIDGE_CACHE") or platformdirs.user_cache_dir("fogbridge", appauthor=False)
    return Path(root, *parts).absolute()


def cache_dir(*parts: str) -> Path:
    """A folder in the cache, created if it is missing."""
    folder = cache_path(*parts)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OSError(
            f"cannot make the cache {folder}: {error.strerror}; set FOGBRIDGE_CACHE to another"
        ) from None
    return folder


@functools.cache
def source_digest(package: str) -> str:
    """SHA-256 of an installed package's or module's Python files, to tell when its output is stale."""
    found = importlib.util.find_spec(package) if package.isidentifier() else None
    if found is None:
        return ""
    folders = found.submodule_search_locations or ()
    paths = sorted(path for folder in folders for path in Path(folder).rglob("*.py"))
    paths = paths or [Path(found.origin or "")]
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in paths if path.is_file())).hexdigest()
