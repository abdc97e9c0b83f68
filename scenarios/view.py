"""What a policy is shown of the nodes: each as the current request's gateway sees it."""

from collections.abc import Callable
from functools import cached_property
from operator import methodcaller
from typing import TYPE_CHECKING, Any

import numpy as np

from scenarios.errors import PolicyError
from scenarios.model import Bools, Floats, Ints, Topology, frozen
from scenarios.model.columns import numbers
from scenarios.model.tables import NODES, PATHS, QUEUES, RESOURCES
from scenarios.request import Request
from scenarios.simulation.ledger import eq1, has_room, room
from scenarios.simulation.timing import Live, Load, is_late, travel


class Views(dict[int, "Nodes"]):
    """`Nodes` by gateway, each made when it is first asked for. `left` is the ledger's own room."""

    def __init__(self, topology: Topology, left: Floats, start: float) -> None:
        self.topology, self.start, self._left = topology.as_seen(), start, left
        # Between decisions the clock runs on to the next request, which a look would give away.
        self.deciding = True
        labels = {"name": topology.names, "tier": np.array(topology.tiers)[topology.tier]}
        labels["queue"] = np.array(QUEUES)[topology.queue]
        columns = *numbers(NODES), "capacity", "tiers", "resources"
        self._shared = {name: getattr(topology, name) for name in columns}
        self._shared |= {name: frozen(np.array(values)) for name, values in labels.items()}
        self._shared |= {"tier_index": topology.tier, "_views": self, **topology.extra}

    def __missing__(self, gateway: int) -> "Nodes":
        topology = self.topology
        paths = {name: getattr(topology, name)[gateway] for name in ("route", "throughput", *numbers(PATHS))}
        self[gateway] = Nodes(self._shared | paths, topology.eligible[gateway], self._left)
        return self[gateway]

    def limits(self, request: Request) -> tuple[float, float]:
        """The seconds from the start to a request's arrival, and the most that it can then take."""
        return request.arrival - self.start, request.deadline if self.topology.conditions.drops else np.inf

    @cached_property
    def _forecaster(self) -> Callable[..., None]:
        from scenarios.simulation.forecast import forecaster  # which loads Numba

        return forecaster(self.topology)

    def forecast(self, request: Request, load: Load) -> Floats:
        out, longest = np.empty((3, len(self.topology))), self.limits(request)[1]
        sizes = request.length, request.input_size, request.response_size
        self._forecaster(request.gateway_index, request.kind_index, *sizes, longest, load, out)
        return frozen(out)


class Nodes:
    """Read-only arrays with one entry per node, in the table's order: its columns, its paths' and more.

    The live ones are worked out when asked for, so ask during `place`. An array never changes once given.
    """

    __slots__ = ("__dict__", "_expected", "_fits", "_live", "_load", "_request")  # what each decision sets

    _request: Request
    _live: Live
    _views: Views

    if TYPE_CHECKING:

        def __getattr__(self, column: str) -> Any: ...

    def __init__(self, columns: dict[str, Any], eligible: Bools, left: Floats) -> None:
        """`eligible` is tiers x nodes, and `left` is resources x nodes."""
        vars(self).update(columns)
        self._eligible, self._room, self._rooms = list(eligible), left, tuple(left)
        self._prices = tuple(columns[f"{name}_cost"] for name in self.resources)
        self._fits: Bools | None = None
        self._load: Load | None = None
        self._expected: Floats | None = None

    def __len__(self) -> int:
        return len(self.cpu)

    @cached_property
    def local(self) -> Bools:
        """The gateway's own machine."""
        return frozen(np.arange(len(self)) == self._views.topology.own[self._request.gateway_index])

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
        size = request.input_size + request.response_size
        return frozen(eq1(request.demand, self._prices, size, self.network_cost))

    @property
    def travel(self) -> Floats:
        """Seconds that this request and its response would spend on the way, with no queue."""
        request = self._request
        return frozen(travel(self.latency, self.throughput, request.input_size + request.response_size))

    @property
    def response_time(self) -> Floats:
        """This request's response time, if the node stayed as busy as it is now."""
        return frozen((self.running + 1) * self._request.length / self.mips + self.travel)

    @property
    def free(self) -> Floats:
        """resources x nodes: the room that is left. `free_cpu` and the like are its rows."""
        return frozen(np.maximum(self.capacity - (room(self.capacity) - self._room), 0))

    @property
    def running(self) -> Ints:
        """Requests placed on the node whose work is not done, those still on their way included."""
        return self._look()[0][: len(self.cpu)]

    @property
    def backlog(self) -> Floats:
        """The MI that the running requests have left."""
        return self._look()[1][: len(self.cpu)]

    @property
    def load(self) -> Load:
        """`running`, `backlog` and its part on its way, for the nodes and then each link's two directions."""
        return self._look()

    @property
    def slowdown(self) -> Floats:
        """What this request's length is multiplied by; 1 if the scenario hides that."""
        return self._views.topology.slowdown[self._request.kind_index]

    @property
    def expected_time(self) -> Floats:
        """This request's response time if nothing else arrived, with the queues and the work on its way."""
        return self._forecast()[0]

    @property
    def energy(self) -> Floats:
        """The joules above idle that this request would take, on the node and on the links."""
        return self._forecast()[1]

    @property
    def device_energy(self) -> Floats:
        """The part of `energy` on the gateway's own machine and on the links that touch the gateway."""
        return self._forecast()[2]

    @property
    def late(self) -> Bools:
        """Whether `expected_time` is beyond the deadline."""
        return frozen(is_late(self.expected_time, self._request.deadline, False))

    @property
    def objective(self) -> Floats:
        """The scenario's objective for this request, from these estimates."""
        request, views = self._request, self._views
        return frozen(views.topology.conditions.objective.estimate(self, *views.limits(request)))

    def _look(self) -> Load:
        if self._load is None:
            if not self._views.deciding:
                raise PolicyError(
                    "the nodes' load can be read only during place; keep the arrays that you need"
                )
            self._load = running, backlog, _ = self._live()
            frozen(running), frozen(backlog)
        return self._load

    def _forecast(self) -> Floats:
        if self._expected is None:
            self._expected = self._views.forecast(self._request, self._look())
        return self._expected

    def _free(self, resource: int) -> Floats:
        if resource >= len(self.resources):  # nobody has it, or asks for it
            return getattr(self, RESOURCES[resource])
        capacity = self.capacity[resource]
        return frozen(np.maximum(capacity - (room(capacity) - self._room[resource]), 0))


for _index, _name in enumerate(RESOURCES):
    setattr(Nodes, f"free_{_name}", property(methodcaller("_free", _index)))
