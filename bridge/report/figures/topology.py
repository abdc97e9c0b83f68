"""The topology, with where each policy sent the requests or put the modules."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation

from bridge.report.figures.lettering import POINT, fitted, width_of
from bridge.report.figures.maps import Map
from bridge.report.figures.sheet import Sheet
from bridge.report.figures.style import GREY, Look
from bridge.report.figures.ticks import numbers, round_values
from scenarios.model import Floats, Ints

MOST_WAYS = 400
_LARGEST, _STACKED = 13, 8  # a marker's diameter in points: alone, and among others at its place
_SPECK = 3  # square points that are added to each area, so that the least still shows
_SPACING = 1.2
_SHAPES = "os^vDPX<*>dp"
_HELD: dict[str, Any] = {"edgecolors": "white", "linewidths": 0.3, "zorder": 3, "clip_on": False}
_EMPTY: dict[str, Any] = {"marker": "o", "ms": 2.4, "mfc": "white", "mec": "#555555", "mew": 0.5, "ls": ""}
_GATEWAY: dict[str, Any] = {"marker": "^", "ms": 3.5, "color": "#555555", "ls": ""}
_SWITCH: dict[str, Any] = {"marker": "s", "ms": 2.4, "color": GREY, "ls": ""}


class Sent(NamedTuple):
    held: Mapping[str, Floats]  # by what was placed (requests, or a module), how many at each place
    ways: Ints = np.empty((0, 2), np.int64)  # pairs of places
    carried: Floats = np.empty(0)  # how many requests took each way


def placement(chart: Map, runs: Mapping[str, Sent], look: Look) -> Figure:
    """A panel for each policy. Areas and the widths of lines are in proportion, on one scale."""
    crowded = np.unique(chart.points[:, 1], return_counts=True)[1].max() > 60
    across = 2 if crowded else 3 if chart.axes or len(runs) < 7 else 4
    kinds = list(dict.fromkeys(kind for sent in runs.values() for kind in sent.held))
    largest = _LARGEST if len(kinds) == 1 and chart.rows else _STACKED
    deepest = max(np.count_nonzero(list(sent.held.values()), axis=0).max() for sent in runs.values())
    pitch = max(0.4 if len(runs) > 2 else 0.5, (deepest + 0.5) * largest * _SPACING * POINT)
    height = max(min(len(chart.rows), 7) * pitch, 1.15) if chart.rows else 1.7 if len(runs) > 2 else 2.6
    sheet = Sheet(look, len(runs), height, across)
    held = np.array([np.max(list(sent.held.values()), axis=0) for sent in runs.values()])
    most, area = held.max(axis=0), _unit_area(chart, held, sheet.width / sheet.columns - 0.4, largest)
    thinnest = 0.5 if len(chart.links) else 0.1
    busiest = max(sent.carried.max(initial=1) for sent in runs.values())
    for panel, (policy, sent) in zip(sheet.panels, runs.items(), strict=True):
        _frame(panel, chart, sheet.starts_row(panel))
        shown = np.argsort(sent.carried, kind="stable")[-MOST_WAYS:]
        ways, widths = list(chart.points[sent.ways[shown]]), thinnest + 2.2 * sent.carried[shown] / busiest
        colour = look.colour(policy)
        panel.add_collection(LineCollection(ways, color=colour, linewidths=list(widths), alpha=0.45))
        _places(panel, chart, sent, kinds, area, colour)
        panel.set_title(policy)
    sheet.key = _key(chart, kinds, float(most.max()), area)
    for _ in range(2 * bool(chart.axes)):  # the ticks that suit the scale change the width a little
        aspect = sheet.plot_width / height
        for panel in sheet.panels:
            _to_scale(panel, chart, aspect, sheet.starts_row(panel))
    _name_nodes(sheet.panels[0], chart, sheet.plot_width, np.sqrt(area * most))
    return sheet.finished()


def _frame(panel: Axes, chart: Map, starts_row: bool) -> None:
    panel.add_collection(LineCollection(list(chart.points[chart.links]), color="#c4c4c4", linewidth=0.5))
    if chart.axes:
        panel.set(xlabel=chart.axes[0], ylabel=chart.axes[1] * starts_row)
        panel.set_yticks([])
        if np.isfinite(chart.north):
            panel.axhline(chart.north, color=GREY, linewidth=0.7, linestyle=":")
        return
    south, north = chart.points[:, 1].min(), chart.points[:, 1].max()
    panel.set(xticks=[], xlim=(-0.03, 1.03) if chart.rows else (-1.1, 1.1))
    panel.set_ylim((south - 0.35, north + 0.45) if chart.rows else (-1.1, 1.1))
    rows = chart.rows if starts_row else {}
    panel.set_yticks(list(rows), [fitted(label, 0.7) for label in rows.values()])
    panel.tick_params(length=0)
    panel.spines[:].set_visible(False)


def _to_scale(panel: Axes, chart: Map, aspect: float, starts_row: bool) -> None:
    """A kilometre is as long across as up. A degree of longitude is cos(latitude) of one of latitude."""
    middle, size = (chart.points.min(0) + chart.points.max(0)) / 2, np.ptp(chart.points, axis=0)
    shrink = np.cos(np.radians(middle[1])) if chart.axes and "°" in chart.axes[0] else 1
    half = 0.56 * max(size[1], size[0] * shrink / aspect) * np.array([aspect / shrink, 1])
    low, high = middle - half, middle + half
    panel.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    if starts_row:
        ticks = round_values(low[1], min(high[1], chart.north), 4)
        panel.set_yticks(ticks, numbers(ticks))
    if chart.north < high[1]:
        panel.spines["left"].set_bounds(low[1], chart.north)


def _places(panel: Axes, chart: Map, sent: Sent, kinds: list[str], area: float, colour: str) -> None:
    empty = chart.is_node & ~np.any(list(sent.held.values()), axis=0)
    others = (chart.is_gateway & ~chart.is_node, _GATEWAY), (~chart.is_gateway & ~chart.is_node, _SWITCH)
    for chosen, look in ((empty, _EMPTY), *others):
        panel.plot(*chart.points[chosen].T, **look)
    sizes = np.sqrt(area * np.array(list(sent.held.values())))
    # What shares a place is stacked, about its middle.
    lifts = _SPACING * (sizes.cumsum(axis=0) - sizes / 2 - sizes.sum(axis=0) / 2).round(1)
    for kind, size, lift in zip(sent.held, sizes, lifts, strict=True):
        marker = {"marker": _SHAPES[kinds.index(kind) % len(_SHAPES)], "color": colour, **_HELD}
        for each in np.unique(lift[size > 0]):
            shift, chosen = (
                ScaledTranslation(0, each * POINT, panel.figure.dpi_scale_trans),
                (size > 0) & (lift == each),
            )
            x, y = chart.points[chosen].T
            panel.scatter(x, y, size[chosen] ** 2 + _SPECK, transform=panel.transData + shift, **marker)


def _unit_area(chart: Map, held: Floats, width: float, largest: float) -> float:
    """In square points: as large as lets neighbours in a row only just overlap, under most policies."""
    _, row, count = np.unique(chart.points[:, 1], return_inverse=True, return_counts=True)
    room = np.clip(1.3 * width / POINT / count[row], 4, largest)
    usual = np.median((held / room**2).max(axis=1))
    return float(1 / max(usual, held.max() / largest**2, 1 / 36))


def _key(chart: Map, kinds: list[str], most: float, area: float) -> dict[str, Any]:
    key: dict[str, Any] = {}
    if kinds == ["requests"]:
        count = most // (power := 10 ** int(np.log10(most))) * power
        size = np.sqrt(area * count + _SPECK)
        key[f"{count:,.0f} request{'s' * (count > 1)}"] = Line2D(
            [], [], color=GREY, marker="o", ms=size, ls=""
        )
    else:
        for index, kind in enumerate(kinds):
            key[kind] = Line2D([], [], color=GREY, marker=_SHAPES[index % len(_SHAPES)], ms=5, ls="")
    key["unused node"] = Line2D([], [], **_EMPTY)
    if (chart.is_gateway & ~chart.is_node).any():
        key["gateway"] = Line2D([], [], **_GATEWAY)
    if (~chart.is_gateway & ~chart.is_node).any():
        key["switch"] = Line2D([], [], **_SWITCH)
    return key


def _name_nodes(panel: Axes, chart: Map, width: float, sizes: Floats) -> None:
    """In the rows that have the room."""
    for row in chart.rows:
        places = np.flatnonzero(chart.points[:, 1] == row).tolist()
        names = {place: fitted(chart.names[place], 1, lines=1) for place in places if chart.is_node[place]}
        for place, name in names.items():
            if width / len(places) / 2 > max(map(width_of, names.values())) + _LARGEST * POINT:
                offset = sizes[place] / 2 + 3, 0
                panel.annotate(name, chart.points[place], offset, textcoords="offset points", va="center")
