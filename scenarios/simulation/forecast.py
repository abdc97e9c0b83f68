"""What a request may expect of each node if nothing else arrives, from the load that its gateway sees."""

from typing import NamedTuple

import numpy as np

from scenarios.model import Floats, Ints, Topology
from scenarios.simulation.jit import inner_kernel
from scenarios.simulation.stations import stations_of

TIME, ENERGY, DEVICE_ENERGY = range(3)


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


@inner_kernel
def forecast(
    chart: Chart,
    gateway: int,
    kind: int,
    length: float,
    input_size: float,
    response_size: float,
    load: tuple[Ints, Floats, Floats],
    out: Floats,
) -> None:
    """Fill in `out`, which is (TIME, ENERGY, DEVICE_ENERGY) x nodes."""
    count = out.shape[1]
    linked = len(chart.stations) > count
    for node in range(count):
        path = chart.paths[gateway, node]
        first, hops = (int(path[0]), int(path[1])) if linked else (0, 0)
        time = 0.0 if linked else path[0] + input_size / path[1]
        energy = device_energy = sending = 0.0
        for stage in range(2 * hops + 1):
            if stage < hops:
                index, work = count + chart.channels[first + stage], input_size
            elif stage == hops:
                index, work = node, length * chart.slowdown[kind, node]
            else:
                index, work = count + (chart.channels[first + 2 * hops - stage] ^ 1), response_size
            station, running = chart.stations[index], load[0][index]
            # The work that will be ahead of the request. What is on its way lands just before the request
            # does: behind a link, by the time that the request itself takes to be sent.
            drains = station.speed * min(running, station.cores)
            ahead = max(load[1][index] - time * drains, load[2][index] - sending * drains, 0.0)
            time += _stay(station, running, ahead, work) + station.latency
            sending = work / station.speed
            # energy = one core's power above idle x work / speed
            energy += station.power * sending
            if (node == chart.own[gateway]) if stage == hops else stage in (0, 2 * hops):
                device_energy += station.power * sending
        out[TIME, node] = time if linked else time + path[0] + response_size / path[1]
        out[ENERGY, node], out[DEVICE_ENERGY, node] = energy, device_energy


@inner_kernel
def _stay(station: np.record, running: int, ahead: float, work: float) -> float:
    """Seconds at a station, waiting and being served."""
    alone, speed = work / station.speed, station.speed * station.cores
    if running < station.cores:
        return alone
    if station.fifo:  # it starts when all but cores - 1 of those ahead have ended
        return alone + ahead / speed * (running - station.cores + 1) / running
    # Each of the others gets as much done as the request does, or ends first.
    return max(alone, (work + min(ahead, running * work)) / speed)
