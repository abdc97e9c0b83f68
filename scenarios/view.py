"""What a policy is shown: one request, and the nodes as its gateway sees them."""

from collections import namedtuple
from operator import itemgetter, methodcaller
from typing import TYPE_CHECKING, Any

import numpy as np

from scenarios.model import RESOURCES, Bools, Floats, Ints, Topology, frozen
from scenarios.model.columns import numbers
from scenarios.model.tables import NODES, PATHS, REQUESTS
from scenarios.simulation.ledger import eq1, has_room, room
from scenarios.simulation.timing import Live, travel

_NAMED = [name for name, column in REQUESTS.items() if column.text]
_FIELDS = [*_NAMED, *numbers(REQUESTS), "row", *(f"{name}_index" for name in _NAMED)]


class Request(namedtuple("Request", _FIELDS)):  # type: ignore[misc]
    """One row of the requests table, with its `row` number. `duration` is infinite where the row has none."""

    __slots__ = ()
    demand: Any = property(itemgetter(*map(_FIELDS.index, RESOURCES)), doc="An amount for each resource.")

    if TYPE_CHECKING:

        def __getattr__(self, column: str) -> Any: ...


class Nodes:
    """Read-only arrays with one entry per node, in the table's order: its columns, its paths' and more.

    The live ones are worked out when asked for, so ask during `place`. An array never changes once given.
    """

    _request: Request
    _live: Live

    if TYPE_CHECKING:

        def __getattr__(self, column: str) -> Any: ...

    def __init__(self, columns: dict[str, Any], eligible: Bools, left: Floats) -> None:
        """`eligible` is tiers x nodes, and `left` is the ledger's own room, resources x nodes."""
        vars(self).update(columns)
        self._eligible, self._room, self._rooms = list(eligible), left, tuple(left)
        self._prices = tuple(columns[f"{name}_cost"] for name in RESOURCES)
        self._fits: Bools | None = None
        self._load: tuple[Ints, Floats] | None = None

    @classmethod
    def per_gateway(cls, topology: Topology, left: Floats) -> list["Nodes"]:
        shared = {name: getattr(topology, name) for name in (*numbers(NODES), "capacity", "tiers")}
        shared |= {"name": frozen(np.array(topology.names)), "tier_index": topology.tier}
        shared["tier"] = frozen(np.array(topology.tiers)[topology.tier])
        paths = {name: getattr(topology, name) for name in ("route", *numbers(PATHS))}
        return [
            cls(shared | {name: matrix[gateway] for name, matrix in paths.items()}, eligible, left)
            for gateway, eligible in enumerate(topology.eligible)
        ]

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
            fits = has_room(request.demand, self._rooms)
            fits &= self._eligible[request.tier_index]
            self._fits = frozen(fits)
        return self._fits

    @property
    def cost(self) -> Floats:
        """Eq. 1 for this request."""
        request = self._request
        return frozen(eq1(request.demand, self._prices, request.response_size, self.network_cost))

    @property
    def travel(self) -> Floats:
        """Seconds that this request and its response would spend on the path."""
        return frozen(travel(self.latency, self.bandwidth, self._request.response_size))

    @property
    def response_time(self) -> Floats:
        """This request's response time, if the node stayed as busy as it is now."""
        return frozen((self.running + 1) * self._request.length / self.mips + self.travel)

    @property
    def free(self) -> Floats:
        """resources x nodes: the room that is left. `free_cpu` and `free_memory` are its rows."""
        return self._free(slice(None))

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

    def _free(self, resources: int | slice) -> Floats:
        capacity = self.capacity[resources]
        return frozen(np.maximum(capacity - (room(capacity) - self._room[resources]), 0))


for _index, _name in enumerate(RESOURCES):
    setattr(Nodes, f"free_{_name}", property(methodcaller("_free", _index)))
