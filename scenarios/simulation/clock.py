"""The event simulation, as Numba kernels: a request crosses its route's links, runs, and crosses them back.

The clock follows a plan, by turn, that others fill in. It does no work until it is asked to `catch_up`.
"""

from typing import NamedTuple

import numpy as np

from scenarios.model import UNPLACED, Floats, Ints, Requests, Topology
from scenarios.model.columns import numbers
from scenarios.model.tables import NAMED, REQUESTS
from scenarios.simulation.events import ALARM, DEADLINE, END, EVENT, LANDING, is_due, schedule, take
from scenarios.simulation.jit import inner_kernel, subroutine
from scenarios.simulation.stations import (
    GONE,
    JOB,
    NONE,
    SERVED,
    TRAVELLING,
    WAITING,
    enqueue,
    next_end,
    pop,
    settle,
    stations_of,
    stop_along,
)
from scenarios.simulation.timing import INSTANT, travel

ROW = np.dtype([(name, "i8") for name in NAMED] + [(name, "f8") for name in numbers(REQUESTS)])
STATE = np.dtype([(name, "i8") for name in ("sent", "ended", "drops", "hides", "linked")] + [("delay", "f8")])


class Clock(NamedTuple):
    """Its arrays over requests are by turn."""

    rows: np.ndarray  # ROW records
    jobs: np.ndarray  # JOB records
    stations: np.ndarray  # STATION records
    events: np.ndarray
    state: np.ndarray  # one STATE record
    ended: Ints  # the turns whose response is back or that were dropped, in that order
    paths: Floats  # gateways x nodes x 2: latency and bandwidth; with links, a route's `first` and `hops`
    channels: Ints  # as in `Routes`
    slowdown: Floats  # kinds x nodes
    own: Ints  # per gateway, its own machine

    @classmethod
    def of(cls, topology: Topology, requests: Requests, running: bool = True) -> "Clock":
        """One that is not `running` has only the rows."""
        rows, conditions, count = np.empty(len(requests), ROW), topology.conditions, len(requests) * running
        for name in ROW.names or ():
            rows[name] = getattr(requests, name)[requests.order]
        state = np.array(
            [(0, 0, conditions.drops, conditions.hides_slowdown, bool(topology.links), conditions.delay)],
            STATE,
        )
        # A request has a movement and a deadline pending, and sets an alarm as it lands and as it leaves.
        run = np.zeros(count, JOB), stations_of(topology), np.empty(4 * count + 2, EVENT), state
        clock = cls(rows, *run, np.empty(count, np.int64), *topology.ways, topology.slowdown, topology.own)
        rewind(clock)
        return clock


@inner_kernel
def rewind(clock: Clock) -> None:
    """Go back to time 0, with every station idle."""
    clock.events[0].rank = clock.state[0].sent = clock.state[0].ended = 0
    for job in clock.jobs:
        job.done = job.back = np.nan
        job.energy = job.device_energy = 0.0
        job.dropped = 0
    for station in clock.stations:
        station.now = station.virtual = station.busy_time = 0.0
        station.backlog = station.coming = station.lengths = station.coming_lengths = 0.0
        station.alarm, station.serving, station.running, station.head = np.inf, 0, 0, NONE


@inner_kernel
def catch_up(clock: Clock, plan: Ints, decided: int, time: float) -> None:
    """Move on to `time`. Each of the first `decided` turns is an event at its arrival, after those due."""
    state = clock.state[0]
    while True:
        sends = state.sent < decided and clock.rows[state.sent].arrival <= time + INSTANT
        advance(clock, (clock.rows[state.sent].arrival if sends else time) + INSTANT)
        if not sends:
            return
        if plan[state.sent] != UNPLACED:
            send(clock, state.sent, plan[state.sent])
        state.sent += 1


