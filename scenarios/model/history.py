"""Which requests a model was trained on, as fingerprints that another scenario can be checked against."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from scenarios.model.arrays import Bools, Floats, Ints
from scenarios.model.tables import Requests

_ID_BITS, _SIZE_BITS = 40, 12  # together they fit a float exactly
_HASHED = ("cpu", "memory", "response_size", "length", "arrival", "duration")  # part of the model format
_ODD = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class History:
    instances: Ints  # the `instance_key` of each request that came from a trace
    rows: Ints  # a hash of each request's columns

    @classmethod
    def of(cls, requests: Requests) -> Self:
        keys = requests.instance_key
        return cls(np.unique(keys[keys > 0]).astype(np.int64), np.sort(_row_hashes(requests)))

    def __or__(self, other: "History") -> "History":
        return History(np.union1d(self.instances, other.instances), np.union1d(self.rows, other.rows))

    def overlaps(self, requests: Requests) -> bool:
        """Whether training saw any of these requests."""
        if len(self.instances) and requests.instance_key.all():
            return bool(np.isin(requests.instance_key, self.instances).any())
        # Rows with no times are often equal by chance, so they count only if one table holds the other.
        seen = np.isin(_row_hashes(requests), self.rows)
        within = 0 < seen.sum() == min(len(seen), len(self.rows))
        return bool(within or seen[requests.arrival > 0].any())

    def shares_id(self, keys: Floats) -> Bools:
        """Per `instance_key`, whether training saw an instance with its id, whatever its size."""
        return np.isin(keys.astype(np.int64) >> _SIZE_BITS, self.instances >> _SIZE_BITS)


NOTHING = History(np.empty(0, np.int64), np.empty(0, np.int64))
"""That of a policy that has not trained."""


def instance_keys(ids: Sequence[str], cpu: Floats) -> Floats:
    """A number for each of a trace's rows, whatever the seed. The size tells apart two files' equal ids."""
    from pandas.util import hash_array

    id_part = hash_array(np.array(ids, object), categorize=False) >> np.uint64(64 - _ID_BITS)
    size_part = _hash([cpu]) >> np.uint64(64 - _SIZE_BITS)
    return (id_part << np.uint64(_SIZE_BITS) | size_part).astype(float)


def _row_hashes(requests: Requests) -> Ints:
    """Equal rows differ by their count so far. The gateway is left out, as it is only an index."""
    hashes = _hash([getattr(requests, name) for name in _HASHED])
    order = np.argsort(hashes, kind="stable")
    hashes[order] += (np.arange(len(order)) - np.searchsorted(hashes[order], hashes[order])).astype(np.uint64)
    return hashes.view(np.int64)


def _hash(columns: Sequence[Floats]) -> np.ndarray:
    mixed = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        mixed ^= np.asarray(column, float).view(np.uint64)
        for _ in range(2):
            mixed = (mixed ^ mixed >> np.uint64(32)) * _ODD
    return mixed
