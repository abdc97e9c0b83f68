"""`provenance.json`: what made a result folder, from what, and which files are its own."""

import functools
import platform
from importlib import metadata
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ValidationError

from scenarios.errors import InputError

VERSION = 2
FILE = "provenance.json"
_PACKAGES = ("fogbridge", "highspy", "pulp", "numpy", "numba", "torch", "py4j")


def _inside_the_folder(name: str) -> str:
    for path in (PurePosixPath(name), PureWindowsPath(name)):
        if path.anchor or ".." in path.parts:
            raise ValueError(f"{path} is outside the folder")
    return name


Inside = Annotated[str, AfterValidator(_inside_the_folder)]
"""A path relative to the result folder."""


class _Versioned(BaseModel):
    version: int = VERSION


class Provenance(_Versioned):
    command: str
    subject: str
    options: dict[str, Any] = {}
    seeds: list[int] = []
    scenarios: list[Inside] = []  # the resolved scenario of each seed
    inputs: dict[str, str] = {}  # SHA-256 by file name
    notes: list[str] = []
    versions: dict[str, str | None] = {}
    files: list[Inside] = []  # none until the command has finished


def installed_versions() -> dict[str, str | None]:
    """None for a package that is absent, as torch may be."""
    return {"python": platform.python_version(), **{name: _version(name) for name in _PACKAGES}}


@functools.cache
def _version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def read_provenance(folder: Path) -> Provenance:
    path = folder / FILE
    try:
        text = path.read_bytes()
        if (version := _Versioned.model_validate_json(text).version) > VERSION:
            raise InputError(f"{path}: result format {version} is newer than {VERSION}; upgrade fogbridge")
        return Provenance.model_validate_json(text)
    except OSError as error:
        raise InputError(f"{folder}: not a result folder: cannot read {FILE}: {error.strerror}") from None
    except ValidationError as error:
        raise InputError(f"{path}: not fogbridge's, or damaged: {error.errors()[0]['msg']}") from None
