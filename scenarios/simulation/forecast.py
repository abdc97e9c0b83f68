"""What a request may expect of each node if nothing else arrives, from the load that its gateway sees."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from scenarios.model import Floats, Ints, Topology, frozen
from scenarios.simulation.jit import entry_point, inner_kernel, subroutine
from scenarios.simulation.stations import stations_of, stop_along
from scenarios.simulation.timing import Load

TIME, ENERGY, DEVICE_ENERGY = range(3)

Errand = tuple[int, int, float, float, float]
"""A request on its way to one node: its gateway, the node, its MI there, and its Gb out and back."""


class Chart(NamedTuple):
    """The fixed facts that a forecast needs. They are as in `Clock`, and hold nothing that is hidden."""

    stations: np.ndarray
    paths: Floats
    channels: Ints
    slowdown: Floats
    own: Ints

    @classmethod
    def of(cls, topology: Topology) -> "Chart":
        return cls(stations_of(topology), *topology.ways, topology.as_seen().slowdown, topology.own)


def forecaster(topology: Topology) -> Callable[..., None]:
    """`forecast` on this topology's chart."""
    chart, load = Chart.of(topology), tuple(frozen(np.empty(0, kind)) for kind in (np.int64, float, float))
    return partial(entry_point(forecast, chart, 0, 0, 0.0, 0.0, 0.0, 0.0, load, np.empty((3, 0))), chart)


@inner_kernel
def forecast(
    chart: Chart,
    gateway: int,
    kind: int,
    length: float,
    input_size: float,
    response_size: float,
    longest: float,
    load: Load,
    out: Floats,
) -> None:
    """Fill in `out`, which is (TIME, ENERGY, DEVICE_ENERGY) x nodes.

    The time is to the request's end. The energies stop after `longest` seconds, when it would be dropped.
    """
    for node in range(out.shape[1]):
        errand = gateway, node, length * chart.slowdown[kind, node], input_size, response_size
        expected = forecast_of(chart, errand, longest, load)
        out[TIME, node], out[ENERGY, node], out[DEVICE_ENERGY, node] = expected


@subroutine
def forecast_of(chart: Chart, errand: Errand, longest: float, load: Load) -> tuple[float, float, float]:
    gateway, node, _, input_size, response_size = errand
    hops, path = hops_of(chart, errand), chart.paths[gateway, node]
    linked = len(chart.stations) > chart.slowdown.shape[1]
    time = 0.0 if linked else path[0] + input_size / path[1]
    energy = device_energy = gap = waited = 0.0
    for stage in range(2 * hops + 1):
        index, work = stop_of(chart, errand, hops, stage)
        station, running = chart.stations[index], load[0][index]
        alone = stay = served = work / station.speed
        if running >= station.cores:
            ahead = _ahead(station, running, load[1][index], load[2][index], time, gap, waited)
            stay = _stay(station, running, ahead, work)
        if time + stay > longest:  # a queue serves it last, and a shared node all along
            left = max(longest - time, 0.0)
            served = max(left - (stay - alone), 0.0) if station.fifo or not left else alone * left / stay
        # energy = one core's power above idle x the work done / speed
        energy += station.power * served
        if (node == chart.own[gateway]) if stage == hops else stage in (0, 2 * hops):
            device_energy += station.power * served
        time, gap, waited = time + stay + station.latency, max(gap, alone), waited + stay - alone
    return time if linked else time + path[0] + response_size / path[1], energy, device_energy


@subroutine
def hops_of(chart: Chart, errand: Errand) -> int:
    return int(chart.paths[errand[0], errand[1], 1]) if len(chart.stations) > chart.slowdown.shape[1] else 0


@subroutine
def stop_of(chart: Chart, errand: Errand, hops: int, stage: int) -> tuple[int, float]:
    """The station at one stage of the way, and the work there in MI or Gb."""
    way = errand[1], int(chart.paths[errand[0], errand[1], 0]) if hops else 0, hops
    return stop_along(way, errand[2:], chart.channels, chart.slowdown.shape[1], stage)


@subroutine
def _ahead(
    station: np.record, running: int, backlog: float, coming: float, time: float, gap: float, waited: float
) -> float:
    """The work that a request finds at a busy station that it reaches in `time` seconds.

    Those on their way are taken to be in front of it on its own route. The last of them then lands a `gap`
    before it, which is its longest service so far, and the others evenly over the time that it has `waited`.
    """
    drains, count = station.speed * station.cores, max(running * coming / backlog, 1.0) if backlog else 1.0
    return max(
        backlog - time * drains,  # if the station never idles
        coming - (gap + waited * (1 - 1 / count)) * drains,  # if it idles until the first of them lands
        coming / count - gap * station.speed,  # if it idles until the last
        0.0,
    )


@subroutine
def _stay(station: np.record, running: int, ahead: float, work: float) -> float:
    """Seconds at a station with no free core, waiting and being served."""
    alone, speed = work / station.speed, station.speed * station.cores
    if station.fifo:  # it starts when all but cores - 1 of those ahead have ended
        return alone + ahead / speed * (running - station.cores + 1) / running
    # Each of the others gets as much done as the request does, or ends first.
    return max(alone, (work + min(ahead, running * work)) / speed)
