"""What a gateway can add to a stale view: the requests that it has itself sent since the view was taken.

It knows nothing of other gateways' decisions, although one policy object makes them all.
"""

from typing import NamedTuple

import numpy as np

from scenarios.model import UNPLACED, Floats, Ints, Topology
from scenarios.simulation.forecast import Chart, hops_of, stop_of
from scenarios.simulation.jit import subroutine
from scenarios.simulation.timing import INSTANT, Load

Ask = tuple[int, int, int, float, float, float, float, float]
"""A request: its turn, gateway and kind, its length, its Gb out and back, its arrival and its deadline."""

SENT = np.dtype(
    [(name, "i8") for name in ("turn", "previous", "node", "kind")]
    + [(name, "f8") for name in ("arrival", "length", "input_size")]
)
_KEPT, _MOST = 4096, 64  # turns in the log, and those of one gateway that it looks back over
_WORK, _COUNT, _LEFT = range(3)


class Recall(NamedTuple):
    delay: float
    rates: Floats  # per station, its capacity over the number of gateways that reach it
    sent: np.ndarray  # a ring of SENT records, by turn; `previous` is the same gateway's turn before
    latest: Ints  # per gateway, its last turn
    added: Floats  # scratch: stations x (_WORK, _COUNT, _LEFT)

    @classmethod
    def of(cls, topology: Topology, chart: Chart) -> "Recall":
        delay, stations = topology.conditions.delay, chart.stations
        rates = stations["speed"] * stations["cores"] / _users(topology) if delay else np.zeros(0)
        sent, latest = np.zeros(_KEPT if delay else 1, SENT), np.full(len(topology.gateways), -1)
        sent["turn"] = -1
        return cls(float(delay), rates, sent, latest, np.zeros((len(rates), 3)))


def _users(topology: Topology) -> Ints:
    """Per station, how many gateways send requests through it; at least 1."""
    uses = np.zeros((len(topology.gateways), topology.station_count), bool)
    uses[:, : len(topology)] = topology.route
    if routes := topology.routes:
        gateway = np.repeat(np.arange(len(uses)), routes.hops.sum(axis=1))
        uses[gateway, len(topology) + routes.channels] = True
    return np.maximum(uses.sum(axis=0), 1)


@subroutine
def wipe(recall: Recall) -> None:
    recall.latest.fill(-1)
    for entry in recall.sent:
        entry.turn = -1


@subroutine
def note(recall: Recall, turn: int, node: int) -> None:
    """Where the request that was last brought `up_to_date` went. A trial may decide a turn again."""
    recall.sent[turn % len(recall.sent)].node = node


@subroutine
def up_to_date(recall: Recall, chart: Chart, ask: Ask, load: Load) -> None:
    """Change the load that a gateway sees to what it can infer. Others' work is taken to be unchanged."""
    turn, gateway, kind, length, input_size, _, arrival, _ = ask
    entry = recall.sent[turn % len(recall.sent)]
    if entry.turn != turn:
        entry.turn, entry.previous, recall.latest[gateway] = turn, recall.latest[gateway], turn
        entry.kind, entry.arrival, entry.length, entry.input_size = kind, arrival, length, input_size
    _add_sent(recall, chart, gateway, entry.previous, arrival)
    running, backlog, coming = load
    for index, added in enumerate(recall.added):
        if index != chart.own[gateway] and (running[index] or added[_COUNT]):
            # Lindley: backlog = the most, over each start, of the work since then - rate x the time since
            work, count = backlog[index] + added[_WORK], running[index] + added[_COUNT]
            backlog[index] = max(work - recall.rates[index] * recall.delay, added[_LEFT])
            running[index] = np.ceil(count * backlog[index] / work) if work else 0
            coming[index] = min(coming[index], backlog[index])
        added[_WORK] = added[_COUNT] = added[_LEFT] = 0.0


@subroutine
def _add_sent(recall: Recall, chart: Chart, gateway: int, turn: int, now: float) -> None:
    """From this turn back to the time of the view."""
    for _ in range(_MOST):
        entry = recall.sent[turn % len(recall.sent)]
        if turn < 0 or entry.turn != turn or now - entry.arrival + INSTANT >= recall.delay:
            return
        turn = entry.previous
        if entry.node == UNPLACED:
            continue
        work = entry.length * chart.slowdown[entry.kind, entry.node]
        errand = gateway, entry.node, work, entry.input_size, 0.0
        hops = hops_of(chart, errand)
        for stage in range(hops + 1):
            index, work = stop_of(chart, errand, hops, stage)
            added = recall.added[index]
            added[_WORK] += work
            added[_COUNT] += 1
            added[_LEFT] = max(added[_LEFT], added[_WORK] - recall.rates[index] * (now - entry.arrival))
