"""Means against a setting."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bridge.report.figures.lettering import fitted, sentence, width_of
from bridge.report.figures.sheet import Sheet
from bridge.report.figures.style import Look
from bridge.report.figures.ticks import number, spans_decades
from bridge.report.means import Means
from bridge.report.quantities import setting
from scenarios.model import Floats


def against(means: Means, metrics: Sequence[str], look: Look) -> Figure:
    """Against the first axis, with a panel for each metric and each value of the other axes."""
    groups, (axis, *others, _) = list(means.estimates), means.keys
    ticks, facets = (list(dict.fromkeys(each[part] for each in groups)) for part in (0, slice(1, -1)))
    policies = list(dict.fromkeys(means.policies))
    numeric = all(isinstance(tick, int | float) and not isinstance(tick, bool) for tick in ticks)
    unjoined: dict[str, Any] = {} if numeric else {"linestyle": "none"}
    x = np.array([group[0] if numeric else ticks.index(group[0]) for group in groups], float)
    if not numeric:  # side by side, since nothing joins them
        x += 0.7 * ((np.array(list(map(policies.index, means.policies))) + 0.5) / len(policies) - 0.5)
    count = len(metrics) * len(facets)
    across = 2 if not numeric else 3 if len(facets) not in (2, 4) else 4 if count > 4 else 2
    sheet = Sheet(look, count, 1.6 if count <= 2 * across else 1.25, across)
    for panel, (metric, facet) in zip(sheet.panels, itertools.product(metrics, facets), strict=True):
        y, interval = np.where(np.isfinite(shown := means.shown(metric)), shown, np.nan)
        for policy in policies:
            rows = [row for row in np.argsort(x) if groups[row][1:] == (*facet, policy)]
            low, high = (y - interval)[rows], (y + interval)[rows]
            panel.vlines(x[rows], low, high, look.colour(policy), linewidth=0.5)
            panel.plot(x[rows], y[rows], **look.line(policy) | unjoined)
        quantity = means.describe(metric)
        title = ", ".join(f"{setting(key).heading} = {at}" for key, at in zip(others, facet, strict=True))
        panel.set(title=title, xlabel=sentence(setting(axis).heading))
        if facet == facets[0] or sheet.starts_row(panel):
            panel.set_ylabel(sentence(quantity.heading))
        _scale(panel, y, np.nan_to_num(interval), quantity.unit)
        _mark(panel, ticks, numeric, sheet.width / sheet.columns - 0.75)
        panel.grid(axis="both" if numeric else "y")
    sheet.add_policies(policies, **unjoined)
    return sheet.finished()


def _scale(panel: Axes, y: Floats, interval: Floats, unit: str) -> None:
    """By all of a metric's means, so that its panels share one scale."""
    low, high = float(np.nanmin(y - interval)), float(np.nanmax(y + interval))
    if spans_decades(y, unit):
        panel.set(yscale="log", ylim=(np.nanmin(y) / 1.6, high * 1.4))
    else:
        low = max(low, 0) if np.nanmin(y) >= 0 else low
        panel.set_ylim(low - 0.05 * (high - low), high + 0.05 * (high - low))


def _mark(panel: Axes, ticks: Sequence[Any], numeric: bool, width: float) -> None:
    """The values that were run are the ticks, if they have the room."""
    if not numeric:
        labels = [fitted(str(tick), width / len(ticks) - 0.04, lines=4) for tick in ticks]
        panel.set_xticks(range(len(ticks)), labels)
        panel.set_xlim(-0.5, len(ticks) - 0.5)
        return
    if logarithmic := spans_decades(ticks):
        panel.set_xscale("log")
    places = np.sort(np.log(ticks) if logarithmic else ticks)
    room = np.diff(places).min() / np.ptp(places) * width * 0.9 if len(ticks) > 1 else width
    if room > max(width_of(number(tick)) for tick in ticks) + 0.04:
        panel.set_xticks(ticks, list(map(number, ticks)))
