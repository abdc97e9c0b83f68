"""What a policy is shown: one request, and the nodes as its gateway sees them."""

from typing import NamedTuple

import numpy as np

from scenarios.ledger import Ledger, eq1, has_room, room
from scenarios.model import TIERS, Bools, Floats, Ints, Topology, frozen
from scenarios.timing import Live, travel


class Request(NamedTuple):
    """One row of the requests table. `duration` is infinite where the row has none."""

    gateway: str
    tier: str
    cpu: float
    memory: float
    response_size: float
    arrival: float
    length: float
    duration: float
    row: int
    gateway_index: int
    tier_index: int


class Nodes:
    """Read-only arrays with one entry per node, in the table's order.

    The live ones are worked out when asked for, so ask during `place`. An array never changes once given.
    """

    _request: Request
    _live: Live

    def __init__(
        self, topology: Topology, gateway: int, ledger: Ledger, labels: tuple[np.ndarray, ...]
    ) -> None:
        self.name, self.tier = labels
        self.tier_index = topology.tier
        self.cpu, self.memory, self.mips = topology.cpu, topology.memory, topology.mips
        self.cpu_cost, self.memory_cost = topology.cpu_cost, topology.memory_cost
        self.idle_power, self.busy_power = topology.idle_power, topology.busy_power
        self.route: Bools = topology.route[gateway]
        self.latency: Floats = topology.latency[gateway]
        self.bandwidth: Floats = topology.bandwidth[gateway]
        self.distance: Floats = topology.distance[gateway]
        self.hops: Floats = topology.hops[gateway]
        self.network_cost: Floats = topology.network_cost[gateway]
        self._eligible = list(topology.eligible[gateway])
        self._cpu_room, self._memory_room = ledger.cpu_room, ledger.memory_room
        self._fits: Bools | None = None
        self._load: tuple[Ints, Floats] | None = None

    @classmethod
    def per_gateway(cls, topology: Topology, ledger: Ledger) -> list["Nodes"]:
        labels = frozen(np.array(topology.names)), frozen(np.array(TIERS)[topology.tier])
        return [cls(topology, gateway, ledger, labels) for gateway in range(len(topology.gateways))]

    def _show(self, request: Request, live: Live) -> None:
        self._request, self._live, self._fits, self._load = request, live, None, None

    def __len__(self) -> int:
        return len(self.cpu)

    @property
    def eligible(self) -> Bools:
        """The right tier and a route, with or without room."""
        return self._eligible[self._request.tier_index]

    @property
    def fits(self) -> Bools:
        """The right tier, a route, and room."""
        if self._fits is None:
            request = self._request
            fits = has_room(request.cpu, request.memory, self._cpu_room, self._memory_room)
            fits &= self._eligible[request.tier_index]
            self._fits = frozen(fits)
        return self._fits

    @property
    def cost(self) -> Floats:
        """Eq. 1 for this request."""
        request = self._request
        sizes = request.cpu, request.memory, request.response_size
        return frozen(eq1(*sizes, self.cpu_cost, self.memory_cost, self.network_cost))

    @property
    def travel(self) -> Floats:
        """Seconds that this request and its response would spend on the path."""
        return frozen(travel(self.latency, self.bandwidth, self._request.response_size))

    @property
    def response_time(self) -> Floats:
        """This request's response time, if the node stayed as busy as it is now."""
        return frozen((self.running + 1) * self._request.length / self.mips + self.travel)

    @property
    def free_cpu(self) -> Floats:
        return _free(self.cpu, self._cpu_room)

    @property
    def free_memory(self) -> Floats:
        return _free(self.memory, self._memory_room)

    @property
    def running(self) -> Ints:
        """Requests placed on the node whose work is not done, those still on their way included."""
        return self._look()[0]

    @property
    def backlog(self) -> Floats:
        """The MI that the running requests have left."""
        return self._look()[1]

    def _look(self) -> tuple[Ints, Floats]:
        if self._load is None:
            running, backlog = self._live()
            self._load = frozen(running), frozen(backlog)
        return self._load


def _free(capacity: Floats, left: Floats) -> Floats:
    return frozen(np.maximum(capacity - (room(capacity) - left), 0))
