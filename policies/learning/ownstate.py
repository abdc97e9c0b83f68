"""The state that a user's subclass of a learner keeps from round to round, such as an aggregator's momentum.

Loading a model runs no code, so only plain data can be saved: numbers, text, arrays, tensors and random
generators, alone or in lists, tuples and dictionaries.
"""

import hashlib
import pickle
import random
import sys
from collections import deque
from collections.abc import Collection, Iterator
from types import ModuleType
from typing import Any

import numpy as np

from policies.learning.modelfile import Arrays

_PREFIX = "own/"
_SEQUENCES = {kind.__name__: kind for kind in (list, tuple, set)}


class NotPlain(TypeError):
    """State that a model file cannot hold."""


class OwnState:
    """Make it before training: what changes after that is state, and the rest is the subclass's settings."""

    def __init__(self, learner: object, ours: Collection[str]) -> None:
        self._learner, self._ours = learner, ours
        self._before = {(owner, name): _fingerprint(value) for owner, name, value in self._variables()}

    def saved(self, arrays: Arrays) -> Any:
        """The state as JSON, with its arrays added to `arrays`. Raises NotPlain with the variable's name."""
        attributes = {}
        for owner, name, value in self._variables():
            if self._before.get((owner, name)) != _fingerprint(value):
                try:
                    if owner != "self":
                        raise NotPlain
                    attributes[name] = _encode(value, arrays)
                except (NotPlain, RecursionError):
                    raise NotPlain(f"{owner}.{name}") from None
        return {"attributes": attributes, "generators": _encode(_generator_states(), arrays)}

    def restore(self, saved: Any, arrays: Arrays) -> None:
        for name, value in saved["attributes"].items():
            vars(self._learner)[name] = _decode(value, arrays)
            self._before.pop(("self", name), None)

    def _variables(self) -> Iterator[tuple[str, str, Any]]:
        """The learner's attributes, and the variables of the user's classes and of their modules."""
        owners = {"self": {key: each for key, each in vars(self._learner).items() if key not in self._ours}}
        for kind in users_classes(self._learner):
            owners[kind.__name__] = dict(vars(kind))
            for method in vars(kind).values():
                if code := getattr(method, "__code__", None):
                    used = {name: method.__globals__.get(name) for name in code.co_names}
                    owners.setdefault("global", {}).update(used)
        for owner, variables in owners.items():
            for name, value in variables.items():
                if not (name.startswith(("__", "_abc_")) or isinstance(value, ModuleType | type)):
                    yield owner, name, value


def users_classes(learner: object) -> list[type]:
    """The learner's classes that are not fogbridge's or Python's."""
    known = ("policies", "abc", "typing", "builtins")
    return [kind for kind in type(learner).__mro__ if kind.__module__.partition(".")[0] not in known]


def restore_generators(saved: Any, arrays: Arrays) -> None:
    """Put the libraries' global generators, which an aggregator may draw noise from, back as they were."""
    states = _decode(saved["generators"], arrays)
    random.setstate((3, tuple(states["random"].tolist()), states["gauss"]))
    np.random.set_state(states["numpy"])  # noqa: NPY002
    if "torch" in states:
        sys.modules["torch"].set_rng_state(states["torch"])


def _generator_states() -> dict[str, Any]:
    _, words, gauss = random.getstate()
    states = {"random": np.array(words), "gauss": gauss, "numpy": np.random.get_state()}  # noqa: NPY002
    return states | ({"torch": torch.get_rng_state()} if (torch := sys.modules.get("torch")) else {})


def _fingerprint(value: Any) -> object:
    try:
        return hashlib.sha256(pickle.dumps(value)).digest()
    except Exception:  # an open file, a lock or a lambda
        return id(value)


def _encode(value: Any, arrays: Arrays) -> Any:
    """`[kind, content]`, or the value itself if JSON has its like."""

    def stored(array: np.ndarray) -> str:
        if array.dtype.kind not in "biuf":
            raise NotPlain
        arrays[name := f"{_PREFIX}{len(arrays)}"] = array
        return name

    kind = type(value)
    if value is None or kind in (bool, str):
        return value
    if kind in (int, float):
        return [kind.__name__, repr(value)]
    if kind is np.ndarray or isinstance(value, np.generic):
        return ["array" if kind is np.ndarray else "scalar", stored(np.asarray(value))]
    if (torch := sys.modules.get("torch")) and kind is torch.Tensor and not value.requires_grad:
        return ["tensor", stored(value.cpu().numpy())]
    if kind in _SEQUENCES.values():
        return [kind.__name__, [_encode(item, arrays) for item in value]]
    if kind is deque:
        return ["deque", _encode((list(value), value.maxlen), arrays)]
    if kind is dict:
        return ["dict", _encode(list(value.items()), arrays)]
    if kind is np.random.Generator and type(value.bit_generator) is np.random.PCG64:
        return ["generator", _encode(value.bit_generator.state, arrays)]
    raise NotPlain


def _decode(saved: Any, arrays: Arrays) -> Any:
    match saved:
        case ["int", text]:
            return int(text)
        case ["float", text]:
            return float(text)
        case ["array", name]:
            return arrays[name].copy()
        case ["scalar", name]:
            return arrays[name][()]
        case ["tensor", name]:
            import torch

            return torch.tensor(arrays[name])
        case ["deque", parts]:
            return deque(*_decode(parts, arrays))
        case ["dict", items]:
            return dict(_decode(items, arrays))
        case ["generator", state]:
            generator = np.random.default_rng()
            generator.bit_generator.state = _decode(state, arrays)
            return generator
        case [kind, items]:
            return _SEQUENCES[kind](_decode(item, arrays) for item in items)
    return saved
