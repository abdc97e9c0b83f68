"""The room that requests hold, and when: the left side of Eqs. 2-3."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from scenarios.model import Floats, Ints


@dataclass(frozen=True, eq=False)
class Holding:
    """Loads and prices are nodes x resources x instants."""

    size: Floats  # resources x requests
    span: Ints  # 2 x requests: each holds its room during the instants `[first, last)`
    instants: int

    def take(self, rows: Ints) -> "Holding":
        return Holding(self.size[:, rows], self.span[:, rows], self.instants)

    def load(self) -> Floats:
        """resources x instants: what one node would hold, given them all."""
        first, last = self.span
        steps = [
            np.bincount(first, size, self.instants + 1) - np.bincount(last, size, self.instants + 1)
            for size in self._held
        ]
        return np.cumsum(steps, axis=1, dtype=float)[:, :-1]

    def loads(self, shares: Floats) -> Floats:
        """What the nodes hold, given nodes x requests shares of each request."""
        if self.instants == 1:
            return (shares @ self._held.T)[:, :, None]
        return (self._steps @ shares.T).T.reshape(len(shares), len(self.size), -1).cumsum(axis=2)[:, :, :-1]

    def charges(self, prices: Floats) -> Floats:
        """nodes x requests: what a request would pay for the room that it holds."""
        if self.instants == 1:
            return prices[:, :, 0] @ self._held
        from_then_on = np.zeros((len(prices), len(self.size), self.instants + 1))
        from_then_on[:, :, :-1] = prices[:, :, ::-1].cumsum(axis=2)[:, :, ::-1]
        return np.ascontiguousarray((self._steps.T @ from_then_on.reshape(len(prices), -1).T).T)

    @cached_property
    def _held(self) -> Floats:
        return self.size * (self.span[0] < self.span[1])

    @cached_property
    def _steps(self) -> Any:
        """(resources x (instants + 1)) x requests: load rises by a size at `first`, falls at `last`."""
        from scipy.sparse import csr_array

        (resources, count), width = self.size.shape, self.instants + 1
        rows = np.concatenate([self.span + resource * width for resource in range(resources)]).ravel()
        values = (self.size[:, None] * [[1], [-1]]).ravel()
        columns = np.tile(np.arange(count), 2 * resources)
        return csr_array((values, (rows, columns)), shape=(resources * width, count))
