"""Telling a user's files from those of Python, its libraries and fogbridge."""

import functools
import os
import site
import sys
import sysconfig
from pathlib import Path
from types import ModuleType

from policies.plugins import OUR_PACKAGES

OUR_ROOT = Path(__file__).absolute().parents[2]
STDLIB = os.path.join(sysconfig.get_path("stdlib"), "")


def is_users(path: str, package: str = "") -> bool:
    """`path` is absolute. `package` is where an installed policy lies, which counts as the user's too."""
    if "__pycache__" in path:
        return False
    return bool(package and path.startswith(package)) or not f"{path}{os.sep}".startswith(_libraries())


def users_modules(package: str = "") -> dict[str, ModuleType]:
    """Those that are imported from the user's Python files, apart from the running script."""
    found = {}
    for name, module in list(sys.modules.items()):
        file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
        is_source = isinstance(file, str) and file.endswith(".py") and not name.startswith("__")
        if is_source and is_users(os.path.abspath(str(file)), package):
            found[name] = module
    return found


def users_path() -> list[str]:
    """The folders on the import path that are the user's."""
    return [entry for entry in sys.path if is_users(os.path.abspath(entry)) and os.path.isdir(entry or ".")]


def relative(path: str | Path, folder: str | Path) -> str:
    """How records name a file: from the working folder, with forward slashes."""
    try:
        return Path(os.path.relpath(os.path.join(folder, path), folder)).as_posix()
    except ValueError:  # it is on another drive
        return Path(path).as_posix()


@functools.cache
def _libraries() -> tuple[str, ...]:
    folders = [
        *map(sysconfig.get_path, ("stdlib", "platstdlib", "purelib", "platlib", "scripts")),
        *(entry for entry in sys.path if entry.endswith(("site-packages", "dist-packages"))),
        site.getusersitepackages(),
        *(str(OUR_ROOT / package) for package in OUR_PACKAGES),
        "/proc",
        "/sys",
    ]
    return tuple({os.path.join(form, "") for each in folders for form in (each, os.path.realpath(each))})
