"""A policy from a notebook or script as bytes, with the user's modules that it uses as they now stand.

cloudpickle would send a module as its name, and so lose what was set in it since its import. Asked to send
its contents, it parts a module's functions from its variables, so here they are given one namespace again.
"""

import io
import pickle
import sys
from collections.abc import Mapping
from contextlib import suppress
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

from bridge.runs.userfiles import users_modules
from scenarios.errors import RunError

_rebuilt: dict[int, ModuleType] = {}  # by the original's id; a process loads one policy


class CannotSend(RunError):
    """A policy that holds something, such as an open file, which cannot go to another process."""


def dumps(policy: Any, own_modules: Mapping[str, ModuleType]) -> bytes:
    imported = users_modules()
    added = [each for name, each in imported.items() if name == each.__name__]
    added = [each for each in added if each.__name__ not in cloudpickle.list_registry_pickle_by_value()]
    for module in added:
        cloudpickle.register_pickle_by_value(module)
    try:
        pickler = _Pickler(buffer := io.BytesIO(), imported | dict(own_modules))
        pickler.dump(policy)
        while pickler.imported_later:
            pickler.dump(pickler.imported_later.pop())
    except Exception as error:
        raise CannotSend(f"{type(error).__name__}: {error}") from None
    finally:
        for module in added:
            cloudpickle.unregister_pickle_by_value(module)
    return buffer.getvalue()


def loads(payload: bytes) -> Any:
    unpickler = pickle.Unpickler(io.BytesIO(payload))
    try:
        policy = unpickler.load()
        with suppress(EOFError):
            while True:
                unpickler.load()
    except Exception as error:
        raise CannotSend(f"{type(error).__name__}: {error}") from None
    return policy


class _Pickler(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO, modules: Mapping[str, ModuleType]) -> None:
        super().__init__(file, protocol=5)
        self._modules = modules
        self.imported_later: list[ModuleType] = []  # those that a function may import when it is called
        self.globals_ref |= {id(vars(module)): _Namespace(module) for module in modules.values()}

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            self.imported_later += [self._modules[name] for name in value.co_names if name in self._modules]
        if isinstance(value, ModuleType) and self._modules.get(value.__name__) is value:
            left_out = ("__builtins__", "__loader__", "__spec__")
            variables = {name: each for name, each in vars(value).items() if name not in left_out}
            return _import, (id(value), value.__name__), variables
        return super().reducer_override(value)


class _Namespace(dict[str, Any]):
    """What a function's globals are pickled as: the variables of the module that is rebuilt."""

    def __init__(self, module: ModuleType) -> None:
        self._module = module

    def __reduce__(self) -> Any:
        return _variables, (id(self._module), self._module.__name__), None, None, iter(self.items())


def _variables(key: int, name: str) -> dict[str, Any]:
    return vars(_rebuilt.setdefault(key, ModuleType(name)))


def _import(key: int, name: str) -> ModuleType:
    sys.modules[name] = module = _rebuilt.setdefault(key, ModuleType(name))
    return module
