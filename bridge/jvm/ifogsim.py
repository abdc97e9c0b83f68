"""Finding iFogSim's compiled classes: the pinned release in the cache, or the user's own copy."""

import hashlib
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from scenarios.errors import InputError, RunError
from scenarios.files.cache import cache_path

COMMIT = "f9fdfa9b10bbaaae533f7f2975fb03014751e1e9"
DIGEST = "cca6fb88d1742a0e90d25cb5ba8dfc512fc5551387ed75f41ffd5645cc8c0471"
"""`digest_of` the release's classes and the three jars that they need."""

CLASSES = "out/production/iFogSim2"
JARS = ("jars/guava-18.0.jar", "jars/json-simple-1.1.1.jar", "jars/commons-math3-3.5/commons-math3-3.5.jar")
DATA = r"dataset/[\w-]+\.(?:csv|properties)|src/org/fog/test/perfeval/ApplicationConfig\.json"
"""The files that its programs read, by their names from its top folder."""
DATA_PATHS = ("dataset", "src/org/fog/test/perfeval/ApplicationConfig.json")
DATA_DIGEST = "8ff2552d33c1d51e348f1ad61b167946ca1977778fc89ed61737c8300118cb12"
_DEVICE = "org/fog/entities/FogDevice.class"
_BUILD_FOLDERS = ("out/production/*/", "bin/", "build/classes/java/main/", "target/classes/", "")


@dataclass(frozen=True)
class IFogSim:
    home: Path
    class_path: tuple[Path, ...]
    digest: str

    @property
    def version(self) -> str:
        """The release's commit, or for any other copy the digest of its classes."""
        return COMMIT if self.digest == DIGEST else f"custom-{self.digest[:16]}"


def cached_home() -> Path:
    return cache_path("ifogsim", COMMIT[:12])


def find_ifogsim() -> IFogSim | None:
    """The copy in `IFOGSIM_HOME`, or else the installed release, verified. None if there is neither."""
    if own := os.environ.get("IFOGSIM_HOME"):
        return _own_copy(Path(own).absolute())
    home = cached_home()
    if not os.path.exists(home):  # noqa: PTH110 - `Path.exists` raises if the cache cannot be entered
        return None
    if digest_of(release_files(home)) != DIGEST:
        raise RunError(f"the copy of iFogSim in {home} is damaged. Run `fogbridge install-ifogsim` again")
    return IFogSim(home, tuple(home / part for part in (CLASSES, *JARS)), DIGEST)


def release_files(home: Path) -> dict[str, bytes]:
    """What a folder laid out as iFogSim's repository holds of the files that a run needs."""
    return _read(home, [*(home / CLASSES).rglob("*.class"), *(home / jar for jar in JARS)])


def data_files(home: Path) -> dict[str, bytes]:
    """The files that its programs read. An install may lack them."""
    files = [file for path in DATA_PATHS for file in (home / path, *(home / path).glob("*"))]
    return _read(home, (file for file in files if re.fullmatch(DATA, file.relative_to(home).as_posix())))


def data_digest(files: Mapping[str, bytes]) -> str:
    """Of the data among these files, whatever line ends a checkout has given them."""
    return digest_of(
        {name: text.replace(b"\r", b"") for name, text in files.items() if re.fullmatch(DATA, name)}
    )


def digest_of(files: Mapping[str, bytes]) -> str:
    """SHA-256 over names and contents, so it does not depend on how the files were packed."""
    digest = hashlib.sha256()
    for name in sorted(files):
        digest.update(f"{name}\0{len(files[name])}\0".encode())
        digest.update(files[name])
    return digest.hexdigest()


def _own_copy(home: Path) -> IFogSim:
    devices = [found for folder in _BUILD_FOLDERS for found in sorted(home.glob(folder + _DEVICE))]
    if not devices:
        raise InputError(
            f"IFOGSIM_HOME: {home} holds no compiled iFogSim ({CLASSES}/{_DEVICE}, or the same under bin). "
            "Point it at the top of a compiled copy, or unset it and run `fogbridge install-ifogsim`"
        )
    classes = devices[0].parents[_DEVICE.count("/")]
    # CloudSim's own jars would hide the changed copies of its classes that iFogSim carries.
    jars = [
        jar
        for jar in sorted((home / "jars").rglob("*.jar"))
        if not jar.name.startswith("cloudsim") and not jar.stem.endswith(("-javadoc", "-sources", "-tests"))
    ]
    for library in ("commons-math3", "json-simple"):
        if not any(jar.name.startswith(library) for jar in jars):
            raise InputError(f"IFOGSIM_HOME: {home / 'jars'} lacks the {library} jar, which iFogSim needs")
    return IFogSim(home, (classes, *jars), digest_of(_read(home, [*classes.rglob("*.class"), *jars])))


def _read(home: Path, files: Iterable[Path]) -> dict[str, bytes]:
    return {file.relative_to(home).as_posix(): file.read_bytes() for file in files if file.is_file()}
