"""A uniform sample of a trace's instances, in one pass and in memory that follows the sample.

Each instance's id is hashed with the seed, and the instances with the smallest hashes are kept. All of an
instance's rows share a hash, so it counts once however many it has; its first usable row stands for it.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from scenarios.model import Bools, Table


@dataclass
class Batch:
    """Some of a trace's rows, read."""

    ids: Sequence[str]
    table: Table
    unusable: dict[str, Bools] = field(default_factory=dict)  # rows to leave out, by reason
    last: Bools | None = None  # rows to draw only if the others run out


@dataclass
class Sample:
    table: Table  # in random order
    keys: np.ndarray  # the same for the same instance and seed
    rows: int  # in the file
    unusable: Counter[str]

    def __len__(self) -> int:
        return len(self.keys)

    def account(self, uses: dict[str, int]) -> str:
        """Where every row of the file went, given how many instances were put to each use."""
        rest = self.rows - self.unusable.total() - sum(uses.values())
        left_out = {**self.unusable, "not drawn, or a further row of an instance": rest}
        used = ", ".join(f"{count:,} {use}" for use, count in uses.items())
        reasons = "; ".join(f"{count:,} {reason}" for reason, count in left_out.items() if count)
        return f"{self.rows:,} rows: {used or 'none usable'}. Left out: {reasons or 'none'}."


def sample(batches: Iterable[Batch], size: int, seed: int, exclude: np.ndarray | None = None) -> Sample:
    """Up to `size` distinct instances, none of them with a key in `exclude`."""
    from pandas.util import hash_array

    kept = Sample({}, np.empty(0, np.uint64), 0, Counter())
    waiting: list[Table] = []
    for batch in batches:
        keys = hash_array(np.array(batch.ids, object), hash_key=f"{seed:016x}", categorize=False)
        if batch.last is not None:
            keys = keys >> np.uint64(1) | batch.last.astype(np.uint64) << np.uint64(63)
        wanted = np.ones(len(keys), bool)
        for reason, rows in batch.unusable.items():
            kept.unusable[reason] += int((rows & wanted).sum())
            wanted &= ~rows
        kept.rows += len(keys)
        if len(kept) == size:
            wanted &= keys < kept.keys[-1]
        if exclude is not None:
            wanted &= ~np.isin(keys, exclude)
        waiting.append({name: column[wanted] for name, column in (batch.table | {"": keys}).items()})
        if sum(len(part[""]) for part in waiting) >= size:
            _merge(kept, waiting, size)
    if waiting:
        _merge(kept, waiting, size)
    return kept


def _merge(kept: Sample, waiting: list[Table], size: int) -> None:
    parts = [kept.table | {"": kept.keys}, *waiting] if kept.table else waiting
    joined = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    keys, first = np.unique(joined.pop(""), return_index=True)
    kept.keys, kept.table = keys[:size], {name: column[first[:size]] for name, column in joined.items()}
    waiting.clear()
