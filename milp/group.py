"""One share of the problem: nodes that no request links to any other, which can therefore be solved apart."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from scenarios.model import UNPLACED, Bools, Floats, Ints, Requests, Topology, limits
from scenarios.simulation.ledger import Booking, candidates, cost_matrix, replay, room

_MOST_PER_TIER = 8
"""Each group is searched by a thread of its own, so more than these are joined."""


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
    cost: Floats  # nodes x requests: Eq. 1, and infinite where the request could never go
    instants: Ints  # the turns at which capacity is constrained
    whole_periods: bool = False  # a request also holds its room at the instant that ends its last period
    costs: Costs | None = None

    @classmethod
    def of(
        cls,
        topology: Topology,
        requests: Requests,
        nodes: Ints,
        among: Bools | bool = True,
        costs: Costs | None = None,
    ) -> "Group":
        topology = topology.take(nodes)
        rows = np.flatnonzero(np.any(topology.eligible, axis=2)[requests.gateway, requests.tier] & among)
        allowed = candidates(topology, requests.take(rows))
        placeable = allowed.any(axis=1)
        rows, requests = rows[placeable], requests.take(rows[placeable])
        cost = costs.matrix(requests, nodes) if costs else cost_matrix(topology, requests)
        cost = np.where(allowed[placeable], cost, np.inf).T.copy()
        # Load only rises between releases, so it peaks at the last turn before each.
        group = cls(rows, nodes, topology, requests, cost, np.unique(requests.release) - 1, costs=costs)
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
    def mean_span(self) -> float:
        return float(np.diff(self.span, axis=0).mean())

    @cached_property
    def pressure(self) -> Floats:
        """Per instant, all that is asked for as a multiple of the smallest node. Below 1 nothing can bind."""
        return (self.loads(np.ones((1, len(self))))[0] / self.capacity.min(axis=0)).max(axis=0)

    @cached_property
    def no_cost(self) -> Floats:
        """`cost` for when only admissions count."""
        return np.where(np.isfinite(self.cost), 0, np.inf)

    @cached_property
    def admission_value(self) -> float:
        """An admission's worth, enough to outweigh cost in practice. It only steers the searches."""
        return 4 * float(self.cost.max(where=np.isfinite(self.cost), initial=0)) or 1.0

    def thinned(self, detail: int) -> "Group":
        """A relaxation that keeps about `detail` instants of a typical lease: the busiest of each period."""
        if (periods := self._periods(detail)) is None:
            return self
        return replace(self, instants=self.instants[[at[self.pressure[at].argmax()] for at in periods]])

    def coarsened(self, detail: int) -> "Group":
        """A restriction with about `detail` periods in a typical lease, each held whole or not at all."""
        if (periods := self._periods(detail)) is None:
            return self
        return replace(self, instants=self.instants[[at[-1] for at in periods]], whole_periods=True)

    def loads(self, shares: Floats) -> Floats:
        """What the nodes hold, given nodes x requests shares of each request."""
        if len(self.instants) == 1:
            return (shares @ self._held.T)[:, :, None]
        return (self._steps @ shares.T).T.reshape(len(shares), len(self.size), -1).cumsum(axis=2)[:, :, :-1]

    def charges(self, prices: Floats) -> Floats:
        """nodes x requests: what a request would pay for the room that it holds."""
        if len(self.instants) == 1:
            return prices[:, :, 0] @ self._held
        from_then_on = np.zeros((len(prices), len(self.size), len(self.instants) + 1))
        from_then_on[:, :, :-1] = prices[:, :, ::-1].cumsum(axis=2)[:, :, ::-1]
        return np.ascontiguousarray((self._steps.T @ from_then_on.reshape(len(prices), -1).T).T)

    def shares(self, plan: Ints) -> Floats:
        """A plan as nodes x requests zeros and ones."""
        return (plan == np.arange(len(self.nodes))[:, None]).astype(float)

    def book(self, plan: Ints) -> Booking:
        """What the ledger makes of a plan."""
        booking = replay(self.topology, self.requests, plan)
        rows = np.flatnonzero(booking.plan != UNPLACED)
        return (
            replace(booking, cost=float(self.cost[booking.plan[rows], rows].sum())) if self.costs else booking
        )

    def local(self, plan: Ints) -> Ints:
        """This group's part of a plan for the whole scenario."""
        part = plan[self.rows]
        return np.where(part == UNPLACED, UNPLACED, np.searchsorted(self.nodes, part))

    def _periods(self, detail: int) -> list[Ints] | None:
        count = round(len(self.instants) * detail / max(self.mean_span, detail))
        return (
            np.array_split(np.arange(len(self.instants)), count) if 2 * count <= len(self.instants) else None
        )

    @cached_property
    def _held(self) -> Floats:
        return self.size * (self.span[0] < self.span[1])

    @cached_property
    def _steps(self) -> Any:
        """(resources x (instants + 1)) x requests: load rises by a size at `first`, falls at `last`."""
        from scipy.sparse import csr_array

        width = len(self.instants) + 1
        rows = np.concatenate([self.span + resource * width for resource in range(len(self.size))]).ravel()
        values = (self.size[:, None] * [[1], [-1]]).ravel()
        columns = np.tile(np.arange(len(self)), 2 * len(self.size))
        return csr_array((values, (rows, columns)), shape=(len(self.size) * width, len(self)))


def split(
    topology: Topology, requests: Requests, among: Bools | bool = True, costs: Costs | None = None
) -> list[Group]:
    """The connected groups of nodes that have something to place."""
    groups = (Group.of(topology, requests, nodes, among, costs) for nodes in _connected(topology, requests))
    return [group for group in groups if len(group)]


def by_tier(topology: Topology, requests: Requests) -> list[tuple[Ints, Group]]:
    """The tiers that requests name, joined where they share nodes, whether or not those are connected."""
    tiers = np.unique(requests.tier)
    shared = topology.members[tiers] @ topology.members[tiers].T
    for _ in tiers:
        shared = shared @ shared
    joined = [tiers[row] for row in np.unique(shared, axis=0)[::-1] if row.any()]
    groups = (
        Group.of(topology, requests, np.flatnonzero(topology.members[each].any(axis=0))) for each in joined
    )
    return [(each, group) for each, group in zip(joined, groups, strict=True) if len(group)]


def _connected(topology: Topology, requests: Requests) -> list[Ints]:
    """Two nodes are linked if one request may choose between them."""
    if not len(sets := topology.reaches(np.unique(requests.tier))):
        return []
    if (sets.sum(axis=0) > 1).any():
        from scipy.sparse import bmat, csr_array
        from scipy.sparse.csgraph import connected_components

        choices = csr_array(sets)
        count, label = connected_components(bmat([[None, choices], [choices.T, None]]), directed=False)
        sets = (label[len(sets) :] == np.arange(count)[:, None]) & sets.any(axis=0)
        sets = sets[sets.any(axis=1)]
    sets = sets[np.argsort(sets.argmax(axis=1))]
    tier = topology.tier[sets.argmax(axis=1)]
    return [
        np.flatnonzero(joined.any(axis=0))
        for own in (sets[tier == each] for each in np.unique(tier))
        for joined in np.array_split(own, min(len(own), _MOST_PER_TIER))
    ]
