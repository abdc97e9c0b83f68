"""Exact processor sharing, as Numba kernels.

Each node keeps a virtual time: the MI that one job present throughout would have received. A job ends when
that reaches its value at the job's landing plus the job's length, so an event costs O(log jobs).
Jobs wait in skew heaps threaded through the `jobs` array: first by landing time, then by virtual end.
"""

from typing import NamedTuple

import numpy as np

from scenarios.model import UNPLACED, Floats, Ints, Requests, Topology
from scenarios.model.tables import REQUESTS
from scenarios.simulation.jit import inner_kernel
from scenarios.simulation.timing import INSTANT, travel

_NONE = -1
ROW = np.dtype([(name, "i8" if each.text else "f8") for name, each in REQUESTS.items() if not each.internal])
JOB = np.dtype([("key", "f8"), ("left", "i8"), ("right", "i8"), ("length", "f8"), ("done", "f8")])
SERVER = np.dtype(
    [(name, "f8") for name in ("mips", "now", "virtual", "backlog", "busy_time", "next_event")]
    + [(name, "i8") for name in ("travelling", "working", "sharing", "running")]
)


class Clock(NamedTuple):
    """Its arrays over requests are by turn."""

    rows: np.ndarray  # ROW records
    latency: Floats  # as in `Topology`
    bandwidth: Floats
    jobs: np.ndarray  # JOB records; `done` is when the work ended
    servers: np.ndarray  # SERVER records

    @classmethod
    def of(cls, topology: Topology, requests: Requests, running: bool = True) -> "Clock":
        """One that is not `running` has only the rows."""
        rows, servers = np.empty(len(requests), ROW), np.zeros(len(topology), SERVER)
        for name in ROW.names or ():
            rows[name] = getattr(requests, name)[requests.order]
        servers["mips"] = topology.mips
        clock = cls(rows, topology.latency, topology.bandwidth, np.zeros(len(rows) * running, JOB), servers)
        rewind(clock)
        return clock


@inner_kernel
def rewind(clock: Clock) -> None:
    """Make every node idle, at time 0."""
    for job in clock.jobs:
        job.done = np.nan
    for server in clock.servers:
        server.now = server.virtual = server.backlog = server.busy_time = 0.0
        server.sharing = server.running = 0
        server.next_event, server.travelling, server.working = np.inf, _NONE, _NONE


@inner_kernel
def send(clock: Clock, turn: int, node: int) -> None:
    """Send an admitted request on its way: it lands at arrival + latency."""
    row, server = clock.rows[turn], clock.servers[node]
    landing = row.arrival + clock.latency[row.gateway, node]
    clock.jobs[turn].length = row.length
    server.travelling = _push(clock.jobs, server.travelling, turn, landing)
    server.running += 1
    server.backlog += row.length
    server.next_event = min(server.next_event, landing)


@inner_kernel
def look(clock: Clock, turn: int, running: Ints, backlog: Floats) -> None:
    """Move every node on to a turn's arrival, and fill in `running` and `backlog`."""
    time = clock.rows[turn].arrival
    for node in range(len(running)):
        server = clock.servers[node]
        while server.next_event <= time + INSTANT:
            _step(clock.jobs, server)
        worked = max(time - server.now, 0.0) * server.mips if server.sharing else 0.0
        running[node], backlog[node] = server.running, max(server.backlog - worked, 0.0)


@inner_kernel
def finish(clock: Clock, plan: Ints, back: Floats) -> None:
    """Run until all work is done, and fill in when each response is `back`; NaN where there is none."""
    for server in clock.servers:
        while server.running:
            _step(clock.jobs, server)
    for turn, node in enumerate(plan):
        back[turn] = np.nan
        if node != UNPLACED:
            # back = done + latency + response size / bandwidth
            row = clock.rows[turn]
            latency, bandwidth = clock.latency[row.gateway, node], clock.bandwidth[row.gateway, node]
            back[turn] = clock.jobs[turn].done + (travel(latency, bandwidth, row.response_size) - latency)


@inner_kernel
def _step(jobs: np.ndarray, server: np.record) -> None:
    """Handle one node's next event: a job ends, or else one lands."""
    ends = server.sharing > 0 and _next_end(jobs, server) <= server.next_event
    if server.sharing:
        elapsed = max(server.next_event - server.now, 0.0)
        # d(virtual) / dt = mips / the number of jobs that share the processor
        server.virtual += elapsed * server.mips / server.sharing
        server.backlog -= elapsed * server.mips
        server.busy_time += elapsed
    server.now = max(server.now, server.next_event)
    if ends:
        job = jobs[server.working]
        job.done = server.now
        server.working = _merge(jobs, job.left, job.right)
        server.sharing -= 1
        server.running -= 1
        if not server.sharing:
            server.virtual = 0.0
        if not server.running:
            server.backlog = 0.0
    else:
        landed = server.travelling
        server.travelling = _merge(jobs, jobs[landed].left, jobs[landed].right)
        server.working = _push(jobs, server.working, landed, server.virtual + jobs[landed].length)
        server.sharing += 1
    server.next_event = _next_end(jobs, server) if server.sharing else np.inf
    if server.travelling != _NONE:
        server.next_event = min(server.next_event, jobs[server.travelling].key)


@inner_kernel
def _next_end(jobs: np.ndarray, server: np.record) -> float:
    return server.now + max(jobs[server.working].key - server.virtual, 0.0) * server.sharing / server.mips


@inner_kernel
def _push(jobs: np.ndarray, root: int, job: int, key: float) -> int:
    jobs[job].key, jobs[job].left, jobs[job].right = key, _NONE, _NONE
    return _merge(jobs, root, job)


@inner_kernel
def _merge(jobs: np.ndarray, first: int, second: int) -> int:
    """The root of the union of two skew heaps."""
    root = tail = _NONE
    while first != _NONE and second != _NONE:
        if jobs[second].key < jobs[first].key:
            first, second = second, first
        if tail == _NONE:
            root = first
        else:
            jobs[tail].left = first
        tail, first = first, jobs[first].right
        jobs[tail].right = jobs[tail].left
    rest = second if first == _NONE else first
    if tail == _NONE:
        return rest
    jobs[tail].left = rest
    return root
