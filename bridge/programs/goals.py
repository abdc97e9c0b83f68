"""What the solver minimises on a tree. Each goal is a model of a figure that a run reports."""

import itertools
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from bridge.programs.description import Application, Edge
from bridge.programs.tree import Tree
from milp.modules.problem import Flood, Goal
from scenarios.model import Floats


def cost(tree: Tree) -> Goal:
    """Eq. 1 for each unit of time: a request's MIPS x its device's `ratePerMips`."""
    rates = np.array([device.rate_per_mips for device in tree.devices])
    return Goal([request.cpu * rates[tree.path(request.row)] for request in tree.requests])


def network_usage(tree: Tree) -> Goal:
    """For each unit of time: size x latency, for each tuple on each link that it crosses."""
    goal, latency = _nothing(tree), tree.modules.latency
    for index, application in enumerate(tree.applications):
        for number, edge in enumerate(application.edges):
            sent = {}
            for origin in application.origins:
                source, end = (
                    tree.rows.get((index, origin, name)) for name in (edge.source, edge.destination)
                )
                rate = application.rates(origin)[number]
                if (
                    edge.up
                    and end is not None
                    and (source is not None or edge.source in application.sensed[origin])
                ):
                    _travel(goal, source, end, rate * edge.size * _climb(latency[tree.path(end)[:-1]]))
                elif not edge.up and source is not None:
                    sent[source] = rate - edge.rate
            if not edge.up and (index, edge.source) in tree.numbers:
                ends = frozenset(
                    each.device for each in application.actuators if each.kind == edge.destination
                )
                periodic = tree.numbers[index, edge.source], edge.rate
                goal.floods.append(
                    Flood(edge.size, tree.numbers.get((index, edge.destination)), ends, sent, periodic)
                )
    return goal


def loop_delay(tree: Tree) -> Goal:
    """The mean over loops of the time that a tuple takes round each, if it never waits."""
    goal, loops = _nothing(tree), []
    for index, application in enumerate(tree.applications):
        for loop in application.loops:
            if (hops := list(_hops(application, loop))) and len(hops) == len(loop) - 1:
                rates = {
                    origin: application.rates(origin)[hops[0]]
                    for origin in application.origins
                    if (index, origin, loop[0]) in tree.rows or loop[0] in application.sensed[origin]
                }
                loops += [(index, hops, rates)] * any(rates.values())
    for index, hops, rates in loops:
        for (origin, rate), (place, hop) in itertools.product(rates.items(), enumerate(hops, 1)):
            share = rate / sum(rates.values()) / len(loops)
            _add_hop(
                goal, tree, (index, origin), tree.applications[index].edges[hop], share, place == len(hops)
            )
    return goal


GOALS: dict[str, Callable[[Tree], Goal]] = {
    "loop_delay": loop_delay,
    "network_usage": network_usage,
    "cost": cost,
}
"""Ties in one are broken by the others, in this order."""


def _add_hop(goal: Goal, tree: Tree, owner: tuple[int, int], edge: Edge, share: float, last: bool) -> None:
    """A link takes latency + size / bandwidth, and a module length / MIPS. A loop ends on landing."""
    application, origin = tree.applications[owner[0]], owner[1]
    source, end = (tree.rows.get((*owner, name)) for name in (edge.source, edge.destination))
    path = application.paths[origin]
    sensors = [
        each.latency for each in application.sensors if (each.kind, each.device) == (edge.source, origin)
    ]
    if source is None and not sensors:
        return
    goal.constant += share * (application.step if source is not None else float(np.mean(sensors)))
    if end is not None:
        low, high = (source, end) if edge.up else (end, source)
        _travel(goal, low, high, share * _crossing(application, path, edge))
        if not last:
            goal.weights[end] += share * edge.length / tree.modules.mips[path]
    elif source is not None and not edge.up:
        actuators = [each for each in application.actuators if each.kind == edge.destination]
        below: dict[int, list[float]] = {device: [] for device in path}
        for each in [each for each in actuators if each.device == origin] or actuators:
            way = application.paths[each.device]
            for device, time in zip(way, _crossing(application, way, edge), strict=True):
                below.get(device, []).append(time + each.latency)
        goal.weights[source] += share * np.array([min(times, default=0) for times in below.values()])


def _hops(application: Application, loop: Sequence[str]) -> Iterator[int]:
    """A loop's edges. Of several between two modules, the one that the edge before causes."""
    caused, before = {(taken, emitted) for taken, emitted, _ in application.causes}, -1
    for pair in itertools.pairwise(loop):
        if joining := [
            n for n, edge in enumerate(application.edges) if (edge.source, edge.destination) == pair
        ]:
            yield (before := next((number for number in joining if (before, number) in caused), joining[0]))


def _crossing(application: Application, path: Sequence[int], edge: Edge) -> Floats:
    """Per level, the time that a tuple of this edge takes between there and level 0."""
    links = itertools.pairwise(application.devices[device] for device in path)
    return _climb(
        [
            low.uplink_latency + edge.size / (low.uplink_bandwidth if edge.up else high.downlink_bandwidth)
            for low, high in links
        ]
    )


def _travel(goal: Goal, low: int | None, high: int | None, by_level: Floats) -> None:
    """On one path, the way between two requests = the higher one's way from level 0 - the lower one's."""
    for row, sign in ((high, 1), (low, -1)):
        if row is not None:
            goal.weights[row] += sign * by_level


def _climb(links: Sequence[float] | Floats) -> Floats:
    return np.append(0.0, np.cumsum(links))


def _nothing(tree: Tree) -> Goal:
    return Goal([np.zeros(len(path)) for path in tree.modules.path])
