"""Eqs. 1-5 of the FDQN paper: what a request costs, where it may go, and what room is left.

`eq1`, `has_room` and `room` are plain arithmetic, so they serve scalars, arrays and Numba kernels alike.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np

from scenarios.model import UNPLACED, Bools, Floats, Ints, Requests, Topology

TOLERANCE = 1e-9
"""Room is judged to this share of a node's capacity."""


class Outcome(IntEnum):
    """How a decision ended."""

    ADMITTED = 0
    DECLINED = 1
    WRONG_TIER = 2
    NO_ROUTE = 3
    NO_ROOM = 4


def eq1(cpu: Any, memory: Any, response_size: Any, cpu_cost: Any, memory_cost: Any, network_cost: Any) -> Any:
    """Eq. 1: the cost of serving a request on a node."""
    return cpu * cpu_cost + memory * memory_cost + response_size * network_cost


def room(capacity: Any) -> Any:
    """The most that an empty node can hold of one resource."""
    return capacity * (1 + TOLERANCE)


def has_room(cpu: Any, memory: Any, cpu_room: Any, memory_room: Any) -> Any:
    """Eqs. 2-3 for one more request, given the `room` that is left."""
    return (cpu <= cpu_room) & (memory <= memory_room)


def cost_matrix(topology: Topology, requests: Requests) -> Floats:
    """requests x nodes: Eq. 1 for every pair, eligible or not."""
    sizes = requests.cpu[:, None], requests.memory[:, None], requests.response_size[:, None]
    return eq1(*sizes, topology.cpu_cost, topology.memory_cost, topology.network_cost[requests.gateway])


def candidates(topology: Topology, requests: Requests) -> Bools:
    """requests x nodes: the request would fit if the node were empty."""
    sizes = requests.cpu[:, None], requests.memory[:, None]
    fits_alone = has_room(*sizes, room(topology.cpu), room(topology.memory))
    return topology.eligible[requests.gateway, requests.tier] & fits_alone


def cost_parts(topology: Topology, requests: Requests, plan: Ints) -> Floats:
    """3 x requests: the CPU, memory and network terms of Eq. 1 under a plan; 0 where not admitted."""
    prices = (
        topology.cpu_cost[plan],
        topology.memory_cost[plan],
        topology.network_cost[requests.gateway, plan],
    )
    sizes = requests.cpu, requests.memory, requests.response_size
    return np.multiply(sizes, prices) * (plan != UNPLACED)


def expiries(requests: Requests) -> tuple[Ints, Ints]:
    """`(rows, start)`: the leases of `rows[start[k]:start[k + 1]]` end just before turn `k`."""
    rows = np.argsort(requests.release, kind="stable")
    return rows, np.searchsorted(requests.release[rows], np.arange(len(requests) + 2))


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
    """Books the requests one at a time, in the order of decision."""

    def __init__(self, topology: Topology, requests: Requests) -> None:
        self.turn = 0
        self.cpu_room: Floats = room(topology.cpu)
        self.memory_room: Floats = room(topology.memory)
        self.plan: Ints = np.full(len(requests), UNPLACED)
        self._topology, self._requests = topology, requests
        self._outcome: Ints = np.full(len(requests), int(Outcome.DECLINED))
        # Memoryviews read and write single entries several times faster than arrays do.
        self._cpu_room, self._memory_room = _cells(self.cpu_room), _cells(self.memory_room)
        self._asked = _cells(self.plan.copy())
        self._plan, self._outcomes = _cells(self.plan), _cells(self._outcome)
        self._order, self._cpu, self._memory = map(_cells, (requests.order, requests.cpu, requests.memory))
        self._gateway, self._tier = _cells(requests.gateway), _cells(requests.tier)
        self._node_tier, self._route = _cells(topology.tier), _cells(topology.route)
        self._expiring, self._start = map(_cells, expiries(requests))

    def book(self, node: int) -> int:
        """Decide the current request (`UNPLACED` declines it) and move on. Returns where it was admitted."""
        row = self._order[self.turn]
        cpu, memory = self._cpu[row], self._memory[row]
        self._asked[row] = node
        if node == UNPLACED:
            pass
        elif self._node_tier[node] != self._tier[row]:
            self._outcomes[row] = Outcome.WRONG_TIER
        elif not self._route[self._gateway[row], node]:
            self._outcomes[row] = Outcome.NO_ROUTE
        elif not has_room(cpu, memory, self._cpu_room[node], self._memory_room[node]):
            self._outcomes[row] = Outcome.NO_ROOM
        else:
            self._outcomes[row], self._plan[row] = Outcome.ADMITTED, node
            self._cpu_room[node] -= cpu
            self._memory_room[node] -= memory
        self.turn = turn = self.turn + 1
        if self._start[turn] != self._start[turn + 1] and turn < len(self._order):
            self._release(self._expiring[self._start[turn] : self._start[turn + 1]])
        return self._plan[row]

    def outcome(self, row: int) -> Outcome:
        """How a request that has been decided ended."""
        return Outcome(self._outcomes[row])

    def close(self) -> Booking:
        """The result. Requests that were never decided count as declined."""
        cost = float(cost_parts(self._topology, self._requests, self.plan).sum())
        return Booking(self.plan.copy(), np.array(self._asked), self._outcome.copy(), cost)

    def _release(self, rows: memoryview) -> None:
        for row in rows:
            if (node := self._plan[row]) != UNPLACED:
                self._cpu_room[node] += self._cpu[row]
                self._memory_room[node] += self._memory[row]


def replay(topology: Topology, requests: Requests, plan: Ints) -> Booking:
    """Put a whole plan through the ledger. The plan is feasible if the booking's plan equals it."""
    ledger = Ledger(topology, requests)
    for node in plan[requests.order].tolist():
        ledger.book(node)
    return ledger.close()


def _cells(array: np.ndarray) -> Any:
    return array.data
