"""Each station's time as cells that can be priced. Any grid gives a true bound, and a finer one a better."""

import numpy as np

from milp.options import Options
from scenarios.model import Floats
from scenarios.simulation.clock import Clock, route, stop
from scenarios.simulation.jit import outer_kernel

GRID = np.dtype([("first", "i8"), ("count", "i8"), ("step", "f8"), ("service", "f8")])
"""A station's time from the first arrival is `count` cells of `step` seconds, priced from index `first`."""

_IN_A_SERVICE, _IN_A_RESPONSE, _FOR_A_REQUEST = 3, 16, 40  # cells, at most
_MOST = 2_000_000
_HARDLY_USED = 0.01


def grid_of(clock: Clock, options: Options) -> np.ndarray:
    grid, (work, visits) = np.zeros(len(clock.stations), GRID), np.zeros((2, len(clock.stations)))
    _survey(clock, options, work, visits)
    requests, busy = np.count_nonzero(options.counts), work / clock.stations["cores"]
    response, arrivals = options.smallest("time").sum() / requests, np.ptp(clock.rows["arrival"])
    # In overload, and in a batch, the work goes on long after the last arrival.
    sent_evenly = busy.sum() / max(np.count_nonzero(busy), 1) * requests / len(options.table)
    span = max(arrivals, sent_evenly) + 4 * response
    grid["service"] = work / np.maximum(visits, 1)
    step = np.maximum(grid["service"] / _IN_A_SERVICE, max(response / _IN_A_RESPONSE, 1e-300))
    count = np.where(busy > _HARDLY_USED * span, np.ceil(span / step), 0)
    grid["count"] = np.ceil(count / max(count.sum() / min(_FOR_A_REQUEST * requests + 1000, _MOST), 1))
    grid["first"] = np.cumsum(grid["count"]) - grid["count"]
    grid["step"] = span / np.maximum(grid["count"], 1)
    return grid


def halved(grid: np.ndarray) -> np.ndarray:
    finer = grid.copy()
    finer["first"], finer["count"], finer["step"] = 2 * grid["first"], 2 * grid["count"], grid["step"] / 2
    return finer


@outer_kernel
def _survey(clock: Clock, options: Options, work: Floats, visits: Floats) -> None:
    """Per station, the seconds of service and the visits that it would have if every option were taken."""
    for turn in range(len(clock.rows)):
        for option in options.table[options.first[turn] : options.first[turn + 1]]:
            route(clock, turn, option.node)
            for stage in range(2 * clock.jobs[turn].hops + 1):
                station, size = stop(clock, turn, stage)
                work[station] += size / clock.stations[station].speed
                visits[station] += size > 0
