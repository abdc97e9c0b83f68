"""What an engine is: it keeps the clock, asks for each decision, and reports the times."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from scenarios.model import Bools, Floats, Ints, Requests, Topology
from scenarios.simulation.ledger import Booking

INSTANT = 1e-9
"""Work that ends within this many seconds after an arrival has ended when that arrival is decided."""

Load = tuple[Ints, Floats, Floats]
"""Per station (the nodes, then each link's two channels): `running`, `backlog`, and its part on its way."""

Live = Callable[[], Load]
"""Gives fresh arrays of the load that the current request's gateway may see. Only called if it looks."""

Decide = Callable[[Live], int]
"""Decides the next request in `Requests.order`: the node that admitted it, or `UNPLACED`."""


class Ending(NamedTuple):
    """An admitted request whose response is back, or that was dropped."""

    turn: int
    response_time: float  # the deadline, if it was dropped
    dropped: bool
    energy: float  # joules above idle, on its node and its links
    device_energy: float  # the part on its own machine and on the links that touch its gateway


Ended = Callable[[Ending], None]


def travel(latency: Any, bandwidth: Any, size: Any) -> Any:
    """Seconds on a path, there and back, with this much data in all."""
    return 2 * latency + size / bandwidth


def is_late(response_time: Any, deadline: Any, dropped: Any) -> Any:
    return dropped | (response_time > deadline + INSTANT)


@dataclass(frozen=True, eq=False)
class Timing:
    """The clock's half of a result. Arrays over requests are in row order."""

    response_time: Floats  # NaN unless it was admitted, and then came back or was dropped
    dropped: Bools
    request_energy: Floats  # as in `Ending`
    device_energy: Floats
    busy_time: Floats  # per station, seconds at full load
    energy: Floats  # per node, joules from time 0 to `end`
    end: float  # the later of the last arrival and the last ending


@dataclass(frozen=True, eq=False)
class Played:
    """Both halves of one run."""

    booking: Booking
    timing: Timing
    thinking_time: float  # wall seconds inside the policy, which never move the clock


class Engine(Protocol):
    @property
    def name(self) -> str:
        """How outputs name this engine."""

    def simulate(
        self, topology: Topology, requests: Requests, decide: Decide, ended: Ended | None = None
    ) -> Timing:
        """Call `decide` once per request, at its arrival. What a callback raises ends the run and is raised.

        `ended` is told of every ending in simulated order, and of each before any later decision.
        """
