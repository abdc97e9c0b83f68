"""Samples of a trace that has its own times: consecutive arrivals, so that its rate and bursts are kept.

The file need not be in order. Its rows wait in a scratch file while their keys and times are sorted.
"""

import pickle
import tempfile
from collections.abc import Callable, Iterable

import numpy as np

from scenarios.files.times import Times, earliest, elapsed
from scenarios.model import Bools, Floats, Ints, Table, stream
from scenarios.sources.traces.sampling import KEY, joined, keys_of, take
from scenarios.sources.traces.scanning import Batch

RANK = "sample rank"
"""A sample's column of each instance's place in the trace's order of arrival."""

Sizes = Callable[[int], tuple[int, int]]
"""Of so many instances, how many to draw, and how many others to train on."""


def stretches(
    batches: Iterable[Batch], times: Times, sizes: Sizes, seed: int, exclude: np.ndarray | None
) -> Table:
    """A stretch at a random place, and then the one before it. No instance has a key in `exclude`."""
    with tempfile.TemporaryFile() as scratch:
        parts: list[Table] = []
        for batch in batches:
            table = take(batch.table, batch.usable)
            last = np.zeros(len(batch.ids), bool) if batch.last is None else batch.last
            parts.append(take({KEY: keys_of(batch, seed), "last": last}, batch.usable))
            parts[-1]["arrival"] = table.pop("arrival")
            pickle.dump(table, scratch)
        ends = np.cumsum([len(part[KEY]) for part in parts])
        index = joined(parts)
        parts.clear()
        if not len(index[KEY]):
            return index
        index["arrival"] = times.settled(index["arrival"])
        rows = np.sort(np.unique(index[KEY], return_index=True)[1])
        rows = rows[np.lexsort(index["arrival"][rows].T[::-1])]
        free = np.flatnonzero(~np.isin(index[KEY][rows], exclude if exclude is not None else []))
        ranks = _choose(free, index.pop("last")[rows], *sizes(len(free)), stream(seed, "stretch"))
        chosen = np.sort(rows[ranks])
        scratch.seek(0)
        by_batch = np.split(chosen, np.searchsorted(chosen, ends[:-1]))
        found = joined(
            take(pickle.load(scratch), own - first) for own, first in zip(by_batch, [0, *ends], strict=False)
        )
    return take(found, np.searchsorted(chosen, rows[ranks])) | take(index, rows[ranks]) | {RANK: ranks}


def replayed(stretch: Table, count: int, factor: float) -> Table:
    """With arrivals in seconds from its first. If it has fewer than `count` rows, it starts over."""
    arrival = elapsed(stretch["arrival"], earliest(stretch["arrival"]), factor)
    gaps, is_hole = np.diff(arrival), np.diff(stretch[RANK]) > 1
    mean_gap = float(gaps[~is_hole].mean()) if not is_hole.all() else 0.0
    arrival[1:] -= np.cumsum(np.where(is_hole, gaps - mean_gap, 0))  # a hole: instances were passed over
    lap, rows = np.divmod(np.arange(count), len(arrival))
    return take(stretch, rows) | {"arrival": arrival[rows] + lap * (arrival[-1] + mean_gap)}


def _choose(free: Ints, last: Bools, own: int, others: int, rng: np.random.Generator) -> Ints:
    """The seed's stretch of the `free` ranks, unless another has fewer holes or instances to draw `last`."""
    if not own:
        return free[:0]
    starts = np.arange(len(free) - own + 1)
    seen = np.concatenate([[0], np.cumsum(last[free])])
    faults: Floats = (free[starts + own - 1] - free[starts] >= own) + seen[starts + own] - seen[starts]
    start = rng.integers(others, len(starts))
    if faults[start] > faults.min():
        start = rng.choice(np.flatnonzero(faults == faults.min()))
    rest = np.delete(free, np.s_[start : start + own])
    return np.concatenate([free[start : start + own], rest[max(start - others, 0) :][:others]])
