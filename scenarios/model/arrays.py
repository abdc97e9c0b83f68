"""The kinds of array, and random streams."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Table = dict[str, np.ndarray]
"""Arrays by column. Tiers, and names that refer to another table, are indices."""


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    """The same array, made read-only."""
    array.setflags(write=False)
    return array


def stream(seed: int, purpose: str, *keys: int) -> np.random.Generator:
    """An independent random stream for each purpose, so that drawing from one never shifts another."""
    return np.random.default_rng([seed, int.from_bytes(purpose.encode(), "big"), *keys])
