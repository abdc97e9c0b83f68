"""What a request would meet on each node that fits: the terms by which `tuned` and the learners judge it.

They come from the load that its gateway sees, so they hold nothing that a user's policy could not work out.
"""

from typing import NamedTuple

import numpy as np

from policies.learning.recall import Ask, Recall, up_to_date
from scenarios.model import Bools, Floats, Ints, Requests, Topology
from scenarios.model.objective import Weights
from scenarios.simulation.forecast import Chart, Errand, forecast_of, hops_of, stop_of
from scenarios.simulation.jit import subroutine

SPENT, ALONE, WAIT = range(3)
"""The weighted cost and energies; the response time with no queue; and the forecast waiting."""
OWN, SERVICE, CROWD, OVERLAP, BACKLOG, ACCESS, LINK, LINK_CROWD, NEAR_BACKLOG, NEAR_CROWD, TERMS = range(
    3, 14
)
"""In seconds: service on the gateway's own machine; on another node, for each core; that, times the requests
there for each core; the work that it would share a core with; the node's backlog; sending on the gateway's
link; on other links; on all of them, times the messages there; the backlog on the gateway's own machine or
link, which it knows best; and that, times the service there over a typical response."""


class Outlook(NamedTuple):
    chart: Chart
    weights: Weights
    drops: bool
    typical: float  # seconds that a request takes alone
    unit: float  # what a delay that long adds to the objective
    stretch: Floats  # per node, what a backlog is believed to be worth where slowdown is hidden; else empty
    recall: Recall
    fits: Bools  # these are filled in for each request, and then `survey` is called
    cost: Floats
    running: Ints
    backlog: Floats
    coming: Floats
    nodes: Ints  # those that fit
    terms: Floats  # a row for each of them

    @classmethod
    def of(cls, topology: Topology, expected: Requests, belief: Floats | None = None) -> "Outlook":
        """`belief` takes the place of a hidden `slowdown`."""
        chart, weights, count = Chart.of(topology), topology.conditions.objective.vector, len(topology)
        chart = chart._replace(slowdown=np.array(chart.slowdown if belief is None else belief))
        stretch = np.zeros(0) if belief is None else 1 / (1 / belief[expected.kind[:1000]]).mean(axis=0)
        some = expected.take(np.arange(0, len(expected), len(expected) * count // 1_000_000 + 1))
        alone = some.length[:, None] / topology.mips + 2 * topology.latency[some.gateway]
        alone += some.size[:, None] / topology.throughput[some.gateway]
        alone = alone.min(axis=1, where=topology.eligible[some.gateway, some.tier], initial=np.inf)
        typical = float(alone[np.isfinite(alone)].sum() / len(alone)) or 1.0
        # A delay of a whole deadline makes a request late.
        worth = (
            weights.response_time
            + weights.makespan
            + weights.late * (1 / np.maximum(some.deadline, typical)).mean()
        )
        # With no term for time, the unit is a small part of what a request spends.
        worth = (
            worth or 0.01 * (weights.energy + weights.device_energy) * chart.stations["power"].mean() or 1e-9
        )
        return cls(
            chart,
            weights,
            topology.conditions.drops,
            typical,
            float(worth * typical),
            stretch,
            Recall.of(topology, chart),
            fits=np.zeros(count, bool),
            cost=np.zeros(count),
            running=np.zeros(topology.station_count, np.int64),
            backlog=np.zeros(topology.station_count),
            coming=np.zeros(topology.station_count),
            nodes=np.zeros(count, np.int64),
            terms=np.zeros((count, TERMS)),
        )


@subroutine
def survey(outlook: Outlook, ask: Ask) -> int:
    """List the nodes that fit, with their terms. Returns how many they are."""
    _, gateway, kind, length, input_size, response_size, _, deadline = ask
    chart, weights, load, count = (
        outlook.chart,
        outlook.weights,
        (outlook.running, outlook.backlog, outlook.coming),
        0,
    )
    for node, factor in enumerate(outlook.stretch):
        outlook.backlog[node] *= factor
        outlook.coming[node] *= factor
    if outlook.recall.delay:
        up_to_date(outlook.recall, chart, ask, load)
    for node in range(len(outlook.fits)):
        if outlook.fits[node]:
            errand, terms = (
                (gateway, node, length * chart.slowdown[kind, node], input_size, response_size),
                outlook.terms[count],
            )
            time, energy, device_energy = forecast_of(
                chart, errand, deadline if outlook.drops else np.inf, load
            )
            _stops(outlook, errand, terms)
            terms[SPENT] = (
                weights.cost * outlook.cost[node]
                + weights.energy * energy
                + weights.device_energy * device_energy
            )
            terms[WAIT] = max(time - terms[ALONE], 0.0)
            outlook.nodes[count] = node
            count += 1
    return count


@subroutine
def _stops(outlook: Outlook, errand: Errand, terms: Floats) -> None:
    chart, (gateway, node, _, input_size, response_size) = outlook.chart, errand
    hops, path = hops_of(chart, errand), chart.paths[gateway, node]
    for term in range(TERMS):
        terms[term] = 0.0
    if len(chart.stations) == len(outlook.fits):
        terms[ALONE] = 2 * path[0] + (input_size + response_size) / path[1]
    for stage in range(2 * hops + 1):
        index, work = stop_of(chart, errand, hops, stage)
        station, running, backlog = chart.stations[index], outlook.running[index], outlook.backlog[index]
        service, speed = work / station.speed, station.speed * station.cores
        terms[ALONE] += service + station.latency
        if (index == chart.own[gateway]) if stage == hops else stage == 0:
            terms[NEAR_BACKLOG] = backlog / speed
            terms[NEAR_CROWD] = work / speed * backlog / speed / outlook.typical
        if stage != hops:
            terms[ACCESS if stage in (0, 2 * hops) else LINK] += service
            terms[LINK_CROWD] += service * running
        else:
            terms[OWN if node == chart.own[gateway] else SERVICE] = work / speed
            terms[CROWD], terms[BACKLOG] = work / speed * running / station.cores, backlog / speed
            terms[OVERLAP] = min(running * work, backlog) / speed * (running >= station.cores)
