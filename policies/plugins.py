"""Finding a user's policy: `file.py:name`, `package.module:name`, or an entry point's name."""

import hashlib
import importlib
import os
import symtable
import sys
from importlib import metadata
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from scenarios.episode import blame
from scenarios.errors import InputError, suggest

ENTRY_POINTS = "fogbridge.policies"
OUR_PACKAGES = ("bridge", "milp", "policies", "scenarios")
FILE_MODULE = "fogbridge_policy_"
_OUR_ROOT = Path(__file__).parents[1]


def entry_points() -> dict[str, str]:
    """`module:name` by policy name, for the installed packages' policies."""
    return {point.name: point.value for point in metadata.entry_points(group=ENTRY_POINTS)}


def split(spec: str) -> tuple[str, str]:
    """The file or module, and the name in it. A bare `file.py` means its `place`, or else its `plan`."""
    where, _, name = spec.rpartition(":")
    return (spec, "place") if spec.endswith(".py") else (where, name)


def source_file(spec: str) -> Path | None:
    """The file that `spec` names, as a path or as one of our packages' namesakes in the working folder.

    The user's own `policies.mine` is hidden by our package of that name, so it is loaded as a file.
    """
    where, _ = split(spec)
    if where.endswith(".py"):
        return Path(where)
    return _file_under(Path(), where) if where.partition(".")[0] in OUR_PACKAGES else None


def module_file(module: str, folder: Path) -> Path | None:
    """Where a module would be imported from, without running it."""
    roots = [*map(Path, sys.path), folder, _OUR_ROOT]
    return next(filter(None, (_file_under(root, module) for root in roots)), None)


def installed_at(spec: str) -> str:
    """The file or folder of an installed policy's top-level package; empty for any other policy."""
    where, _ = split(spec)
    top = where.partition(".")[0]
    file = None if where.endswith(".py") or top in OUR_PACKAGES else module_file(top, Path())
    if file is None or not {"site-packages", "dist-packages"} & set(file.parts):
        return ""
    return f"{file.parent}{os.sep}" if file.stem == "__init__" else str(file)


def defines(file: Path, name: str) -> bool:
    """Whether a Python file gives a meaning to a name, as far as can be told without running it."""
    try:
        table = symtable.symtable(file.read_bytes(), str(file), "exec")  # type: ignore[arg-type]
    except (OSError, SyntaxError, ValueError):
        return False
    return name in table.get_identifiers() and table.lookup(name).is_local()


def find(spec: str) -> Any:
    where, name = split(spec)
    if (file := source_file(spec)) and not file.is_file():
        raise InputError(f"{file}: no such policy file")
    try:
        module = _run_file(file) if file else importlib.import_module(where)
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{where}.".startswith(f"{error.name}."):
            raise InputError(f"policy {spec}: there is no module named '{error.name}'") from None
        failure = blame(error, f"while {where} was imported")
        raise failure from failure.__cause__
    if spec == where and not hasattr(module, name) and hasattr(module, "plan"):
        name = "plan"
    if not hasattr(module, name):
        public = [key for key, value in vars(module).items() if callable(value) and not key.startswith("_")]
        raise InputError(f"policy {spec}: {where} defines no '{name}'; {suggest(name, public)}")
    return getattr(module, name)


def _file_under(root: Path, module: str) -> Path | None:
    local = Path(root, *module.split("."))
    return next(
        (file for file in (local / "__init__.py", Path(f"{local}.py")) if module and file.is_file()), None
    )


def _run_file(file: Path) -> ModuleType:
    """The module's name follows from the file's, so a model that was pickled from it can be loaded."""
    name = f"{FILE_MODULE}{hashlib.sha256(bytes(file.name, 'utf-8')).hexdigest()[:12]}"
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(file.absolute())
    SourceFileLoader(name, module.__file__).exec_module(module)
    return module
