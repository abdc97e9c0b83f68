"""Eqs. 1-5 of the FDQN paper: what a request costs, where it may go, and what room is left.

`eq1`, `has_room` and `book` are plain Python, which kernels compile and the interpreter runs as it is. So a
run that needs no kernel never waits for Numba, and each of them is still written once.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from scenarios.model import UNPLACED, Bools, Floats, Ints, Requests, Topology
from scenarios.model.tables import UNLIMITED

TOLERANCE = 1e-9
"""Room is judged to this share of a node's capacity."""


class Outcome(IntEnum):
    """How a decision ended."""

    ADMITTED = 0
    DECLINED = 1
    WRONG_TIER = 2
    NO_ROUTE = 3
    NO_ROOM = 4


def eq1(demand: Any, prices: Any, size: Any, network_cost: Any) -> Any:
    """Eq. 1: cost = the sum over resources of demand x price, plus Gb out and back x network cost."""
    cost = demand[0] * prices[0]
    for resource in range(1, len(demand)):
        cost = cost + demand[resource] * prices[resource]
    return cost + size * network_cost


def room(capacity: Any) -> Any:
    """The most that an empty node can hold of a resource."""
    return capacity * (1 + TOLERANCE)


def has_room(demand: Any, left: Any) -> Any:
    """Eqs. 2-3 for one more request: demand <= the `room` that is left, for every resource."""
    fits = demand[0] <= left[0]
    for resource in range(1, len(demand)):
        fits &= demand[resource] <= left[resource]
    return fits


def share(amount: Floats, capacity: Floats) -> Floats:
    """amount / capacity; 0 where there is none of the resource, or no limit on it."""
    limited = (capacity > 0) & (capacity < UNLIMITED)
    return np.divide(amount, capacity, out=np.zeros(np.broadcast(amount, capacity).shape), where=limited)


def cost_matrix(topology: Topology, requests: Requests) -> Floats:
    """requests x nodes: Eq. 1 for every pair, eligible or not."""
    network_cost = topology.network_cost[requests.gateway]
    return eq1(requests.demand(topology)[..., None], topology.prices, requests.size[:, None], network_cost)


def candidates(topology: Topology, requests: Requests) -> Bools:
    """requests x nodes: the request would fit if the node were empty."""
    fits_alone = has_room(requests.demand(topology)[..., None], room(topology.capacity))
    return topology.eligible[requests.gateway, requests.tier] & fits_alone


def cost_parts(topology: Topology, requests: Requests, plan: Ints) -> Floats:
    """(resources + 1) x requests: the terms of Eq. 1 under a plan, the network's last; 0 if not admitted."""
    network = requests.size * topology.network_cost[requests.gateway, plan]
    return np.vstack([requests.demand(topology) * topology.prices[:, plan], network]) * (plan != UNPLACED)


class Books(NamedTuple):
    """The ledger's arrays. A turn is a request's place in the order of decision."""

    plan: Ints  # by turn
    room: Floats  # resources x nodes: what is left
    demand: Floats  # turns x resources
    gateway: Ints  # by turn
    tier: Ints
    eligible: Bools  # as in `Topology`
    ending: Ints  # the leases of the turns `ending[first[k] : first[k + 1]]` end just after turn k
    first: Ints

    @classmethod
    def of(cls, topology: Topology, requests: Requests) -> "Books":
        order, count = requests.order, len(requests)
        rows = np.argsort(requests.release, kind="stable")
        first = np.searchsorted(requests.release[rows], np.minimum(np.arange(count + 1) + 1, count))
        turns = requests.demand(topology).T[order].copy(), requests.gateway[order], requests.tier[order]
        return cls(
            np.full(count, UNPLACED),
            room(topology.capacity),
            *turns,
            topology.eligible,
            requests.turn[rows],
            first,
        )


def book(books: Books, turn: int, node: int, offset: int) -> int:
    """Decide a turn (`UNPLACED` declines it), and end the leases that are over before the next.

    Returns where it was admitted. The node's room is at `offset + node`, for books that keep several shares.
    """
    plan, left, demand, gateway, tier, eligible, ending, first = books
    resources = range(len(left))
    if node != UNPLACED and eligible[gateway[turn], tier[turn], node]:  # Eq. 4
        node += offset
        for resource in resources:  # Eqs. 2-3
            if demand[turn, resource] > left[resource, node]:
                break
        else:
            plan[turn] = node
            for resource in resources:
                left[resource, node] -= demand[turn, resource]
    if first[turn] != first[turn + 1]:
        for ended in ending[first[turn] : first[turn + 1]]:
            if plan[ended] != UNPLACED:
                for resource in resources:
                    left[resource, plan[ended]] += demand[ended, resource]
    return plan[turn]


@dataclass(frozen=True, eq=False)
class Booking:
    """What the ledger made of every request, in row order."""

    plan: Ints
    asked: Ints  # the policy's answers, whether or not they were admitted
    outcome: Ints
    cost: float

    @property
    def admitted(self) -> int:
        return int((self.plan != UNPLACED).sum())


class Ledger:
    """Books the requests one at a time, from Python."""

    def __init__(self, topology: Topology, requests: Requests) -> None:
        self.turn, self._topology, self._requests = 0, topology, requests
        self.books, self._asked = Books.of(topology, requests), np.full(len(requests), UNPLACED)
        # Memoryviews read and write single entries several times faster than arrays do.
        self._cells: Any = tuple(array.data for array in self.books)
        self._answers: Any = self._asked.data

    def book(self, node: int) -> int:
        """Decide the current request and move on. Returns where it was admitted."""
        turn = self.turn
        self._answers[turn], self.turn = node, turn + 1
        return book(self._cells, turn, node, 0)

    def outcomes(self, turns: Any) -> Ints:
        """How these turns ended. One that has not been decided counts as declined."""
        books, topology, node = self.books, self._topology, self._asked[turns]
        outcome = np.where(books.plan[turns] == UNPLACED, Outcome.NO_ROOM, Outcome.ADMITTED)
        outcome = np.where(topology.route[books.gateway[turns], node], outcome, Outcome.NO_ROUTE)
        outcome = np.where(topology.members[books.tier[turns], node], outcome, Outcome.WRONG_TIER)
        return np.where(node == UNPLACED, Outcome.DECLINED, outcome)

    def close(self) -> Booking:
        by_row = self._requests.turn
        plan = self.books.plan[by_row]
        cost = float(cost_parts(self._topology, self._requests, plan).sum())
        return Booking(plan, self._asked[by_row], self.outcomes(by_row), cost)


def replay(topology: Topology, requests: Requests, plan: Ints) -> Booking:
    """Put a whole plan through the ledger. The plan is feasible if the booking's plan equals it."""
    ledger = Ledger(topology, requests)
    for node in plan[requests.order].tolist():
        ledger.book(node)
    return ledger.close()
