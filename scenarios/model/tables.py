"""The tables of a scenario, and their columns."""

import hashlib
import math
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from operator import attrgetter
from typing import Self

import numpy as np

from scenarios.model.arrays import Bools, Floats, Ints, frozen
from scenarios.model.columns import Column, Layout, column, layout_of

RESOURCES = ("cpu", "memory")
"""What a request holds on a node. Each is a column of both tables, and the nodes have its `_cost`."""

TIERS = ("cloud", "medium", "edge")
UNPLACED = -1
"""In a plan (one node index per request, in row order): the request was not admitted."""


@dataclass(frozen=True, eq=False)
class _Table:
    def __post_init__(self) -> None:
        for each in fields(self):
            if isinstance(value := getattr(self, each.name), np.ndarray):
                frozen(value)

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the contents: equal tables have equal digests."""
        digest = hashlib.sha256()
        for each in filter(attrgetter("compare"), fields(self)):
            value = getattr(self, each.name)
            digest.update(value.tobytes() if isinstance(value, np.ndarray) else repr(value).encode())
        return digest.hexdigest()


@dataclass(frozen=True, eq=False)
class Topology(_Table):
    """The `nodes` table, one entry per node, and the `paths` table, as gateways x nodes matrices.

    Where `route` is false the path columns hold harmless finite values.
    """

    names: tuple[str, ...]
    gateways: tuple[str, ...]
    tier: Ints = column("Default: edge.", text=True, choices=TIERS, assumed="edge")  # an index into `tiers`
    cpu: Floats = column("Capacity, in the unit of the requests' cpu.", required=True, positive=True)
    memory: Floats = column("Capacity. May be left out if no request needs memory.", positive=True)
    cpu_cost: Floats = column("Cost of one unit of CPU.", 1)
    memory_cost: Floats = column("Cost of one unit of memory.", 0)
    mips: Floats = column("Processor speed, MI/s.", 1000, positive=True, wire=1)
    idle_power: Floats = column(
        "W while nothing runs. Default: 80, or busy_power if that is less.", may_be_blank=True, wire=2
    )
    busy_power: Floats = column(
        "W while anything runs. Default: 110, or idle_power if that is more.", may_be_blank=True, wire=3
    )
    route: Bools = column("There is a path.", internal=True, of_paths=True)
    latency: Floats = column("One way, s.", 0, of_paths=True, wire=4)
    bandwidth: Floats = column("Gb/s.", 1, positive=True, of_paths=True, wire=5)
    distance: Floats = column("km.", 1, of_paths=True)
    hops: Floats = column("Hop count.", 1, of_paths=True)
    network_cost: Floats = column("Cost of one Gb of response.", 0, of_paths=True)
    tiers: tuple[str, ...] = field(default=TIERS, compare=False)

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def capacity(self) -> Floats:
        """resources x nodes."""
        return frozen(np.stack([getattr(self, name) for name in RESOURCES]))

    @cached_property
    def prices(self) -> Floats:
        """resources x nodes: the cost of one unit."""
        return frozen(np.stack([getattr(self, f"{name}_cost") for name in RESOURCES]))

    @cached_property
    def members(self) -> Bools:
        """tiers x nodes: a request of that tier may go to the node (Eq. 4)."""
        return frozen(self.tier == np.arange(len(self.tiers))[:, None])

    @cached_property
    def eligible(self) -> Bools:
        """gateways x tiers x nodes: it may go there, and the gateway reaches the node."""
        return frozen(self.route[:, None, :] & self.members)

    @cached_property
    def reaches(self) -> Bools:
        """sets x nodes: each distinct set of nodes that some request may choose among."""
        sets = np.unique(self.eligible.reshape(-1, len(self)), axis=0)
        return frozen(sets[sets.any(axis=1)])

    def with_capacity(self, capacity: Floats) -> Self:
        return replace(self, **dict(zip(RESOURCES, capacity, strict=True)))

    def take(self, nodes: Ints) -> Self:
        """The given nodes as a topology of their own."""
        arrays = {name: getattr(self, name)[..., nodes] for name in layout_of(Topology)}
        return replace(self, names=tuple(self.names[node] for node in nodes), **arrays)

    def node_names(self, plan: Ints) -> np.ndarray:
        """Each request's node by name, or None."""
        return np.array([*self.names, None], object)[plan]


@dataclass(frozen=True, eq=False)
class Requests(_Table):
    """A table of requests, in row order. `gateway` and `tier` are indices into the topology's."""

    gateway: Ints = column("May be left out if there is one gateway.", text=True, wire=1)
    tier: Ints = column("May be left out if all nodes are of one tier.", text=True, choices=TIERS)
    cpu: Floats = column("CPU held.", required=True)
    memory: Floats = column("Memory held.", 0)
    response_size: Floats = column("Gb.", 0, wire=4)
    arrival: Floats = column("s.", 0, wire=2)
    length: Floats = column("Work, MI.", 1000, wire=3)
    duration: Floats = column(
        "How long the room is held, s. Blank: to the end.", math.inf, positive=True, may_be_blank=True
    )
    instance_key: Floats = field(
        default_factory=lambda: np.empty(0),
        compare=False,
        metadata={"column": Column("Which instance of a trace this is; 0 for none.", 0, internal=True)},
    )

    def __post_init__(self) -> None:
        if not len(self.instance_key):
            object.__setattr__(self, "instance_key", np.zeros(len(self)))
        super().__post_init__()

    def __len__(self) -> int:
        return len(self.cpu)

    @cached_property
    def demand(self) -> Floats:
        """resources x requests."""
        return frozen(np.stack([getattr(self, name) for name in RESOURCES]))

    def with_demand(self, demand: Floats) -> Self:
        return replace(self, **dict(zip(RESOURCES, demand, strict=True)))

    def take(self, rows: Ints | Bools) -> Self:
        """The given rows as a table of their own."""
        return replace(self, **{each.name: getattr(self, each.name)[rows] for each in fields(self)})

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


NODES: Layout = {
    "name": Column("Unique among the nodes.", required=True, text=True),
    **{name: each for name, each in layout_of(Topology).items() if not each.of_paths},
}
PATHS: Layout = {
    "gateway": Column("The gateways are those named here.", required=True, text=True),
    "node": Column("A node's name.", required=True, text=True),
    **{name: each for name, each in layout_of(Topology).items() if each.of_paths and not each.internal},
}
REQUESTS = layout_of(Requests)
