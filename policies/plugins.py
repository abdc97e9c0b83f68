"""Finding a user's policy: `file.py:name`, `package.module:name`, or an entry point's name."""

import hashlib
import importlib
import sys
from importlib import metadata
from pathlib import Path
from types import ModuleType
from typing import Any

from scenarios.episode import blame
from scenarios.errors import InputError, suggest

ENTRY_POINTS = "fogbridge.policies"
OUR_PACKAGES = ("bridge", "milp", "policies", "scenarios")


def entry_points() -> dict[str, str]:
    """`module:name` by policy name, for the installed packages' policies."""
    return {point.name: point.value for point in metadata.entry_points(group=ENTRY_POINTS)}


def split(spec: str) -> tuple[str, str]:
    """The file or module, and the name in it. A bare `file.py` means its `place`."""
    where, _, name = spec.rpartition(":")
    return (spec, "place") if spec.endswith(".py") else (where, name)


def source_file(spec: str, folder: Path | None = None) -> Path | None:
    """The file that `spec` names, as a path or as a module under the working directory.

    `folder` holds a copy of the policy's source, to use in place of the original.
    """
    where, _ = split(spec)
    if where.endswith(".py"):
        return folder / Path(where).name if folder else Path(where)
    local = Path(folder or "", *where.split("."))
    files = Path(f"{local}.py"), local / "__init__.py"
    return next((file for file in files if where and file.is_file()), None)


def find(spec: str, folder: Path | None = None) -> Any:
    where, name = split(spec)
    file = source_file(spec, folder)
    # The user's own `policies.mine` is hidden by our package of that name, so it is loaded as a file.
    by_file = file is not None and (where.endswith(".py") or where.partition(".")[0] in OUR_PACKAGES)
    if file is not None and not file.is_file():
        raise InputError(f"{file}: no such policy file")
    # Last on the path, so that the user's files can import each other and never hide ours.
    for root in (*([file.parent] if file and by_file else []), folder or Path()):
        if str(root.absolute()) not in sys.path:
            sys.path.append(str(root.absolute()))
    try:
        module = _run_file(file) if file and by_file else importlib.import_module(where)
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{where}.".startswith(f"{error.name}."):
            raise InputError(f"policy {spec}: there is no module named '{error.name}'") from None
        failure = blame(error, f"while {where} was imported")
        raise failure from failure.__cause__
    if not hasattr(module, name):
        public = [key for key, value in vars(module).items() if callable(value) and not key.startswith("_")]
        raise InputError(f"policy {spec}: {where} defines no '{name}'; {suggest(name, public)}")
    return getattr(module, name)


def _run_file(file: Path) -> ModuleType:
    """A fresh module each time, so that no run sees another's global variables or a stale compiled file."""
    name = f"fogbridge_policy_{hashlib.sha256(bytes(file.name, 'utf-8')).hexdigest()[:12]}"
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(file.absolute())
    exec(compile(file.read_bytes(), module.__file__, "exec"), vars(module))
    return module
