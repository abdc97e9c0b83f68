"""What `fogbridge doctor` looks at. A part is `ok`, `missing` (but optional) or `broken`."""

import platform
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from importlib import metadata
from typing import Literal, NamedTuple

from bridge.jvm.ifogsim import find_ifogsim
from bridge.jvm.jdk import find_jdk, py4j_jar
from bridge.runs.engines import open_engine, require_ifogsim
from policies.registry import NO_TORCH, has_torch
from scenarios.errors import InputError, RunError
from scenarios.files.cache import cache_dir

State = Literal["ok", "missing", "broken"]
_FAULTS = (InputError, RunError, OSError, ImportError)


class Finding(NamedTuple):
    state: State
    subject: str
    detail: str


def findings() -> Iterator[Finding]:
    yield Finding("ok", "Python", f"{platform.python_version()} at {sys.executable}")
    yield _check("cache", _cache, "broken")
    yield _check("solver", lambda: _packages("", "pulp", "highspy"), "broken")
    yield _check("compiler", lambda: _packages("", "numba"), "broken")
    yield _check("training fdqn", _torch, "missing")
    yield _check("RL extra", lambda: _packages("[rl]", "gymnasium", "pettingzoo"), "missing")
    yield _check("Dask extra", lambda: _packages("[dask]", "distributed"), "missing")
    # Without iFogSim the builtin engine is the default, and nothing of Java is needed.
    java_fault: State = "missing" if _lacks_ifogsim() else "broken"
    yield _check("iFogSim", _ifogsim, java_fault)
    yield _check("JDK", _jdk, java_fault)
    yield _check("Py4J", lambda: str(py4j_jar()), java_fault)
    yield _check("Gradle", _gradle, "missing")
    yield _check("default engine", _trial, "broken")


def _check(subject: str, probe: Callable[[], str], fault: State) -> Finding:
    try:
        return Finding("ok", subject, probe())
    except _FAULTS as error:
        return Finding(fault, subject, str(error))


def _cache() -> str:
    try:
        with tempfile.TemporaryFile(dir=cache_dir()):
            return str(cache_dir())
    except OSError as error:
        raise RunError(f"{error}. Set FOGBRIDGE_CACHE to a folder that you can write to") from None


def _packages(extra: str, *names: str) -> str:
    try:
        return ", ".join(f"{name} {metadata.version(name)}" for name in names)
    except metadata.PackageNotFoundError as error:
        raise RunError(f'no {error.name}. Run `pip install ".{extra}"` in fogbridge\'s folder') from None


def _torch() -> str:
    if not has_torch():
        raise RunError(NO_TORCH)
    return _packages("", "torch")


def _lacks_ifogsim() -> bool:
    try:
        return find_ifogsim() is None
    except _FAULTS:
        return False


def _ifogsim() -> str:
    ifogsim = require_ifogsim()
    return f"{ifogsim.version} at {ifogsim.home}"


def _jdk() -> str:
    jdk = find_jdk()
    return f"{jdk.version} at {jdk.java}"


def _gradle() -> str:
    if gradle := shutil.which("gradle"):
        return gradle
    raise RunError("not on PATH. Only `fogbridge gateway` needs it: see https://gradle.org/install")


def _trial() -> str:
    from policies.rules.scores import cheapest
    from scenarios.episode import Player
    from scenarios.loading import load_scenario

    scenario = load_scenario("small")
    with open_engine(None) as engine:
        Player(scenario.topology, scenario.requests, cheapest).play(engine)
    return f"{engine.name}: a trial run of {len(scenario.requests)} requests ended well"
