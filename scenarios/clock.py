"""Exact processor sharing, as Numba kernels that the builtin engine and the learners' rollouts share.

Each node keeps a virtual time: the MI that one job present throughout would have received. A job ends when
that reaches its value at the job's landing plus the job's length, so an event costs O(log jobs).
Jobs wait in skew heaps threaded through the `jobs` array: first by landing time, then by virtual end.
"""

import numpy as np

from scenarios.jit import kernel
from scenarios.model import Floats, Ints
from scenarios.timing import INSTANT

_NONE = -1
JOB = np.dtype([("key", "f8"), ("left", "i8"), ("right", "i8"), ("length", "f8"), ("done", "f8")])
SERVER = np.dtype(
    [(name, "f8") for name in ("mips", "now", "virtual", "backlog", "busy_time", "next_event")]
    + [(name, "i8") for name in ("travelling", "working", "sharing", "running")]
)


@kernel
def new_clock(job_count: int, mips: Floats) -> tuple[np.ndarray, np.ndarray]:
    """`(jobs, servers)` with every node idle. `jobs["done"]` is when a job's work ended, or NaN."""
    jobs: np.ndarray = np.zeros(job_count, JOB)
    servers: np.ndarray = np.zeros(len(mips), SERVER)
    for job in jobs:
        job.done = np.nan
    for node, server in enumerate(servers):
        server.mips, server.next_event, server.travelling, server.working = mips[node], np.inf, _NONE, _NONE
    return jobs, servers


@kernel
def submit(jobs: np.ndarray, servers: np.ndarray, job: int, node: int, landing: float, length: float) -> None:
    """Send a job to a node, where it lands at the given time."""
    server = servers[node]
    jobs[job].length = length
    server.travelling = _push(jobs, server.travelling, job, landing)
    server.running += 1
    server.backlog += length
    server.next_event = min(server.next_event, landing)


@kernel
def look(jobs: np.ndarray, servers: np.ndarray, time: float, running: Ints, backlog: Floats) -> None:
    """Move every node on to `time`, and fill in `running` and `backlog`."""
    for node, server in enumerate(servers):
        while server.next_event <= time + INSTANT:
            _step(jobs, server)
        worked = max(time - server.now, 0.0) * server.mips if server.sharing else 0.0
        running[node], backlog[node] = server.running, max(server.backlog - worked, 0.0)


@kernel
def drain(jobs: np.ndarray, servers: np.ndarray) -> None:
    """Run until all work is done."""
    for server in servers:
        while server.running:
            _step(jobs, server)


@kernel
def _step(jobs: np.ndarray, server: np.record) -> None:
    """Handle one node's next event: a job ends, or else one lands."""
    ends = server.sharing > 0 and _next_end(jobs, server) <= server.next_event
    if server.sharing:
        elapsed = max(server.next_event - server.now, 0.0)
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


@kernel
def _next_end(jobs: np.ndarray, server: np.record) -> float:
    return server.now + max(jobs[server.working].key - server.virtual, 0.0) * server.sharing / server.mips


@kernel
def _push(jobs: np.ndarray, root: int, job: int, key: float) -> int:
    jobs[job].key, jobs[job].left, jobs[job].right = key, _NONE, _NONE
    return _merge(jobs, root, job)


@kernel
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
