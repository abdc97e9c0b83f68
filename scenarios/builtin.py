"""The builtin engine: the clock in Python, with no JVM."""

from collections.abc import Iterator

import numpy as np

from scenarios.model import UNPLACED, Floats, Ints, Requests, Topology
from scenarios.simulation.clock import Clock, catch_up
from scenarios.simulation.jit import inner_kernel
from scenarios.simulation.stepper import finish, look
from scenarios.simulation.timing import Decide, Ended, Ending, Load, Timing


class BuiltinClock:
    """One run's clock, moved on by its caller. It does no work until someone looks or the run ends."""

    def __init__(self, topology: Topology, requests: Requests) -> None:
        self._topology, self._requests = topology, requests
        self._clock, self._plan = Clock.of(topology, requests), np.full(len(requests), UNPLACED)  # by turn
        self._past = Clock.of(topology, requests) if topology.conditions.delay else None
        self._decided = self._told = 0

    def place(self, node: int) -> None:
        """Record where the current request was admitted, or `UNPLACED`, and move on to the next."""
        self._plan[self._decided] = node
        self._decided += 1

    def live(self) -> Load:
        count = len(self._clock.stations)
        load = np.empty(count, np.int64), np.empty(count), np.empty(count)
        if self._past:
            look(self._clock, self._past, self._plan, self._decided, *load)
        else:
            _look_now(self._clock, self._plan, self._decided, *load)
        return load

    def endings(self) -> Iterator[Ending]:
        """Those not yet given, up to the current request's arrival; after the last request, all of them."""
        clock, first = self._clock, self._told
        self._told = _count_endings(clock, self._plan, self._decided)
        for turn in clock.ended[first : self._told].tolist():
            job, row = clock.jobs[turn], clock.rows[turn]
            dropped = bool(job["dropped"])
            taken = row["deadline"] if dropped else job["back"] - row["arrival"]
            yield Ending(turn, float(taken), dropped, float(job["energy"]), float(job["device_energy"]))

    def finish(self) -> Timing:
        """Run the admitted requests to their end."""
        topology, requests = self._topology, self._requests
        finish(self._clock, self._plan)
        back, dropped, *energies = (
            self._clock.jobs[name][requests.turn] for name in ("back", "dropped", "energy", "device_energy")
        )
        end, busy_time = (
            float(np.fmax(back, requests.arrival).max()),
            self._clock.stations["busy_time"].copy(),
        )
        # energy = idle power x the whole run + (busy power - idle power) x the time at full load
        energy = (
            topology.idle_power * end
            + (topology.busy_power - topology.idle_power) * busy_time[: len(topology)]
        )
        taken = np.where(dropped, requests.deadline, back - requests.arrival)
        return Timing(taken, dropped > 0, energies[0], energies[1], busy_time, energy, end)


class BuiltinEngine:
    name = "builtin"

    def simulate(
        self, topology: Topology, requests: Requests, decide: Decide, ended: Ended | None = None
    ) -> Timing:
        run = BuiltinClock(topology, requests)
        place, live = run.place, run.live
        for _ in range(len(requests)):
            place(decide(live))
            if ended:
                for ending in run.endings():
                    ended(ending)
        return run.finish()


@inner_kernel
def _look_now(clock: Clock, plan: Ints, turn: int, running: Ints, backlog: Floats, coming: Floats) -> None:
    """`look` with no delay. Each array that is passed to a kernel costs time, so this takes one clock."""
    look(clock, clock, plan, turn, running, backlog, coming)


@inner_kernel
def _count_endings(clock: Clock, plan: Ints, decided: int) -> int:
    catch_up(clock, plan, decided, clock.rows[decided].arrival if decided < len(plan) else np.inf)
    return clock.state[0].ended
