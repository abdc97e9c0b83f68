"""The builtin engine: the clock in Python, with no JVM."""

import numpy as np

from scenarios import clock
from scenarios.jit import kernel
from scenarios.model import UNPLACED, Floats, Ints, Requests, Topology
from scenarios.timing import Decide, Timing, travel


class BuiltinClock:
    """One run's clock, moved on by its caller. It does no work until someone looks or the run ends."""

    def __init__(self, topology: Topology, requests: Requests) -> None:
        self._topology, self._requests = topology, requests
        self._jobs, self._servers = clock.new_clock(len(requests), topology.mips)
        self._rows = np.stack([requests.arrival, requests.length, requests.gateway], axis=1)[requests.order]
        self._nodes: Ints = np.full(len(requests), UNPLACED)  # by turn, as are `_rows` and `_jobs`
        self._decided = self._submitted = 0

    def place(self, node: int) -> None:
        """Record where the current request was admitted, or `UNPLACED`, and move on to the next."""
        self._nodes[self._decided] = node
        self._decided += 1

    def live(self) -> tuple[Ints, Floats]:
        """`(running, backlog)` at the current request's arrival."""
        running, backlog = np.empty(len(self._servers), np.int64), np.empty(len(self._servers))
        self._catch_up(running, backlog)
        return running, backlog

    def finish(self) -> Timing:
        """Run the admitted requests to their end."""
        topology, requests = self._topology, self._requests
        self.live()
        clock.drain(self._jobs, self._servers)
        path = requests.gateway, self._nodes[requests.turn]
        latency = topology.latency[path]
        way_back = travel(latency, topology.bandwidth[path], requests.response_size) - latency
        back = self._jobs["done"][requests.turn] + way_back
        end = float(np.fmax(back, requests.arrival).max())
        busy_time = self._servers["busy_time"].copy()
        energy = topology.idle_power * end + (topology.busy_power - topology.idle_power) * busy_time
        return Timing(back - requests.arrival, busy_time, energy, end)

    def _catch_up(self, running: Ints, backlog: Floats) -> None:
        state = self._jobs, self._servers, self._rows, self._topology.latency, self._nodes
        _catch_up(*state, self._submitted, self._decided, running, backlog)
        self._submitted = self._decided


class BuiltinEngine:
    name = "builtin"

    def simulate(self, topology: Topology, requests: Requests, decide: Decide) -> Timing:
        run = BuiltinClock(topology, requests)
        place, live = run.place, run.live
        for _ in range(len(requests)):
            place(decide(live))
        return run.finish()


@kernel
def _catch_up(
    jobs: np.ndarray,
    servers: np.ndarray,
    rows: Floats,
    latency: Floats,
    nodes: Ints,
    first: int,
    turn: int,
    running: Ints,
    backlog: Floats,
) -> None:
    """Submit the turns `[first, turn)`, and look at the nodes at the arrival of `turn`."""
    for job in range(first, turn):
        node = nodes[job]
        if node != UNPLACED:
            arrival, length, gateway = rows[job, 0], rows[job, 1], rows[job, 2]
            clock.submit(jobs, servers, job, node, arrival + latency[int(gateway), node], length)
    clock.look(jobs, servers, rows[min(turn, len(rows) - 1), 0], running, backlog)
