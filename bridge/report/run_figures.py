"""Figures of single runs: response times, load over time, and the topology."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from bridge.report import style
from scenarios.model import Floats, Scenario, Topology
from scenarios.model.tables import UNLIMITED
from scenarios.simulation.metrics import load_over_time
from scenarios.simulation.timing import Played

_MOST_NAMES = 24
_MOST_LINES = 1500


def response_times(times: Mapping[str, Floats]) -> Figure:
    figure, (panel,) = style.panels(1, 3.2)
    levels, lines = np.linspace(0, 100, 401), {}
    for index, (policy, all_times) in enumerate(times.items()):
        if len(finished := all_times[all_times > 0]):
            (lines[policy],) = panel.plot(
                np.percentile(finished, levels[1:]), levels[1:], **style.line_style(index)
            )
    if lines:
        style.log_axis(panel.xaxis)
        style.legend(figure, lines.values(), lines)
    panel.set(xlabel="response time (s)", ylabel="requests answered by then (%)", ylim=(0, 101))
    panel.grid()
    return figure


def node_load(scenario: Scenario, runs: Mapping[str, Played]) -> Figure:
    """Room held where the objective is cost; requests in progress where it is response time."""
    topology, by_room = scenario.topology, not scenario.objective.timed
    order = np.argsort(topology.tier, kind="stable")
    series = [load_over_time(scenario, played) for played in runs.values()]
    loads = [100 * held if by_room else in_progress for _, held, in_progress in series]
    # One overloaded policy must not leave all the others blank.
    top = 100 if by_room else max(float(np.median([load.max() for load in loads])), 1)
    figure, axes = style.panels(len(runs), 2.5, sharey=True)
    tiers, first, counts = np.unique(topology.tier[order], return_index=True, return_counts=True)
    for panel, policy, (times, *_), load in zip(axes, runs, series, loads, strict=True):
        extent = times[0], times[-1] if np.ptp(times) else times[0] + 1, len(order) - 0.5, -0.5
        image = panel.imshow(
            load[order], "cividis", Normalize(0, top), aspect="auto", extent=extent, interpolation="nearest"
        )
        panel.hlines(first[1:] - 0.5, *extent[:2], color="white", linewidth=1)
        panel.set(title=style.short(policy), xlabel="time (s)")
    if len(order) <= 14:
        axes[0].set_yticks(range(len(order)), [style.short(topology.names[node], 16) for node in order])
    else:
        axes[0].set_yticks(
            first + (counts - 1) / 2,
            [f"{count} {topology.tiers[tier]}" for tier, count in zip(tiers, counts, strict=True)],
        )
    label = "CPU held (%)" if by_room else "requests in progress"
    figure.colorbar(
        image, ax=axes, label=label, extend="neither" if by_room else "max", aspect=15 * -(-len(runs) // 3)
    )
    return figure


def topology_picture(topology: Topology, demand: Floats) -> Figure:
    """Tiers in rows above the gateways. Coloured lines lead to each gateway's nearest node in each tier."""
    figure, (panel,) = style.panels(1, 3.8)
    tiers = np.unique(topology.tier)[::-1]
    size = topology.cpu if topology.cpu.max() < UNLIMITED else topology.mips * topology.cores
    nodes, gateways = np.zeros((len(topology), 2)), _row(len(topology.gateways), 0)
    rows = [("gateways", gateways, topology.gateways, demand / demand.max())]
    for height, tier in enumerate(tiers, 1):
        (members,) = np.nonzero(topology.tier == tier)
        nodes[members] = _row(len(members), height)
        names = tuple(topology.names[node] for node in members)
        rows.append((topology.tiers[tier], nodes[members], names, size[members] / size.max()))
        reach = topology.eligible[:, tier]
        nearest = np.where(reach, topology.latency, np.inf).argmin(axis=1)
        links = np.stack([gateways, nodes[nearest]], axis=1)[reach.any(axis=1)]
        panel.add_collection(
            LineCollection(
                list(links[:_MOST_LINES]),
                color=style.COLOURS[(height - 1) % len(style.COLOURS)],
                linewidth=0.9,
                zorder=2,
            )
        )
    gateway, node = topology.route.nonzero()
    if len(node) <= _MOST_LINES:
        routes = np.stack([gateways[gateway], nodes[node]], axis=1)
        panel.add_collection(LineCollection(list(routes), color="#d9d9d9", linewidth=0.4, zorder=1))
    for height, (_, points, names, size) in enumerate(rows):
        area = min(300, (450 / len(points)) ** 2) * np.maximum(np.sqrt(size), 0.2)
        colour = style.COLOURS[(height - 1) % len(style.COLOURS)] if height else "#555555"
        panel.scatter(points[:, 0], points[:, 1], area, colour, marker=style.marker(height), zorder=3)
        for point, name in zip(points, names, strict=True) if len(names) <= _MOST_NAMES else ():
            slant: dict[str, Any] = {"rotation": 30} if len(names) > 10 and height else {}
            offset, side = ((0, 10), "bottom") if height else ((0, -11), "top")
            panel.annotate(
                style.short(name, 14),
                point,
                offset,
                textcoords="offset points",
                ha="center",
                va=side,
                size=7,
                **slant,
            )
    panel.set(xlim=(0, 1), ylim=(-0.4, len(tiers) + 0.45), xticks=[])
    panel.set_yticks(range(len(rows)), [f"{len(points)} {label}" for label, points, *_ in rows])
    panel.tick_params(length=0)
    panel.spines[:].set_visible(False)
    return figure


def _row(count: int, height: int) -> Floats:
    return np.stack([(np.arange(count) + 0.5) / count, np.full(count, height)], axis=1)
