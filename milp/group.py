"""One share of the problem of cost: some nodes and their requests, as bounds and searches need them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from milp import pairs
from milp.holding import Holding
from scenarios.model import UNPLACED, Bools, Floats, Ints, Requests, Topology, limits
from scenarios.simulation.ledger import Booking, replay, room

CELLS = 10_000_000
"""About the most numbers in one table of each group, all groups together. A search keeps some ten tables."""


@dataclass(frozen=True)
class Costs:
    """What to minimise in place of Eq. 1: any sum of one number, 0 or more, for each request's node."""

    digest: str  # of all that the numbers depend on, apart from the requests
    matrix: Callable[[Requests, Ints], Floats]  # requests x nodes, given the nodes' numbers in the scenario


@dataclass(frozen=True, eq=False)
class Group:
    """Some nodes, and the requests that fit on at least one of them.

    Plans use the group's own numbering. Loads and prices are nodes x resources x instants.
    """

    rows: Ints  # the requests' numbers in the whole scenario
    nodes: Ints  # the nodes' numbers in the whole scenario
    topology: Topology
    requests: Requests
    instants: Ints  # the turns at which capacity is constrained
    whole_periods: bool = False  # a request also holds its room at the instant that ends its last period
    costs: Costs | None = None
    most_cells: int = CELLS  # its share of the memory

    @classmethod
    def of(
        cls,
        topology: Topology,
        requests: Requests,
        nodes: Ints,
        among: Bools | bool = True,
        costs: Costs | None = None,
    ) -> "Group":
        topology = topology if len(nodes) == len(topology) else topology.take(nodes)
        rows = np.flatnonzero(np.any(topology.eligible, axis=2)[requests.gateway, requests.tier] & among)
        if len(rows):
            rows = rows[pairs.placeable(topology, requests.take(rows))]
        requests = requests if len(rows) == len(requests) else requests.take(rows)
        # Load only rises between releases, so it peaks at the last turn before each.
        group = cls(rows, nodes, topology, requests, np.unique(requests.release) - 1, costs=costs)
        if len(group.instants) > 1:
            binding = group.pressure >= min(1, group.pressure.max())
            return replace(group, instants=group.instants[binding])
        return group

    @property
    def tier(self) -> str:
        """That of its nodes, or several as in `cloud/edge`."""
        return "/".join(self.topology.tiers[tier] for tier in np.unique(self.topology.tier))

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def cells(self) -> int:
        """The numbers in a table of its costs, and in one of its loads."""
        return len(self.nodes) * (len(self) + len(self.size) * len(self.instants))

    @property
    def large(self) -> bool:
        """It may have no such tables, and is read by `blocks`."""
        return self.cells > self.most_cells

    @cached_property
    def cost(self) -> Floats:
        """nodes x requests: Eq. 1, and infinite where the request could never go. Not for a `large` group."""
        return self.cost_of(np.arange(len(self)), np.arange(len(self.nodes))).T.copy()

    def cost_of(self, rows: Ints, nodes: Ints) -> Floats:
        """`rows` x `nodes` of that."""
        topology, some = self.topology, self.requests.take(rows)
        cost = (
            self.costs.matrix(some, self.nodes[nodes]) if self.costs else pairs.costs(topology, some, nodes)
        )
        return np.where(pairs.allowed(topology, some, nodes), cost, np.inf)

    def blocks(self, order: Ints | None = None) -> Iterator[tuple[Ints, Ints]]:
        """Runs of requests, and the nodes that they may go to. The default order gives the fewest pairs."""
        order = pairs.by_gateway(self.requests) if order is None else order
        return pairs.blocks(self.topology, self.requests, order, min(pairs.BLOCK, self.most_cells))

    def part(self, rows: Ints, nodes: Ints) -> "Group":
        """Some requests on some nodes. Its `rows` are numbered as in this group."""
        part = Group.of(self.topology, self.requests.take(rows), nodes, costs=self.costs)
        return replace(part, rows=rows[part.rows], nodes=self.nodes[nodes])

    @cached_property
    def size(self) -> Floats:
        """resources x requests."""
        return self.requests.demand(self.topology)

    @cached_property
    def typical_size(self) -> Floats:
        """resources x 1, and never zero: the unit in which searches measure sizes."""
        return np.where(self.size.any(axis=1), self.size.mean(axis=1), 1)[:, None]

    @cached_property
    def capacity(self) -> Floats:
        """nodes x resources x 1. Where a node has no limit, or none of a resource, it is too much to bind."""
        capacity = self.topology.capacity.T.copy()[:, :, None]
        ample = 2 * len(self) * self.typical_size
        return np.where((capacity == 0) | (capacity > limits.LARGEST), ample, capacity)

    @cached_property
    def room(self) -> Floats:
        """The most that the ledger lets a node hold, and so what every bound must allow."""
        return room(self.capacity)

    @cached_property
    def shape(self) -> tuple[int, int, int]:
        """The shape of loads and prices."""
        return len(self.nodes), len(self.size), len(self.instants)

    @cached_property
    def span(self) -> Ints:
        """2 x requests: each holds its room during the instants `[first, last)`."""
        extra = self.whole_periods
        first, last = np.searchsorted(self.instants, [self.requests.turn, self.requests.release - extra])
        return np.stack([first, np.minimum(last + extra, len(self.instants))])

    @cached_property
    def holding(self) -> Holding:
        return Holding(self.size, self.span, len(self.instants))

    @cached_property
    def mean_span(self) -> float:
        return float(np.diff(self.span, axis=0).mean())

    @cached_property
    def pressure(self) -> Floats:
        """Per instant, all that is asked for as a multiple of the smallest node. Below 1 nothing can bind."""
        return (self.holding.loads(np.ones((1, len(self))))[0] / self.capacity.min(axis=0)).max(axis=0)

    @cached_property
    def no_cost(self) -> Floats:
        """`cost` for when only admissions count."""
        return np.where(np.isfinite(self.cost), 0, np.inf)

    @cached_property
    def admission_value(self) -> float:
        """An admission's worth, enough to outweigh cost in practice. It only steers the searches."""
        cost = self._dearest() if self.large else self.cost
        return 4 * float(cost.max(where=np.isfinite(cost), initial=0)) or 1.0

    def thinned(self, detail: float) -> "Group":
        """A relaxation that keeps about `detail` instants of a typical lease: the busiest of each period."""
        if (periods := self._periods(detail)) is None:
            return self
        return replace(self, instants=self.instants[[at[self.pressure[at].argmax()] for at in periods]])

    def coarsened(self, detail: int) -> "Group":
        """A restriction with about `detail` periods in a typical lease, each held whole or not at all."""
        if (periods := self._periods(detail)) is None:
            return self
        return replace(self, instants=self.instants[[at[-1] for at in periods]], whole_periods=True)

    def averaged(self) -> "Group":
        """A relaxation with one instant, at which each load is its mean over all of them."""
        size = self.size * np.diff(self.span, axis=0) / len(self.instants)
        requests = replace(self.requests.with_demand(size), duration=np.full(len(self), np.inf))
        return replace(self, requests=requests, instants=np.array([len(self) - 1]))

    def shares(self, plan: Ints) -> Floats:
        """A plan as nodes x requests zeros and ones."""
        return (plan == np.arange(len(self.nodes))[:, None]).astype(float)

    def book(self, plan: Ints) -> Booking:
        """What the ledger makes of a plan."""
        booking = replay(self.topology, self.requests, plan)
        return replace(booking, cost=float(self._costs_under(booking.plan).sum())) if self.costs else booking

    def local(self, plan: Ints) -> Ints:
        """This group's part of a plan for the whole scenario."""
        part = plan[self.rows]
        return np.where(part == UNPLACED, UNPLACED, np.searchsorted(self.nodes, part))

    def _periods(self, detail: float) -> list[Ints] | None:
        count = round(len(self.instants) * detail / max(self.mean_span, detail)) or 1
        every = np.arange(len(self.instants))
        return np.array_split(every, count) if 2 * count <= len(every) else None

    def _costs_under(self, plan: Ints) -> Floats:
        """Those of the requests that it places."""
        placed = np.flatnonzero(plan != UNPLACED)
        if not self.large:
            return self.cost[plan[placed], placed]
        each = enumerate(members(plan, len(self.nodes)))
        costs = [self.cost_of(rows, np.array([node]))[:, 0] for node, rows in each if len(rows)]
        return np.concatenate([np.empty(0), *costs])

    def _dearest(self) -> Floats:
        """The costs of the few requests that are likely to cost most."""
        few = max(1, min(pairs.BLOCK, self.most_cells) // len(self.nodes) // 4)
        traits = np.vstack([self.size, self.requests.size, self.requests.length])
        return self.cost_of(np.unique(traits.argsort(axis=1)[:, -few:]), np.arange(len(self.nodes)))


def members(plan: Ints, nodes: int) -> list[Ints]:
    """Per node, the requests that a plan puts on it."""
    order = np.argsort(plan, kind="stable")
    return np.split(order, np.searchsorted(plan[order], np.arange(nodes)))[1:]
