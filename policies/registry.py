"""Policies by name. Each is imported only when it is asked for, so that a rule never waits for torch."""

import functools
import importlib
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from scenarios.errors import InputError, suggest

if TYPE_CHECKING:
    from policies.interface import Policy
    from scenarios.model import Scenario

BUILT_IN = {
    "fdqn": "fdqn:FDQN",
    "fdqn-paper": "fdqn:PaperFDQN",
    "wodrl": "wodrl:WODRL",
    "double-q": "wodrl:DoubleQ",
    "expected-sarsa": "wodrl:ExpectedSarsa",
    "cheapest": "rules:cheapest",
    "nearest": "rules:nearest",
    "best-fit": "rules:best_fit",
    "round-robin": "rules:RoundRobin",
    "random": "rules:Random",
    "least-loaded": "rules:least_loaded",
    "soonest": "rules:soonest",
    "priced": "priced:Priced",
    "optimal": "optimal:Optimal",
}


@dataclass(frozen=True)
class _Function:
    place: Callable[..., Any]


def resolve(spec: Any, folder: Path | None = None) -> Any:
    """The function, class or object that a name stands for. Anything but a name stands for itself."""
    from policies import plugins

    if not isinstance(spec, str):
        return spec
    if spec in BUILT_IN:
        module, name = BUILT_IN[spec].split(":")
        return getattr(importlib.import_module(f"policies.{module}"), name)
    if ":" in spec or spec.endswith(".py"):
        return plugins.find(spec, folder)
    if spec in (installed := plugins.entry_points()):
        return plugins.find(installed[spec])
    raise InputError(f"unknown policy '{spec}'; {suggest(spec, [*BUILT_IN, *installed, 'FILE.py:NAME'])}")


def name_of(spec: Any) -> str:
    """How results name a policy."""
    if isinstance(spec, str):
        return spec
    return str(getattr(spec, "name", None) or getattr(spec, "__name__", type(spec).__name__))


def make_policy(
    spec: Any,
    scenario: "Scenario | None" = None,
    settings: Mapping[str, Any] | None = None,
    folder: Path | None = None,
) -> "Policy":
    """An untrained policy. The scenario's settings for it, and then `settings`, are its keyword arguments."""
    from scenarios.episode import blame

    name, target = name_of(spec), resolve(spec, folder)
    given = {**(scenario.settings.get(name, {}) if scenario else {}), **(settings or {})}
    if hasattr(target, "place") and not inspect.isclass(target):
        return target  # already made, with its settings
    if not (hasattr(target, "place") if inspect.isclass(target) else callable(target)):
        raise InputError(
            f"policy {name}: expected a function, or a class with a method place(request, nodes)"
        )
    if not inspect.isclass(target):
        _check_call(name, target, ("request", "nodes"), given)
        return _Function(functools.partial(target, **given) if given else target)
    if spec == "optimal" and scenario is None:
        raise InputError("policy optimal: it replays a scenario's plan, and here there is no scenario")
    arguments = (scenario,) if spec == "optimal" else ()
    _check_call(name, target, arguments, given)
    try:
        return cast("Policy", target(*arguments, **given))
    except InputError:
        raise
    except Exception as error:
        raise blame(error, f"while {name} was made") from error


def _check_call(
    name: str, target: Callable[..., Any], arguments: tuple[Any, ...], given: dict[str, Any]
) -> None:
    signature = inspect.signature(target)
    known = list(signature.parameters)[len(arguments) :]
    takes_any = any(each.kind is each.VAR_KEYWORD for each in signature.parameters.values())
    if unknown := [key for key in given if key not in known and not takes_any]:
        hint = suggest(unknown[0], known) if known else "it has none"
        raise InputError(f"settings of {name}: unknown key '{unknown[0]}'; {hint}")
    try:
        signature.bind(*arguments, **given)
    except TypeError as error:
        expected = "" if inspect.isclass(target) else "; it is called as place(request, nodes)"
        raise InputError(f"policy {name}: {error}{expected}") from None
