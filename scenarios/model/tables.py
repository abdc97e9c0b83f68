"""The tables of a scenario, and their columns."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from scenarios.model.arrays import Bools, Floats, Ints, frozen
from scenarios.model.columns import Column, Columns, Layout, column, layout_of
from scenarios.model.conditions import Conditions
from scenarios.model.network import Links, Routes

RESOURCES = ("cpu", "memory", "gpu")
"""What a request holds on a node. Each is a column of both tables, and the nodes have its `_cost`."""

UNLIMITED = 1e40
"""The capacity of a node that has no limit on a resource. It is finite, so that shares of it are numbers."""

TIERS = ("cloud", "medium", "edge")
"""Every topology's first tiers, with or without nodes. `DEVICE` nodes serve only their own gateway."""

ANY, DEVICE = "any", "device"
QUEUES = ("shared", "fifo")
UNPLACED = -1
"""In a plan (one node index per request, in row order): the request was not admitted."""

Extra = Mapping[str, np.ndarray]
"""The user's own columns, carried through to the policy."""


def covering(tiers: Sequence[str]) -> Bools:
    """tiers x tiers: a request of the one may go to nodes of the other."""
    return np.array([[tier == ANY or label in tier.split("/") for label in tiers] for tier in tiers])


@dataclass(frozen=True, eq=False)
class Topology(Columns):
    """All that requests meet: the `nodes`, the network, and the scenario's `conditions`.

    The columns of `paths` are gateways x nodes matrices. With `links` they follow from the `routes`. Where
    `route` is false they hold harmless finite values.
    """

    names: tuple[str, ...]
    gateways: tuple[str, ...]
    tier: Ints = column("Any label. Default: edge.", text=True, assumed="edge")  # an index into `tiers`
    cpu: Floats = column(
        "Capacity, in the unit of the requests' cpu. Default: no limit.",
        math.inf,
        positive=True,
        may_be_blank=True,
    )
    memory: Floats = column("Capacity. Default: no limit.", math.inf, positive=True, may_be_blank=True)
    cpu_cost: Floats = column("Cost of one unit of CPU.", 1)
    memory_cost: Floats = column("Cost of one unit of memory.", 0)
    mips: Floats = column("The speed of each core, MI/s.", 1000, positive=True, wire=True)
    idle_power: Floats = column(
        "W while nothing runs. Default: 80, or busy_power if that is less.", may_be_blank=True, wire=True
    )
    busy_power: Floats = column(
        "W with every core in use. Default: 110, or idle_power if that is more.", may_be_blank=True, wire=True
    )
    route: Bools = column("There is a path.", internal=True, of_paths=True)
    latency: Floats = column("One way, s.", 0, of_paths=True, wire=True)
    bandwidth: Floats = column("Gb/s.", 1, positive=True, of_paths=True, wire=True)
    distance: Floats = column("km.", 1, of_paths=True)
    hops: Floats = column("Hop count.", 1, of_paths=True)
    network_cost: Floats = column("Cost of one Gb of input or response.", 0, of_paths=True)
    gpu: Floats = column("Capacity.", 0, may_be_blank=True, since=2)
    gpu_cost: Floats = column("Cost of one unit of GPU.", 0, may_be_blank=True, since=2)
    cores: Floats = column(
        "How many, each of `mips`.", 1, positive=True, whole=True, may_be_blank=True, wire=True, since=2
    )
    queue: Ints = column(
        "Default: shared.", text=True, choices=QUEUES, assumed="shared", may_be_blank=True, wire=True, since=2
    )

    tiers: tuple[str, ...] = field(default=TIERS, compare=False)
    """The nodes' labels, and then what else requests name: `any`, or several labels, as in `cloud/edge`."""
    resources: tuple[str, ...] = field(default=RESOURCES[:2], compare=False)  # the third only if it is in use
    kinds: tuple[str, ...] = field(default=("",), compare=False)  # of request; the first is none
    factors: Floats | None = field(default=None, compare=False)  # see `slowdown`
    links: Links | None = field(default=None, compare=False)
    routes: Routes | None = field(default=None, compare=False)
    extra: Extra = field(default_factory=dict, compare=False)
    conditions: Conditions = field(default=Conditions(), compare=False)

    def __len__(self) -> int:
        return len(self.names)

    @property
    def station_count(self) -> int:
        """The nodes, and both directions of each link."""
        return len(self) + 2 * len(self.links or ())

    @cached_property
    def capacity(self) -> Floats:
        """resources x nodes."""
        return frozen(np.stack([getattr(self, name) for name in self.resources]))

    @cached_property
    def prices(self) -> Floats:
        """resources x nodes: the cost of one unit."""
        return frozen(np.stack([getattr(self, f"{name}_cost") for name in self.resources]))

    @cached_property
    def slowdown(self) -> Floats:
        """kinds x nodes: what a request's `length` is multiplied by."""
        return frozen(np.ones((len(self.kinds), len(self))) if self.factors is None else self.factors)

    @cached_property
    def own(self) -> Ints:
        """Per gateway, the node that has its name, or `UNPLACED`."""
        index = {name: node for node, name in enumerate(self.names)}
        return frozen(np.array([index.get(name, UNPLACED) for name in self.gateways], np.int64))

    @cached_property
    def throughput(self) -> Floats:
        """gateways x nodes: Gb/s from end to end. A message crosses a route's links one after another."""
        if not (self.links and self.routes):
            return self.bandwidth
        # 1 / throughput = the sum over the links of 1 / bandwidth
        seconds_a_gb = self.routes.along(1 / self.links.bandwidth, 1)
        return frozen(np.where(self.routes.exists, 1 / seconds_a_gb, self.bandwidth))

    @cached_property
    def ways(self) -> tuple[Floats, Ints]:
        """The network as `Clock` has it: its `paths` and `channels`."""
        routes = self.routes
        columns = (routes.first, routes.hops) if routes else (self.latency, self.bandwidth)
        channels = routes.channels if routes else np.empty(0, np.int64)
        return frozen(np.stack(columns, axis=2).astype(float, copy=False)), frozen(channels)

    @cached_property
    def covers(self) -> Bools:
        return frozen(covering(self.tiers))

    @cached_property
    def members(self) -> Bools:
        """tiers x nodes: a request of that tier may go to the node (Eq. 4)."""
        return frozen(self.covers[:, self.tier].copy())

    @cached_property
    def eligible(self) -> Bools:
        """gateways x tiers x nodes: it may go there, and the gateway reaches the node."""
        return frozen(self.route[:, None, :] & self.members)

    def reaches(self, tiers: Ints) -> Bools:
        """sets x nodes: each distinct set of nodes that a request of these tiers may choose among."""
        packed = np.unique(np.packbits(self.eligible[:, tiers].reshape(-1, len(self)), axis=1), axis=0)
        return np.unpackbits(packed[packed.any(axis=1)], axis=1, count=len(self)).astype(bool)

    def drops_any(self, requests: "Requests") -> bool:
        """Whether any of these requests would be dropped if it took too long."""
        return self.conditions.drops and bool(np.isfinite(requests.deadline).any())

    def is_separable(self, requests: "Requests") -> bool:
        """Whether each of these requests' part of the objective depends on its own node alone."""
        return self.conditions.objective.is_separable(self.drops_any(requests))

    def start_of(self, requests: "Requests") -> float:
        return float(requests.arrival.min()) if self.conditions.start is None else self.conditions.start

    def under(self, **conditions: Any) -> Self:
        """With some of its conditions changed."""
        changed = replace(self.conditions, **conditions)
        return self if changed == self.conditions else replace(self, conditions=changed)

    def as_seen(self) -> Self:
        """Without what the scenario hides from a policy."""
        return replace(self, factors=None) if self.conditions.hides_slowdown else self

    def with_capacity(self, capacity: Floats) -> Self:
        return replace(self, **dict[str, Any](zip(self.resources, capacity, strict=True)))

    def take(self, nodes: Ints) -> Self:
        """The given nodes as a topology of their own, for the ledger alone."""
        arrays = {name: getattr(self, name)[..., nodes] for name in layout_of(Topology)}
        names = tuple(self.names[node] for node in nodes)
        return replace(self, names=names, factors=None, links=None, routes=None, extra={}, **arrays)

    def _further(self) -> dict[str, Any]:
        further: dict[str, Any] = {
            "tiers": self.tiers[len(TIERS) :],
            "kinds": self.kinds[1:],
            "links": self.links and self.links.digest,
            "slowdown": self.factors is not None and self.factors.tobytes(),
        }
        return {name: value for name, value in further.items() if value} | dict(self.extra)

    def node_names(self, plan: Ints) -> np.ndarray:
        """Each request's node by name, or None."""
        return np.array([*self.names, None], object)[plan]