@inner_kernel
def load_of(clock: Clock, index: int, time: float) -> tuple[int, float, float]:
    """A station's requests, their work, and the part of it that is on its way, as a policy may see them."""
    station = clock.stations[index]
    if clock.state[0].hides and index < clock.slowdown.shape[1]:  # how fast work drains would give it away
        return station.running, max(station.lengths, 0.0), max(station.coming_lengths, 0.0)
    worked = max(time - station.now, 0.0) * station.speed * min(station.serving, station.cores)
    return station.running, max(station.backlog - worked, 0.0), max(station.coming, 0.0)


@subroutine
def advance(clock: Clock, until: float) -> None:
    while is_due(clock.events, until):
        _happen(clock, *take(clock.events))


@subroutine
def drain_processors(clock: Clock) -> None:
    """Let the nodes finish what has landed on them, while the links stand still. It spoils the clock."""
    while is_due(clock.events, np.inf):
        time, kind, subject = take(clock.events)
        if kind == END and clock.jobs[subject].stage != clock.jobs[subject].hops:
            continue
        if kind != LANDING:
            _happen(clock, time, kind, subject)


@subroutine
def forget(clock: Clock, turn: int) -> None:
    """Once nothing is under way, let a request's stations be used at an earlier time."""
    clock.state[0].ended = 0
    for stage in range(2 * clock.jobs[turn].hops + 1):
        clock.stations[stop(clock, turn, stage)[0]].now = 0.0


@subroutine
def route(clock: Clock, turn: int, node: int) -> float:
    """Give a request its node and its links. Returns the seconds to its first station."""
    row, job, path = clock.rows[turn], clock.jobs[turn], clock.paths[clock.rows[turn].gateway, node]
    job.node, job.first, job.hops = node, 0, 0
    if clock.state[0].linked:
        job.first, job.hops = int(path[0]), int(path[1])
        return 0.0
    return path[0] + row.input_size / path[1]


@subroutine
def _happen(clock: Clock, time: float, kind: int, subject: int) -> None:
    if kind == ALARM:
        station = clock.stations[subject]
        if station.alarm == time:  # otherwise it has been set again since
            _end(clock, pop(clock.jobs, station), time)
    elif clock.jobs[subject].state == GONE:
        pass
    elif kind == END:
        _end(clock, subject, time)
    elif kind == LANDING:
        _land(clock, subject, time)
    else:
        _drop(clock, subject)


@subroutine
def send(clock: Clock, turn: int, node: int) -> None:
    row, job, way_out = clock.rows[turn], clock.jobs[turn], route(clock, turn, node)
    job.stage, job.state, job.dropped, job.energy, job.device_energy = 0, TRAVELLING, 0, 0.0, 0.0
    job.done = np.nan
    for stage in range(job.hops + 1):
        _expect(clock, turn, stage, 1)
    schedule(clock.events, row.arrival + way_out, LANDING, turn)
    if clock.state[0].drops and row.deadline < np.inf:
        # A response that is back at the deadline, but for rounding, comes first.
        schedule(clock.events, row.arrival + row.deadline + INSTANT / 2, DEADLINE, turn)


@subroutine
def _land(clock: Clock, turn: int, time: float) -> None:
    job = clock.jobs[turn]
    if job.stage > 2 * job.hops:
        _conclude(clock, turn, time)
        return
    index, job.work = stop(clock, turn, job.stage)
    station = clock.stations[index]
    settle(station, time)
    if job.stage > job.hops:  # a response is not expected
        _expect(clock, turn, job.stage, 1)
    station.coming -= job.work
    station.coming_lengths -= clock.rows[turn].length
    job.state = WAITING if station.fifo else SERVED
    station.serving += not station.fifo
    enqueue(clock.jobs, station, turn)
    _serve(clock, index)


@subroutine
def _end(clock: Clock, turn: int, time: float) -> None:
    """A station has served a request, which travels on."""
    row, job = clock.rows[turn], clock.jobs[turn]
    station = clock.stations[stop(clock, turn, job.stage)[0]]
    settle(station, time)
    job.state, onward = TRAVELLING, station.latency
    _leave(clock, turn, True, 0.0)
    if job.stage == job.hops:
        job.done = station.now
        if not clock.state[0].linked:  # way back = latency + response size / bandwidth
            path = clock.paths[row.gateway, job.node]
            onward = travel(path[0], path[1], row.response_size) - path[0]
    job.stage += 1
    schedule(clock.events, station.now + onward, LANDING, turn)


