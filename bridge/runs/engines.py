"""Choosing an engine and opening it. Nothing heavy is imported until one is opened."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from bridge.jvm.ifogsim import IFogSim, find_ifogsim
from bridge.jvm.jdk import find_jdk
from scenarios.errors import InputError, RunError, suggest

if TYPE_CHECKING:
    from bridge.jvm.caller import Caller
    from scenarios.simulation.timing import Engine

ENGINES = ("ifogsim", "ifogsim-stock", "builtin")
_NOT_INSTALLED = "iFogSim is not installed. Run `fogbridge install-ifogsim`, or set IFOGSIM_HOME"


def choose_engine(name: str | None) -> str:
    """The engine's name, once it is known to be usable. By default iFogSim if that is installed."""
    if name is None:
        name = "ifogsim" if find_ifogsim() else "builtin"
    elif name not in ENGINES:
        raise InputError(f"unknown engine '{name}'; {suggest(name, ENGINES)}")
    elif name != "builtin":
        require_ifogsim()
    if name != "builtin":
        find_jdk()
    return name


def require_ifogsim() -> IFogSim:
    if ifogsim := find_ifogsim():
        return ifogsim
    raise RunError(_NOT_INSTALLED)


def ifogsim_version(engine: str) -> str | None:
    """The commit of the iFogSim that an engine uses, or the digest of a user's own copy."""
    return None if engine == "builtin" else require_ifogsim().version


@contextmanager
def open_engine(name: str | None) -> Iterator[Engine]:
    """An engine for any number of runs. A JVM starts in the background now, and is reaped on leaving."""
    if name is None or name not in ENGINES:
        name = choose_engine(name)
    if name == "builtin":
        from scenarios.builtin import BuiltinEngine

        yield BuiltinEngine()
        return

    from bridge.jvm.child import ChildEngine, java_command
    from bridge.jvm.jar import class_path

    ifogsim, jdk = require_ifogsim(), find_jdk()
    command = java_command(jdk, class_path(jdk, ifogsim), stock=name == "ifogsim-stock")
    with closing(ChildEngine(name, command, ifogsim.version)) as engine:
        yield engine


@contextmanager
def await_gradle(stock: bool = False, caller: Caller | None = None) -> Iterator[Engine]:
    """Wait for `gradle run`, and give it as an engine. Gradle succeeds only if this block does."""
    from bridge.jvm.remote import DRY_RUN, RemoteEngine
    from bridge.jvm.rendezvous import await_java

    with closing(await_java("gateway", "In another terminal, run `gradle run` in java/.", caller)) as link:
        version = link.greet()
        engine = RemoteEngine(
            link, ("ifogsim-stock" if stock else "ifogsim") if version else DRY_RUN, version or None
        )
        try:
            if stock and not version:
                raise RunError(f"the stock device needs iFogSim where Gradle runs. {_NOT_INSTALLED}")
            yield engine
        except BaseException as error:
            engine.dismiss(f"the run failed in the gateway: {str(error) or type(error).__name__}")
            raise
        else:
            engine.dismiss()
