"""Where requests wait and are served. A station is a node's processor, or one direction of a link.

A `fifo` station starts jobs in order of landing, and each keeps a core to its end. A `shared` one keeps a
virtual time: the work that one job present throughout would have received. A job ends when that reaches its
value at the job's landing plus the job's work, so an event costs O(log jobs).
"""

import numpy as np

from scenarios.model import Ints, Topology
from scenarios.simulation.jit import subroutine

NONE = -1
TRAVELLING, WAITING, SERVED, GONE = range(4)
"""The states of a job. It is `GONE` once its response is back or it has been dropped."""

JOB = np.dtype(
    [(name, "i8") for name in ("node", "first", "hops", "stage", "state", "left", "right", "dropped")]
    + [(name, "f8") for name in ("key", "work", "began", "done", "back", "energy", "device_energy")]
)
"""`stage` counts the stations passed: `hops` channels out, the node, and as many back. `key` orders a shared
station's skew heap, and `left` also threads a queue. `done` is when the node finished, and `back` the end."""

STATION = np.dtype(
    [(name, "f8") for name in ("speed", "cores", "latency", "power")]
    + [(name, "f8") for name in ("now", "virtual", "alarm", "backlog", "coming", "lengths", "coming_lengths")]
    + [("busy_time", "f8"), *((name, "i8") for name in ("fifo", "serving", "running", "head", "tail"))]
)
"""`running` and `backlog` count the requests on their way too; `coming` is those requests' part of `backlog`.
`lengths` is the whole work of the same requests, without slowdown. `power` is one core's, above idle."""


def stations_of(topology: Topology) -> np.ndarray:
    """The nodes, and then each link's two channels."""
    links, count = topology.links, len(topology)
    stations = np.zeros(topology.station_count, STATION)
    nodes, channels = stations[:count], stations[count:]
    nodes["speed"], nodes["cores"], nodes["fifo"] = topology.mips, topology.cores, topology.queue
    nodes["power"] = (topology.busy_power - topology.idle_power) / topology.cores
    if links:
        channels["cores"] = channels["fifo"] = 1
        channels["speed"] = np.repeat(links.bandwidth, 2)
        channels["latency"], channels["power"] = np.repeat([links.latency, links.power], 2, axis=1)
    return stations


@subroutine
def stop_along(
    way: tuple[int, int, int], works: tuple[float, float, float], channels: Ints, nodes: int, stage: int
) -> tuple[int, float]:
    """The station at one stage of a journey, and the work there.

    The `way` is a node, and its route's `first` and `hops`. The `works` are MI there, and Gb out and back.
    """
    node, first, hops = way
    if stage == hops:
        return node, works[0]
    if stage < hops:
        return nodes + channels[first + stage], works[1]
    return nodes + (channels[first + 2 * hops - stage] ^ 1), works[2]


@subroutine
def settle(station: np.record, time: float) -> None:
    """Account for the work done up to `time`, before anything changes."""
    if station.serving:
        elapsed, in_use = max(time - station.now, 0.0), min(station.serving, station.cores)
        # Each of n jobs runs at speed x min(1, cores / n).
        station.virtual += elapsed * station.speed / max(station.serving / station.cores, 1.0)
        station.backlog -= elapsed * station.speed * in_use
        station.busy_time += elapsed * in_use / station.cores
    station.now = max(station.now, time)


@subroutine
def next_end(jobs: np.ndarray, station: np.record) -> float:
    """When a shared station's first job ends, if no other lands. It forgets the jobs that were dropped."""
    while station.head != NONE and jobs[station.head].state == GONE:
        pop(jobs, station)
    if station.head == NONE:
        return np.inf
    left = max(jobs[station.head].key - station.virtual, 0.0)
    return station.now + left * max(station.serving / station.cores, 1.0) / station.speed


@subroutine
def enqueue(jobs: np.ndarray, station: np.record, job: int) -> None:
    jobs[job].left = jobs[job].right = NONE
    if not station.fifo:
        jobs[job].key = station.virtual + jobs[job].work
        station.head = _merge(jobs, station.head, job)
    elif station.head == NONE:
        station.head = station.tail = job
    else:
        jobs[station.tail].left, station.tail = job, job


@subroutine
def pop(jobs: np.ndarray, station: np.record) -> int:
    job = station.head
    station.head = jobs[job].left if station.fifo else _merge(jobs, jobs[job].left, jobs[job].right)
    return job


@subroutine
def _merge(jobs: np.ndarray, first: int, second: int) -> int:
    """The root of the union of two skew heaps. Jobs with equal keys end in order of turn."""
    root = tail = NONE
    while first != NONE and second != NONE:
        if jobs[second].key < jobs[first].key or (jobs[second].key == jobs[first].key and second < first):
            first, second = second, first
        if tail == NONE:
            root = first
        else:
            jobs[tail].left = first
        tail, first = first, jobs[first].right
        jobs[tail].right = jobs[tail].left
    rest = second if first == NONE else first
    if tail == NONE:
        return rest
    jobs[tail].left = rest
    return root
