"""A uniform sample of a trace's instances, in one pass and in memory that follows the sample.

Each instance's id is hashed with the seed, and the instances with the smallest hashes are kept. All of an
instance's rows share a hash, so it counts once however many it has; its first usable row stands for it.
"""

from collections.abc import Iterable

import numpy as np

from scenarios.model import Table
from scenarios.sources.traces.scanning import Batch

KEY = "sample key"
"""A sample's column of hashes, which are the same for the same instance and seed."""


def keys_of(batch: Batch, seed: int) -> np.ndarray:
    from pandas.util import hash_array

    keys = hash_array(np.array(batch.ids, object), hash_key=f"{seed:016x}", categorize=False)
    if batch.last is None:
        return keys
    return keys >> np.uint64(1) | batch.last.astype(np.uint64) << np.uint64(63)


def sample(batches: Iterable[Batch], size: int, seed: int, exclude: np.ndarray | None = None) -> Table:
    """Up to `size` distinct instances in random order, none of them with a key in `exclude`."""
    kept: Table = {}
    waiting: list[Table] = []
    for batch in batches:
        keys, wanted = keys_of(batch, seed), batch.usable
        if kept and len(kept[KEY]) == size:
            wanted = wanted & (keys < kept[KEY][-1])
        if exclude is not None:
            wanted = wanted & ~np.isin(keys, exclude)
        waiting.append(take(batch.table | {KEY: keys}, wanted))
        if sum(len(part[KEY]) for part in waiting) >= size:
            kept, waiting = _smallest([kept, *waiting], size), []
    return _smallest([kept, *waiting], size)


def take(table: Table, rows: np.ndarray) -> Table:
    return {name: column[rows] for name, column in table.items()}


def joined(parts: Iterable[Table]) -> Table:
    filled = [part for part in parts if part] or [{KEY: np.empty(0, np.uint64)}]
    return {name: np.concatenate([part[name] for part in filled]) for name in filled[0]}


def _smallest(parts: list[Table], size: int) -> Table:
    table = joined(parts)
    return take(table, np.unique(table[KEY], return_index=True)[1][:size])