@subroutine
def _drop(clock: Clock, turn: int) -> None:
    """A request leaves whatever queue, link or processor it is in, at its deadline."""
    row, job = clock.rows[turn], clock.jobs[turn]
    time, was = row.arrival + row.deadline, job.state
    job.dropped = 1
    _conclude(clock, turn, time)
    if was != TRAVELLING:
        station = clock.stations[stop(clock, turn, job.stage)[0]]
        settle(station, time)
        left = job.work
        if was == SERVED:
            served_alone = (station.now - job.began) * station.speed
            left = job.work - served_alone if station.fifo else job.key - station.virtual
        _leave(clock, turn, was == SERVED, min(max(left, 0.0), job.work))
    for stage in range(job.stage + (was != TRAVELLING), job.hops + 1):
        _expect(clock, turn, stage, -1)


@subroutine
def _leave(clock: Clock, turn: int, was_served: bool, left: float) -> None:
    """A request leaves its station, which has been settled, with this much of its work undone."""
    row, job = clock.rows[turn], clock.jobs[turn]
    index = stop(clock, turn, job.stage)[0]
    station = clock.stations[index]
    # energy = one core's power above idle x the work done / speed
    energy = station.power * (job.work - left) / station.speed
    job.energy += energy
    if (index == clock.own[row.gateway]) if job.stage == job.hops else job.stage in (0, 2 * job.hops):
        job.device_energy += energy
    station.serving -= was_served
    station.running -= 1
    station.backlog -= left
    station.lengths -= row.length
    _tidy(station)
    _serve(clock, index)


@subroutine
def _serve(clock: Clock, index: int) -> None:
    """After any change: fill a station's free cores from its queue, or set its alarm anew."""
    station, jobs = clock.stations[index], clock.jobs
    if not station.fifo:
        station.alarm = next_end(jobs, station)
        if station.alarm < np.inf:
            schedule(clock.events, station.alarm, ALARM, index)
        return
    while station.head != NONE and station.serving < station.cores:
        turn = pop(jobs, station)
        if jobs[turn].state == WAITING:
            jobs[turn].state, jobs[turn].began = SERVED, station.now
            station.serving += 1
            schedule(clock.events, station.now + jobs[turn].work / station.speed, END, turn)


@subroutine
def _expect(clock: Clock, turn: int, stage: int, sign: int) -> None:
    """Count a request as on its way to one of its stations, or no longer so."""
    index, work = stop(clock, turn, stage)
    station = clock.stations[index]
    station.running += sign
    station.backlog += sign * work
    station.coming += sign * work
    station.lengths += sign * clock.rows[turn].length
    station.coming_lengths += sign * clock.rows[turn].length
    _tidy(station)


@subroutine
def stop(clock: Clock, turn: int, stage: int) -> tuple[int, float]:
    """The station at one stage of a request's journey, and its work there in MI or Gb."""
    row, job = clock.rows[turn], clock.jobs[turn]
    works = row.length * clock.slowdown[row.kind, job.node], row.input_size, row.response_size
    return stop_along((job.node, job.first, job.hops), works, clock.channels, clock.slowdown.shape[1], stage)


@subroutine
def _conclude(clock: Clock, turn: int, time: float) -> None:
    clock.jobs[turn].state, clock.jobs[turn].back = GONE, time
    clock.ended[clock.state[0].ended] = turn
    clock.state[0].ended += 1


@subroutine
def _tidy(station: np.record) -> None:
    """Sums that must be zero are made so, so that rounding never builds up."""
    if not station.serving:
        station.virtual = 0.0
    if not station.running:
        station.backlog = station.coming = station.lengths = station.coming_lengths = 0.0
