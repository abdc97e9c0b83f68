"""The sections that follow the runs of a scenario's first seed: over time, and over the topology."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from bridge.report.figures.curves import over_time
from bridge.report.figures.maps import Map
from bridge.report.figures.timeline import Spans, timeline
from bridge.report.figures.topology import MOST_WAYS, Sent, placement
from bridge.report.findings import Details
from bridge.report.means import differs
from bridge.report.pages.page import Section
from bridge.report.quantities import Quantity
from scenarios.model import UNPLACED, Floats, Ints, Scenario, Topology
from scenarios.model.tables import QUEUES
from scenarios.results.load import STEPS, load_over_time

_SMALL_BATCH, _FEW_NODES, _FEW_TIERS = 100, 32, 4
_FULL = 0.9


def sections(scenario: Scenario, runs: Mapping[str, Details], exact: bool) -> Iterator[Section]:
    """An `exact` engine keeps the model's clock."""
    plans = {name: each.plan(scenario.topology) for name, each in runs.items()}
    if not (used := np.setdiff1d(list(plans.values()), [UNPLACED])).size:
        return
    if scenario.objective.timed and len(scenario.requests) <= _SMALL_BATCH and len(used) <= _FEW_NODES:
        yield _timeline(scenario, runs, plans, exact)
    yield from _load(scenario, runs, plans)
    if len(scenario.topology) > 1:
        yield _topology(scenario, plans)


