"""Figures with a row for each policy: means, and parts of a whole."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from bridge.report.figures.lettering import POINT, fitted, sentence, width_of
from bridge.report.figures.sheet import Sheet
from bridge.report.figures.style import Look
from bridge.report.figures.ticks import spans_decades
from bridge.report.means import Means
from scenarios.model import Floats

_THICKNESS, _GAP = 0.68, 3  # a bar's share of its row, and the points before its number
_FILLS = (("#4d4d4d", ""), ("#d9d9d9", ""), ("#ffffff", "//////"), ("#999999", "...."))
"""For parts. Colours are for policies alone."""


def bars(means: Means, metrics: Sequence[str], look: Look) -> Figure:
    """A panel for each metric. Means that span decades are points on a logarithmic axis."""
    sheet, ends = _by_policy(means.policies, len(metrics), look), []
    for panel, metric in zip(sheet.panels, metrics, strict=True):
        quantity, (values, intervals) = means.describe(metric), means.shown(metric)
        rows, known = np.arange(len(values)), np.isfinite(values)
        values, intervals = np.where(known, values, np.nan), np.nan_to_num(intervals)
        if logarithmic := spans_decades(values, quantity.unit):
            panel.set(xscale="log", xlim=(np.nanmin(values) / 2, np.nanmax(values + intervals)))
            for row, policy in enumerate(means.policies):
                panel.plot(values[row], row, **look.line(policy))
        else:
            colours = np.array(list(map(look.colour, means.policies)))
            panel.barh(rows[known], values[known], _THICKNESS, color=colours[known])
            panel.set_xlim(0, np.nanmax(values + intervals))
        _whiskers(panel, rows[intervals > 0], values[intervals > 0], intervals[intervals > 0])
        labels = [quantity.brief(*each) for each in means.stored(metric).T]
        labels = [{"-": "none", "inf": "∞"}.get(label, label) for label in labels]
        for row, (label, end) in enumerate(zip(labels, values + intervals, strict=True)):
            place, gap = (end if known[row] else panel.get_xlim()[0], row), _GAP + 2 * logarithmic
            panel.annotate(label, place, (gap, 0), textcoords="offset points", va="center_baseline")
        panel.set_xlabel(sentence(quantity.heading))
        ends.append(max(map(width_of, labels)) + (_GAP + 2) * POINT)
    width = sheet.plot_width
    for panel, room in zip(sheet.panels, ends, strict=True):
        (low, high), stretch = panel.get_xlim(), 1 / max(1 - room / width, 0.3)
        panel.set_xlim(low, low * (high / low) ** stretch if low else high * stretch)
    return sheet.finished()


def stacks(policies: Sequence[str], wholes: Mapping[str, Mapping[str, Floats]], look: Look) -> Figure:
    """A panel for each whole, by its axis label, with the parts that are anywhere above zero."""
    sheet = _by_policy(policies, len(wholes), look)
    longest = max(np.nansum(list(parts.values()), axis=0).max() for parts in wholes.values())
    for panel, (label, parts) in zip(sheet.panels, wholes.items(), strict=True):
        left = np.zeros(len(policies))
        for (name, values), (colour, hatch) in zip(parts.items(), _FILLS, strict=False):
            if (values := np.nan_to_num(values)).any():
                fill: dict = {"facecolor": colour, "hatch": hatch, "edgecolor": "black", "linewidth": 0.4}
                (rows,) = values.nonzero()
                panel.barh(rows, values[rows], _THICKNESS, left=left[rows], **fill)
                sheet.key[name], left = Patch(**fill), left + values
        panel.set(xlabel=label, xlim=(0, longest * 1.03))
    return sheet.finished()


def _by_policy(policies: Sequence[str], count: int, look: Look) -> Sheet:
    names = [fitted(policy, 1.35) for policy in policies]
    pitch = 0.26 if any("\n" in name for name in names) or len(names) < 4 else 0.17
    sheet = Sheet(look, count, pitch * len(names))
    for panel in sheet.panels:
        shown = names if sheet.starts_row(panel) else []
        panel.set_yticks(range(len(shown)), shown)
        panel.set_ylim(len(names) - 0.4, -0.6)
        panel.tick_params(axis="y", length=0, pad=4)
        panel.grid(axis="x")
    return sheet


def _whiskers(panel: Axes, rows: np.ndarray, values: Floats, intervals: Floats) -> None:
    """With a white edge, to show on a dark bar."""
    ends = np.maximum(values - intervals, panel.get_xlim()[0]), values + intervals
    panel.hlines(rows, *ends, color="white", linewidth=1.5, zorder=1.5)
    panel.hlines(rows, *ends, color="black", linewidth=0.6, zorder=1.6)
    panel.vlines(np.ravel(ends), np.tile(rows - 0.15, 2), np.tile(rows + 0.15, 2), "black", linewidth=0.6)
