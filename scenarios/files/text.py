"""Opening an input file, with every way in which that fails put in the user's terms."""

import gzip
import hashlib
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from scenarios.errors import InputError
from scenarios.model import limits

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # what Excel and Notepad save, the strictest first
_BLOCK = 1 << 18


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """A file in one of `_ENCODINGS`, gzipped if its name ends in `.gz`."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rb") as raw:
            encoding = _encoding(_sample(raw, whole=opener is open))
        with opener(path, "rt", encoding=encoding, newline="") as file:
            yield file
    except UnicodeDecodeError as error:
        near = error.object[max(error.start - 20, 0) : error.end + 20]
        raise InputError(f"{path}: not UTF-8 text near {near!r}; save it as UTF-8 ('CSV UTF-8')") from None
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path}: the gzip file is truncated or damaged ({error})") from None
    except OSError as error:
        raise _unreadable(path, error) from None


def _sample(file: Any, whole: bool) -> bytes:
    """The first block that is not plain ASCII, up to the end of a character. A large file is never held."""
    block = file.read(_BLOCK)
    while whole and block and block.isascii():
        block = file.read(_BLOCK)
    while block[-1:] >= b"\x80" and len(block) < 2 * _BLOCK and (more := file.read(2)):
        block += more
    return b"" if block.isascii() else block


def _encoding(sample: bytes) -> str:
    if not sample:
        return "utf_8"
    from charset_normalizer import from_bytes

    # Its own ranking takes some short UTF-8 files for cp1252, so the order is ours.
    fits = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False)
    best = min((each.encoding for each in fits), key=_ENCODINGS.index, default="utf_8")
    return "utf_8_sig" if best == "utf_8" else best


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