def _load(scenario: Scenario, runs: Mapping[str, Details], plans: Mapping[str, Ints]) -> Iterator[Section]:
    """Up to the last arrival, so that one overloaded policy does not squeeze the others. A batch runs out."""
    arrival, timed = scenario.requests.arrival - scenario.start, scenario.objective.timed
    taken = {name: each.placements["response_time"] for name, each in runs.items()}
    ends = [(arrival + np.nan_to_num(each)).max() for each in taken.values() if np.isfinite(each).any()]
    batch = timed and arrival.max() < min(ends, default=0) / 2
    if not (span := max(ends) if batch else arrival.max()):
        return
    # Steps with few requests in them would show only noise.
    steps = int(np.clip(len(arrival) // 200, 15, STEPS)) if timed and not batch else STEPS
    tables = [
        load_over_time(scenario, plans[name], taken[name], scenario.start + span, steps) for name in runs
    ]
    figures = {
        name: np.stack([table[name].reshape(steps, -1) for table in tables])  # policies x steps x nodes
        for name in tables[0].keys() - {"node"}
    }
    series = _queues(scenario.topology, figures, batch) if timed else _room(figures)
    series = {
        quantity: lines
        for quantity, lines in series.items()
        if (differs(lines, quantity) if len(runs) > 1 else lines.any())
    }
    if not series:
        return
    times = figures["time"][0, :, 0]
    data = {"policy": np.repeat(np.array(list(runs), object), steps), "time": np.tile(times, len(runs))}
    data |= {quantity.heading: lines.ravel() for quantity, lines in series.items()}
    words = [f"Seed {scenario.seed}, as means over {steps} steps; load.csv has the numbers."]
    words.append(
        "A node's queue is the requests sent to it and not yet answered, on a link or in the processor. "
        + "Load is the work sent, over what the cores can do." * (not batch)
        if timed
        else "A node is as full as the resource of which it has the least share left."
    )
    heading = "Load and queues over time" if timed else "Room held over time"
    yield Section("load", heading, words, partial(over_time, times, list(runs), series), data={"load": data})


def _queues(topology: Topology, figures: Mapping[str, Floats], batch: bool) -> dict[Quantity, Floats]:
    queue, load, speed = figures["queue"], 100 * figures["load"], topology.mips * topology.cores
    series = {Quantity("requests in all queues"): queue.sum(axis=2)}
    if len(topology) > 1:
        series[Quantity("longest queue", "requests")] = queue.max(axis=2)
    if batch:
        return series
    if not 1 < len(tiers := np.unique(topology.tier)) <= _FEW_TIERS:
        return series | {Quantity("load on the busiest node", "%"): load.max(axis=2)}
    for tier in tiers[::-1]:
        weights = speed * (topology.tier == tier)
        series[Quantity(f"load on {topology.tiers[tier]} nodes", "%")] = load @ weights / weights.sum()
    return series


def _room(figures: Mapping[str, Floats]) -> dict[Quantity, Floats]:
    held = np.max([each for name, each in figures.items() if name.endswith("_held")], axis=0)
    return {
        Quantity("room held on the fullest node", "%"): 100 * held.max(axis=2),
        Quantity(f"nodes over {_FULL:.0%} full"): (held > _FULL).sum(axis=2).astype(float),
    }


def _timeline(
    scenario: Scenario, runs: Mapping[str, Details], plans: Mapping[str, Ints], exact: bool
) -> Section:
    """The time on the processor follows from the response time, unless there are links or drops."""
    topology, spans = scenario.topology, {}
    on_processor = exact and not topology.links and not topology.drops_any(scenario.requests)
    for name, run in runs.items():
        rows = ~np.isnan(taken := run.placements["response_time"])
        requests, node = scenario.requests.take(rows), plans[name][rows]
        begin = requests.arrival - scenario.start
        end = begin + taken[rows]
        if on_processor:
            latency, bandwidth = (
                each[requests.gateway, node] for each in (topology.latency, topology.bandwidth)
            )
            end = end - latency - requests.response_size / bandwidth
            # A fifo core is kept for work / mips. A shared one is had from landing.
            alone = requests.length * topology.slowdown[requests.kind, node] / topology.mips[node]
            landing = begin + latency + requests.input_size / bandwidth
            begin = np.where(topology.queue[node] == QUEUES.index("fifo"), end - alone, landing)
        spans[name] = Spans(node, begin, end, run.placements.get("late", np.zeros(len(rows), bool))[rows])
    bar = "time on the processor" if on_processor else "time from its arrival until it is answered or dropped"
    words = [f"Seed {scenario.seed}. A bar is an admitted request's {bar}."]
    return Section("timeline", "Timeline", words, partial(timeline, topology.names, spans))


def _topology(scenario: Scenario, plans: Mapping[str, Ints]) -> Section:
    chart = Map.of_scenario(scenario)
    sent = {name: _sent(scenario, chart, plan) for name, plan in plans.items()}
    way = "link" if scenario.topology.links else "path"
    words = [
        f"Seed {scenario.seed}. A node's area shows the requests that it admitted, and a line's width those "
        f"that took that {way}."
    ]
    if any(len(each.ways) > MOST_WAYS for each in sent.values()):
        words.append(f"Only the {MOST_WAYS} busiest {way}s are drawn.")
    if np.isfinite(chart.north):
        words.append("What stands above the dotted line has no coordinates.")
    positions: dict[str, Sequence] = {"name": list(scenario.positions)}
    positions |= dict(
        zip(("latitude", "longitude"), zip(*scenario.positions.values(), strict=True), strict=False)
    )
    data = {"positions": positions} if scenario.positions else {}
    return Section("topology", "Where the requests went", words, partial(placement, chart, sent), data=data)


def _sent(scenario: Scenario, chart: Map, plan: Ints) -> Sent:
    topology, admitted = scenario.topology, plan != UNPLACED
    held = {"requests": np.bincount(plan[admitted], minlength=len(chart.names)).astype(float)}
    pairs, counts = np.unique(
        scenario.requests.gateway[admitted] * len(topology) + plan[admitted], return_counts=True
    )
    gateway, node = np.divmod(pairs, len(topology))
    if not (routes := topology.routes):
        index = {name: place for place, name in enumerate(chart.names)}
        origin = np.array([index[name] for name in topology.gateways])[gateway]
        return Sent(held, np.stack([origin, node], axis=1)[origin != node], counts[origin != node] * 1.0)
    carried = np.zeros(len(chart.links))
    for first, hops, count in zip(
        routes.first[gateway, node], routes.hops[gateway, node], counts, strict=True
    ):
        carried[routes.channels[first : first + hops] // 2] += count
    return Sent(held, chart.links[carried > 0], carried[carried > 0])
