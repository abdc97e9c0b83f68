"""How a kernel asks a network that only Python can run, such as a user's torch module, for its Q-values.

A kernel cannot hold an object, so it holds a key. Whatever the network raises passes up through the kernel.
"""

import itertools
from collections.abc import Callable
from weakref import WeakValueDictionary

import numba
import numpy as np

from scenarios.simulation.jit import kernel

Callback = Callable[[int, np.ndarray], np.ndarray]
"""From an agent and states x inputs, to states x outputs."""

_CALLBACKS: WeakValueDictionary[int, Callback] = WeakValueDictionary()
_KEYS = itertools.count(1)


def key_of(callback: Callback) -> int:
    """A new key above 0. It holds in this process, for as long as someone keeps the callback."""
    _CALLBACKS[key := next(_KEYS)] = callback
    return key


@kernel(_nrt=True)
def call_back(key: int, agent: int, states: np.ndarray, values: np.ndarray) -> None:
    """Fill in `values`, state by state."""
    with numba.objmode():
        _answer(key, agent, states, values)


def _answer(key: int, agent: int, states: np.ndarray, values: np.ndarray) -> None:
    values[:] = _CALLBACKS[key](agent, states).ravel()
