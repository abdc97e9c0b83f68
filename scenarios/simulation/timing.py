"""What an engine is: it keeps the clock, asks for each decision, and reports the times."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from scenarios.model import Floats, Ints, Requests, Topology
from scenarios.simulation.ledger import Booking

INSTANT = 1e-9
"""Work that ends within this many seconds after an arrival has ended when that arrival is decided."""

Live = Callable[[], tuple[Ints, Floats]]
"""Gives fresh `(running, backlog)` arrays at the current arrival. Only called if the policy looks."""

Decide = Callable[[Live], int]
"""Decides the next request in `Requests.order`: the node that admitted it, or `UNPLACED`."""


def travel(latency: Any, bandwidth: Any, response_size: Any) -> Any:
    """Seconds on the path: the request out, and its response back."""
    return 2 * latency + response_size / bandwidth


@dataclass(frozen=True, eq=False)
class Timing:
    """The clock's half of a result."""

    response_time: Floats  # per request in row order; NaN unless it was admitted and its response came back
    busy_time: Floats  # per node, seconds at full load
    energy: Floats  # per node, joules from time 0 to `end`
    end: float  # the later of the last arrival and the last response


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

    def simulate(self, topology: Topology, requests: Requests, decide: Decide) -> Timing:
        """Call `decide` once per request, at its arrival. What `decide` raises ends the run and is raised."""
