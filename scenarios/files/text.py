"""Opening an input file, with every way in which that fails put in the user's terms."""

import gzip
import hashlib
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from scenarios.errors import InputError
from scenarios.model import limits


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """A UTF-8 file, gzipped if its name ends in `.gz`."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", newline="") as file:
            yield file
    except UnicodeDecodeError as error:
        near = error.object[max(error.start - 20, 0) : error.end + 20]
        raise InputError(f"{path}: not UTF-8 text near {near!r}; save it as UTF-8 ('CSV UTF-8')") from None
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path}: the gzip file is truncated or damaged ({error})") from None
    except OSError as error:
        raise _unreadable(path, error) from None


def lines_of(path: Path) -> Iterator[str]:
    with open_text(path) as file:
        number, limit = 0, limits.LINE_LENGTH
        while line := file.readline(limit):
            number += 1
            if len(line) == limit:
                raise InputError(f"{path}, line {number}: longer than the limit of {limit:,} characters")
            yield line


def sha256_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise _unreadable(path, error) from None


def _unreadable(path: Path, error: OSError) -> InputError:
    return InputError(f"{path}: cannot read it: {error.strerror}")
