"""Installing the pinned iFogSim into the cache. This is the only code that touches the network."""

import http.client
import io
import re
import shutil
import subprocess
import tarfile
import tempfile
import urllib.request
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO

from filelock import FileLock
from tqdm import tqdm

from bridge.jvm import ifogsim
from bridge.jvm.ifogsim import (
    CLASSES,
    COMMIT,
    DATA,
    DATA_PATHS,
    JARS,
    cached_home,
    data_digest,
    data_files,
    digest_of,
    release_files,
)
from scenarios.errors import InputError, RunError
from scenarios.files.cache import cache_dir

URL = f"https://github.com/Cloudslab/iFogSim/archive/{COMMIT}.tar.gz"
_NEEDED = re.compile(rf"(?:^|/)({CLASSES}/[\w/$-]+\.class|{DATA}|{'|'.join(map(re.escape, JARS))})$")
_MOST_BYTES = 64 << 20  # of needed files; the release has about a tenth of that
_DAMAGED = (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError)


def install(source: Path | None = None) -> Path:
    """Install from a clone, a checkout or an archive, or else by download. Returns the installed folder."""
    home = cached_home()
    with FileLock(cache_dir("ifogsim") / f"{home.name}.lock"):
        if source is None and _is_whole(release_files(home) | data_files(home)):
            return home
        files = _download() if source is None else _read(source)
        if not _has_classes(files):
            raise (InputError if source else RunError)(
                f"{source or URL}: this is not iFogSim at commit {COMMIT[:12]}: "
                f"{'its classes have another digest' if files else 'it holds no ' + CLASSES}. "
                "To use another compiled copy, set IFOGSIM_HOME to it"
            )
        if not _is_whole(files):  # scenarios need no data, and a program that does will say so
            files = _without_data(files)
        with tempfile.TemporaryDirectory(dir=home.parent) as scratch:
            for name, content in files.items():
                file = Path(scratch, "new", name)
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content)
            if home.exists():
                home.rename(Path(scratch, "old"))
            Path(scratch, "new").rename(home)
    return home


def _without_data(files: dict[str, bytes]) -> dict[str, bytes]:
    return {name: content for name, content in files.items() if not re.fullmatch(DATA, name)}


def _has_classes(files: dict[str, bytes]) -> bool:
    return digest_of(_without_data(files)) == ifogsim.DIGEST


def _is_whole(files: dict[str, bytes]) -> bool:
    return _has_classes(files) and data_digest(files) == ifogsim.DATA_DIGEST


def _download() -> dict[str, bytes]:
    try:
        with urllib.request.urlopen(URL, timeout=30) as response, tempfile.TemporaryFile() as archive:
            with tqdm.wrapattr(response, "read", response.length, desc="iFogSim", disable=None) as watched:
                shutil.copyfileobj(watched, archive)
            return _unpack(archive)
    except (OSError, http.client.HTTPException, *_DAMAGED) as error:
        raise RunError(
            f"could not download {URL}: {error}\n"
            "Fetch that file, or clone the repository, elsewhere and run `fogbridge install-ifogsim PATH`"
        ) from None


def _read(source: Path) -> dict[str, bytes]:
    if source.is_dir():
        files = release_files(source) | data_files(source)
        # A clone may have no work tree, be at another commit, or have been compiled again.
        return files if _is_whole(files) else _from_git(source) or files
    try:
        with source.open("rb") as archive:
            return _unpack(archive)
    except OSError as error:
        raise InputError(f"{source}: {error.strerror or error}") from None
    except _DAMAGED:
        raise InputError(f"{source}: not a whole zip or tar archive") from None


def _from_git(clone: Path) -> dict[str, bytes]:
    if not (git := shutil.which("git")):
        return {}
    archive = subprocess.run(
        [git, "-C", clone, "archive", COMMIT, CLASSES, *JARS, *DATA_PATHS], capture_output=True
    )
    return {} if archive.returncode else _unpack(io.BytesIO(archive.stdout))


def _unpack(archive: IO[bytes]) -> dict[str, bytes]:
    """The needed files, in memory. No name from an archive reaches the disk before the digest is checked."""
    files, total = {}, 0
    for name, size, read in _members(archive):
        if (needed := _NEEDED.search(name)) and (total := total + size) <= _MOST_BYTES:
            files[needed[1]] = read()
    return files


def _members(archive: IO[bytes]) -> Iterator[tuple[str, int, Callable[[], bytes]]]:
    archive.seek(0)
    if tarfile.is_tarfile(archive):  # asked first, since a tar that ends with a jar also passes for a zip
        with tarfile.open(fileobj=archive) as tar:
            for member in tar:
                if member.isfile() and (content := tar.extractfile(member)):
                    yield member.name, member.size, content.read
    else:
        with zipfile.ZipFile(archive) as zipped:
            for entry in zipped.infolist():
                yield entry.filename, entry.file_size, partial(zipped.read, entry)
