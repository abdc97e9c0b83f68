"""The builtin engine: the clock in Python, with no JVM."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np

from scenarios.model import UNPLACED, Floats, Ints, Requests, Topology
from scenarios.simulation.clock import Clock, catch_up
from scenarios.simulation.jit import entry_point, inner_kernel
from scenarios.simulation.stepper import look
from scenarios.simulation.timing import Decide, Ended, Ending, Load, Timing

_OF_A_JOB = ("back", "dropped", "energy", "device_energy")


class BuiltinClock:
    """One run's clock, moved on by its caller. It does no work until someone looks or the run ends."""

    def __init__(self, topology: Topology, requests: Requests) -> None:
        self._topology, self._requests = topology, requests
        self._clock, self._plan = Clock.of(topology, requests), np.full(len(requests), UNPLACED)  # by turn
        self._past = Clock.of(topology, requests) if topology.conditions.delay else None
        self._nodes, self._decided, self._told = self._plan.data, 0, 0
        self._station_count, self._arrival = topology.station_count, requests.arrival[requests.order].data

    def place(self, node: int) -> None:
        """Record where the current request was admitted, or `UNPLACED`, and move on to the next."""
        self._nodes[self._decided] = node
        self._decided += 1

    def live(self) -> Load:
        count = self._station_count
        running, backlog, coming = load = np.empty(count, np.int64), np.empty(count), np.empty(count)
        self._look(min(self._decided, len(self._plan) - 1), running, backlog, coming)
        return load

    def endings(self) -> Iterator[Ending]:
        """Those not yet given, up to the current request's arrival; after the last request, all of them."""
        decided, first = self._decided, self._told
        self._catch_up(decided, self._arrival[decided] if decided < len(self._plan) else np.inf)
        count, turns, back, dropped, energy, device_energy, deadline = self._records
        self._told = count[0]
        for turn in turns[first : self._told]:
            taken = deadline[turn] if dropped[turn] else back[turn] - self._arrival[turn]
            yield Ending(turn, taken, dropped[turn] > 0, energy[turn], device_energy[turn])

    def finish(self) -> Timing:
        """Run the admitted requests to their end."""
        topology, requests = self._topology, self._requests
        self._catch_up(len(requests), np.inf)
        back, dropped, *energies = (self._clock.jobs[name][requests.turn] for name in _OF_A_JOB)
        end = float(np.fmax(back, requests.arrival).max())
        busy_time = self._clock.stations["busy_time"].copy()
        # energy = idle power x the whole run + (busy power - idle power) x the time at full load
        above_idle = (topology.busy_power - topology.idle_power) * busy_time[: len(topology)]
        energy = topology.idle_power * end + above_idle
        taken = np.where(dropped, requests.deadline, back - requests.arrival)
        return Timing(taken, dropped > 0, energies[0], energies[1], busy_time, energy, end)

    @cached_property
    def _catch_up(self) -> Callable[[int, float], None]:
        return partial(entry_point(catch_up, self._clock, self._plan, 0, 0.0), self._clock, self._plan)

    @cached_property
    def _look(self) -> Callable[[int, Ints, Floats, Floats], None]:
        kernel, *state = (look, self._clock, self._past) if self._past else (_look_now, self._clock)
        load = np.empty(0, np.int64), np.empty(0), np.empty(0)
        return partial(entry_point(kernel, *state, self._plan, 0, *load), *state, self._plan)

    @cached_property
    def _records(self) -> list[Any]:
        """What `endings` reads. Memoryviews give single entries several times faster than records do."""
        clock = self._clock
        columns = clock.state["ended"], clock.ended, *(clock.jobs[name] for name in _OF_A_JOB)
        return [column.data for column in (*columns, clock.rows["deadline"])]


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
