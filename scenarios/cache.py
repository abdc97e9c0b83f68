"""Where fogbridge keeps what it can fetch, compile or solve again."""

import os
from pathlib import Path

import platformdirs


def cache_dir(*parts: str) -> Path:
    """A folder in the user's cache, or under `FOGBRIDGE_CACHE` if that is set. It is created if missing."""
    root = os.environ.get("FOGBRIDGE_CACHE") or platformdirs.user_cache_dir("fogbridge", appauthor=False)
    folder = Path(root, *parts).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    return folder