@dataclass(frozen=True, eq=False)
class Requests(Columns):
    """A table of requests, in row order. `gateway`, `tier` and `kind` are indices into the topology's."""

    gateway: Ints = column("May be left out if there is one gateway.", text=True, wire=True)
    tier: Ints = column(
        "Where it may go: a label, or several as in edge/cloud. Default: any.", text=True, may_be_blank=True
    )
    cpu: Floats = column("CPU held.", 0)
    memory: Floats = column("Memory held.", 0)
    response_size: Floats = column("Gb.", 0, wire=True)
    arrival: Floats = column("s.", 0, wire=True)
    length: Floats = column("Work, MI.", 1000, wire=True)
    duration: Floats = column(
        "How long the room is held, s. Blank: to the end.", math.inf, positive=True, may_be_blank=True
    )
    gpu: Floats = column("GPU held.", 0, may_be_blank=True, since=2)
    input_size: Floats = column("Gb.", 0, wire=True, since=2)
    deadline: Floats = column(
        "s from its arrival. Blank: none.", math.inf, positive=True, may_be_blank=True, wire=True, since=2
    )
    kind: Ints = column("Any label, for `slowdown`.", text=True, may_be_blank=True, wire=True, since=2)
    instance_key: Floats = column("Which instance of a trace this is; 0 for none.", 0, internal=True, since=2)
    extra: Extra = field(default_factory=dict, compare=False)

    def __len__(self) -> int:
        return len(self.cpu)

    @property
    def size(self) -> Floats:
        """Gb, out and back."""
        return self.input_size + self.response_size

    def demand(self, topology: Topology) -> Floats:
        """The topology's resources x requests."""
        return np.stack([getattr(self, name) for name in topology.resources])

    def with_demand(self, demand: Floats) -> Self:
        return replace(self, **dict[str, Any](zip(RESOURCES, demand, strict=False)))

    def take(self, rows: Ints | Bools) -> Self:
        """The given rows as a table of their own."""
        extra = {name: values[rows] for name, values in self.extra.items()}
        return replace(self, extra=extra, **{name: getattr(self, name)[rows] for name in REQUESTS})

    def _further(self) -> dict[str, Any]:
        return dict(self.extra)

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
        end = lease_end(self.arrival, self.duration)
        return frozen(np.maximum(np.searchsorted(self.arrival[self.order], end), self.turn + 1))

    @property
    def leased(self) -> bool:
        """Whether any room is given back before the last decision."""
        return bool((self.release < len(self)).any())


NODES: Layout = {
    "name": Column("Unique among the nodes. Default: its id, or n1, n2, ...", text=True),
    **{name: each for name, each in layout_of(Topology).items() if not each.of_paths},
}
PATHS: Layout = {
    "gateway": Column("The gateways are those named here.", required=True, text=True),
    "node": Column("A node's name.", required=True, text=True),
    **{name: each for name, each in layout_of(Topology).items() if each.of_paths and not each.internal},
}
REQUESTS = layout_of(Requests)
NAMED = [name for name, each in REQUESTS.items() if each.text]
SLOWDOWN: Layout = {
    "kind": Column("A kind of request.", required=True, text=True),
    "node": Column("A node's name.", required=True, text=True),
    "factor": Column("It multiplies the request's length on that node.", required=True, positive=True),
}


def lease_end(arrival: Any, duration: Any) -> Any:
    """A lease of 0.2 from 0.1 must be over at 0.3, though the binary sum is a little larger."""
    return (arrival + duration) * (1 - 2 * np.finfo(float).eps)
