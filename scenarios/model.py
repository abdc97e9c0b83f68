"""A resolved scenario: validated tables as read-only arrays, whatever they were made from."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Objective = Literal["cost", "response_time"]
Tier = Literal["cloud", "medium", "edge"]

TIERS: tuple[Tier, ...] = ("cloud", "medium", "edge")
UNPLACED = -1
"""In a plan (one node index per request, in row order): the request was not admitted."""


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    """The same array, made read-only."""
    array.setflags(write=False)
    return array


@dataclass(frozen=True, eq=False)
class _Table:
    def __post_init__(self) -> None:
        for column in fields(self):
            if isinstance(value := getattr(self, column.name), np.ndarray):
                frozen(value)

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the contents: equal tables have equal digests."""
        digest = hashlib.sha256()
        for column in filter(lambda each: each.compare, fields(self)):
            value = getattr(self, column.name)
            digest.update(value.tobytes() if isinstance(value, np.ndarray) else repr(value).encode())
        return digest.hexdigest()


@dataclass(frozen=True, eq=False)
class Topology(_Table):
    """The `nodes` table, one entry per node, and the `paths` table, as gateways x nodes matrices.

    Where `route` is false the path columns hold harmless finite values.
    """

    names: tuple[str, ...]
    gateways: tuple[str, ...]
    tier: Ints  # an index into TIERS
    cpu: Floats
    memory: Floats
    cpu_cost: Floats
    memory_cost: Floats
    mips: Floats
    idle_power: Floats
    busy_power: Floats
    route: Bools
    latency: Floats
    bandwidth: Floats
    distance: Floats
    hops: Floats
    network_cost: Floats

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def eligible(self) -> Bools:
        """gateways x tiers x nodes: the node is of that tier (Eq. 4) and the gateway reaches it."""
        return frozen(self.route[:, None, :] & (self.tier == np.arange(len(TIERS))[:, None]))


@dataclass(frozen=True, eq=False)
class Requests(_Table):
    """A table of requests, in row order."""

    gateway: Ints  # an index into Topology.gateways
    tier: Ints  # an index into TIERS
    cpu: Floats
    memory: Floats
    response_size: Floats
    arrival: Floats
    length: Floats
    duration: Floats  # infinite where the request holds its room to the end
    instance_key: Floats = field(default_factory=lambda: np.empty(0), compare=False)  # 0 unless from a trace

    def __post_init__(self) -> None:
        if not len(self.instance_key):
            object.__setattr__(self, "instance_key", np.zeros(len(self)))
        super().__post_init__()

    def __len__(self) -> int:
        return len(self.cpu)

    def take(self, rows: Ints | Bools) -> Self:
        """The given rows as a table of their own."""
        return replace(self, **{column.name: getattr(self, column.name)[rows] for column in fields(self)})

    @cached_property
    def order(self) -> Ints:
        """The rows in the order of decision: by arrival, ties in row order."""
        return frozen(np.argsort(self.arrival, kind="stable"))

    @cached_property
    def turn(self) -> Ints:
        """Per row, its position in `order`."""
        return frozen(np.argsort(self.order))

    @cached_property
    def release(self) -> Ints:
        """Per row, the first turn at which its room is free again; `len(self)` if there is none.

        A request holds its room during the turns `[turn, release)`.
        """
        # A lease of 0.2 from 0.1 must be over at 0.3, though the binary sum is a little larger.
        end = (self.arrival + self.duration) * (1 - 2 * np.finfo(float).eps)
        return frozen(np.maximum(np.searchsorted(self.arrival[self.order], end), self.turn + 1))

    @property
    def leased(self) -> bool:
        """Whether any room is given back before the last decision."""
        return bool((self.release < len(self)).any())


@dataclass(frozen=True, eq=False)
class Scenario:
    """Everything that a run needs."""

    name: str
    seed: int
    objective: Objective
    topology: Topology
    requests: Requests
    training_requests: Requests
    in_sample: bool = False  # the learners train on the very requests that they are graded on
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # by policy name
    inputs: Mapping[str, str] = field(default_factory=dict)  # SHA-256 by file name
    notes: tuple[str, ...] = ()  # what an import left out or had to generate

    @property
    def digest(self) -> str:
        """SHA-256 of all that a policy meets, its own settings aside."""
        tables = self.topology.digest, self.requests.digest, self.training_requests.digest
        return hashlib.sha256(repr((tables, self.seed, self.objective)).encode()).hexdigest()


def stream(seed: int, purpose: str, *keys: int) -> np.random.Generator:
    """An independent random stream for each purpose, so that drawing from one never shifts another."""
    return np.random.default_rng([seed, int.from_bytes(purpose.encode(), "big"), *keys])
