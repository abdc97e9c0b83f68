"""The builtin engine: the clock in Python, with no JVM."""

import numpy as np

from scenarios.model import UNPLACED, Floats, Ints, Requests, Topology
from scenarios.simulation.clock import Clock, finish, look, send
from scenarios.simulation.jit import inner_kernel
from scenarios.simulation.timing import Decide, Timing


class BuiltinClock:
    """One run's clock, moved on by its caller. It does no work until someone looks or the run ends."""

    def __init__(self, topology: Topology, requests: Requests) -> None:
        self._topology, self._requests = topology, requests
        self._clock, self._plan = Clock.of(topology, requests), np.full(len(requests), UNPLACED)  # by turn
        self._decided = self._sent = 0

    def place(self, node: int) -> None:
        """Record where the current request was admitted, or `UNPLACED`, and move on to the next."""
        self._plan[self._decided] = node
        self._decided += 1

    def live(self) -> tuple[Ints, Floats]:
        """`(running, backlog)` at the current request's arrival."""
        running, backlog = np.empty(len(self._topology), np.int64), np.empty(len(self._topology))
        _catch_up(self._clock, self._plan, self._sent, self._decided, running, backlog)
        self._sent = self._decided
        return running, backlog

    def finish(self) -> Timing:
        """Run the admitted requests to their end."""
        topology, requests, back = self._topology, self._requests, np.empty(len(self._plan))
        self.live()
        finish(self._clock, self._plan, back)
        back = back[requests.turn]
        end, busy_time = float(np.fmax(back, requests.arrival).max()), self._clock.servers["busy_time"].copy()
        # energy = idle power x the whole run + (busy power - idle power) x the busy time
        energy = topology.idle_power * end + (topology.busy_power - topology.idle_power) * busy_time
        return Timing(back - requests.arrival, busy_time, energy, end)


class BuiltinEngine:
    name = "builtin"

    def simulate(self, topology: Topology, requests: Requests, decide: Decide) -> Timing:
        run = BuiltinClock(topology, requests)
        place, live = run.place, run.live
        for _ in range(len(requests)):
            place(decide(live))
        return run.finish()


@inner_kernel
def _catch_up(clock: Clock, plan: Ints, first: int, turn: int, running: Ints, backlog: Floats) -> None:
    """Send the turns `[first, turn)`, and look at the nodes at the arrival of `turn`."""
    for earlier in range(first, turn):
        if plan[earlier] != UNPLACED:
            send(clock, earlier, plan[earlier])
    look(clock, min(turn, len(plan) - 1), running, backlog)
