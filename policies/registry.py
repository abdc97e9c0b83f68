"""Policies by name. Each is imported only when it is asked for, so that a rule never waits for torch."""

import functools
import importlib.util
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

from scenarios.errors import InputError, suggest

if TYPE_CHECKING:
    from policies.interface import Policy

BUILT_IN = {
    "fdqn": "fdqn:FDQN",
    "fdqn-paper": "fdqn:PaperFDQN",
    "wodrl": "wodrl:WODRL",
    "double-q": "wodrl:DoubleQ",
    "expected-sarsa": "wodrl:ExpectedSarsa",
    "cheapest": "rules.scores:cheapest",
    "nearest": "rules.scores:nearest",
    "best-fit": "rules.scores:best_fit",
    "round-robin": "rules.blind:RoundRobin",
    "random": "rules.blind:Random",
    "least-loaded": "rules.scores:least_loaded",
    "soonest": "rules.scores:soonest",
    "greedy": "rules.scores:greedy",
    "all-local": "rules.offloading:AllLocal",
    "all-edge": "rules.offloading:AllEdge",
    "all-cloud": "rules.offloading:AllCloud",
    "tuned": "tuned:Tuned",
    "paced": "pricing.paced:Paced",
    "priced": "pricing.priced:Priced",
    "min-min": "planners.batches:MinMin",
    "max-min": "planners.batches:MaxMin",
    "hill-climbing": "planners.searches:HillClimbing",
    "tabu": "planners.searches:Tabu",
    "optimal": "planners.optimal:optimal",
}
NO_TORCH = "torch is not installed. Run `pip install torch`; docs/install.md says how to get its CPU build"


@dataclass(frozen=True)
class _Function:
    place: Callable[..., Any]


@dataclass(frozen=True)
class _PlanningFunction:
    plan: Callable[..., Any]


def has_torch() -> bool:
    return importlib.util.find_spec("torch") is not None


def target_of(name: str) -> str | None:
    """A built-in or installed policy as `MODULE:NAME`."""
    if name in BUILT_IN:
        return f"policies.{BUILT_IN[name]}"
    from policies import plugins

    return None if ":" in name or name.endswith(".py") else plugins.entry_points().get(name)


def full_spec(spec: str) -> str:
    """Any policy's name as `FILE.py:NAME`, `FILE.py` or `MODULE:NAME`."""
    from policies import plugins

    if found := spec if ":" in spec or spec.endswith(".py") else target_of(spec):
        return found
    known = [*BUILT_IN, *plugins.entry_points(), "FILE.py:NAME"]
    raise InputError(f"unknown policy '{spec}'; {suggest(spec, known)}")


def resolve(spec: Any) -> Any:
    """The function, class or object that a name stands for. Anything but a name stands for itself."""
    from policies import plugins

    if not isinstance(spec, str):
        return spec
    if spec in BUILT_IN:
        module, name = full_spec(spec).split(":")
        return getattr(importlib.import_module(module), name)
    return plugins.find(full_spec(spec))


def name_of(spec: Any) -> str:
    """How results name a policy."""
    if isinstance(spec, str):
        return spec
    return str(getattr(spec, "name", None) or getattr(spec, "__name__", type(spec).__name__))


def is_planner(policy: Any) -> bool:
    """Whether it has `plan` in place of `place`. Beside `place`, a method of that name is the user's own."""
    return not hasattr(policy, "place") and callable(getattr(policy, "plan", None))


def make_policy(spec: Any, settings: Mapping[str, Any] | None = None) -> "Policy":
    """An untrained policy, with `settings` as its keyword arguments."""
    from scenarios.episode import blame

    name, target, given = name_of(spec), resolve(spec), dict(settings or {})
    has_method = hasattr(target, "place") or is_planner(target)
    if has_method and not inspect.isclass(target):
        refuse_settings(name, target, given)
        return target
    if not (has_method if inspect.isclass(target) else callable(target)):
        raise InputError(
            f"policy {name}: expected a function, or a class with a method place(request, nodes) "
            "or plan(problem)"
        )
    if not inspect.isclass(target):
        plans, function = _plans(target), functools.partial(target, **given) if given else target
        _check_call(name, target, ("problem",) if plans else ("request", "nodes"), given)
        return cast("Policy", _PlanningFunction(function)) if plans else _Function(function)
    _check_call(name, target, (), given)
    try:
        return cast("Policy", target(**given))
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise blame(error, f"while {name} was made") from error


def hook(policy: Any, method: str, *parameters: str) -> Callable[..., Any] | None:
    """One of a policy's optional methods, if it has it."""
    if not callable(found := getattr(policy, method, None)):
        return None
    try:
        inspect.signature(found).bind(*parameters)
    except TypeError as error:
        called = f"it is called as {method}({', '.join(parameters)})"
        raise InputError(f"policy {name_of(policy)}: {method}: {error}; {called}") from None
    return cast("Callable[..., Any]", found)


def refuse_settings(name: str, made: Any, settings: Mapping[str, Any]) -> None:
    """An object has been made with its settings, so it can be given only those that it already has."""
    from scenarios.files.validation import Block, validated

    if isinstance(own := getattr(made, "settings", None), Block):
        asked = validated(type(own), own.model_dump() | dict(settings), f"settings of {name}")
        settings = {key: value for key, value in settings.items() if getattr(asked, key) != getattr(own, key)}
    for key in settings:
        raise InputError(
            f"settings of {name}: it is an object that has been made already, so '{key}' cannot reach it; "
            "name its class or function instead"
        )


def _plans(function: Callable[..., Any]) -> bool:
    """A planner's first parameter is called `problem`, or else it is called `plan` and needs just one."""
    parameters = inspect.signature(function).parameters
    needed = [each for each in parameters.values() if each.default is each.empty]
    named = getattr(function, "__name__", "") == "plan" and len(needed) == 1
    return list(parameters)[1:2] != ["nodes"] and (list(parameters)[:1] == ["problem"] or named)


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
        expected = "; it is called as place(request, nodes), or as plan(problem)" if arguments else ""
        raise InputError(f"policy {name}: {error}{expected}") from None
