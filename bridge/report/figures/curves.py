"""Figures with a line or a point for each policy: response times, load over time, and trade-offs."""

import itertools
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import AutoLocator, MaxNLocator

from bridge.report.figures.lettering import sentence
from bridge.report.figures.sheet import Sheet
from bridge.report.figures.style import Look
from bridge.report.figures.ticks import spans_decades
from bridge.report.means import Means
from bridge.report.quantities import Quantity
from scenarios.model import Floats

_STEPS = 200


def answered(times: Floats, until: float) -> tuple[Floats, Floats]:
    """Times, and the percentage of all requests answered by each. NaN is a request that never was."""
    done = np.sort(times[~np.isnan(times)])
    corners = done[np.linspace(0, len(done) - 1, min(_STEPS, len(done))).round().astype(int)]
    corners = np.unique([*corners, until])
    return corners, 100 * np.searchsorted(done, corners, "right") / len(times)


def response_times(times: Mapping[str, Floats], look: Look) -> Figure:
    sheet = Sheet(look, 1, 1.9)
    (panel,), pooled = sheet.panels, np.concatenate(list(times.values()))
    # The quickest hundredth may take next to no time, and would stretch the axis.
    low, high = np.percentile(pooled[pooled > 0], [1, 100])
    low = min(low, *(np.median(each[each > 0]) / 2 for each in times.values() if (each > 0).any()))
    if spans_decades([low, high]):
        panel.set(xscale="log", xlim=(low, high * 1.3))
    else:
        panel.set_xlim(0, high * 1.05)
    start, end = panel.get_xlim()
    for policy, each in times.items():
        corners, shares = answered(each, end)
        x, y = np.maximum(np.repeat([start, *corners], 2)[1:], start), np.repeat([0, *shares], 2)[:-1]
        panel.plot(x, y, markevery=look.markers_along(policy), **look.line(policy))
    panel.set(xlabel="Response time (s)", ylabel="All requests answered by then (%)", ylim=(-2, 102))
    panel.grid()
    sheet.add_policies(times)
    return sheet.finished()


def over_time(
    times: Floats, policies: Sequence[str], series: Mapping[Quantity, Floats], look: Look
) -> Figure:
    """A panel for each quantity, which has policies x times."""
    sheet = Sheet(look, len(series), 1.45)
    for panel, (quantity, lines) in zip(sheet.panels, series.items(), strict=True):
        for policy, line in zip(policies, lines, strict=True):
            panel.plot(times, line, markevery=look.markers_along(policy), **look.line(policy))
        peaks = lines.max(axis=1)
        if spans_decades(peaks[peaks > 0], quantity.unit):
            panel.set(yscale="log", ylim=(peaks[peaks > 0].min() / 4, peaks.max() * 1.5))
        else:
            panel.set_ylim(-0.03 * peaks.max(), 1.05 * peaks.max())
            panel.yaxis.set_major_locator(
                MaxNLocator(integer=True) if (lines % 1 == 0).all() else AutoLocator()
            )
        panel.set(xlabel="Time (s)", ylabel=sentence(quantity.heading), xlim=(0, times[0] + times[-1]))
        panel.grid()
    sheet.add_policies(policies)
    return sheet.finished()


def trade_offs(means: Means, metrics: Sequence[str], look: Look) -> Figure:
    """A panel for each pair of up to three metrics; with more, for the first against each other one."""
    pairs = list(itertools.combinations(metrics, 2))[: max(len(metrics) - 1, 3)]
    sheet = Sheet(look, len(pairs), 1.75)
    for panel, pair in zip(sheet.panels, pairs, strict=True):
        (x, across), (y, up) = map(means.shown, pair)
        colours = list(map(look.colour, means.policies))
        panel.hlines(y, x - across, x + across, colours, linewidth=0.5)
        panel.vlines(x, y - up, y + up, colours, linewidth=0.5)
        for index, policy in enumerate(means.policies):
            line = look.line(policy)
            panel.plot(x[index], y[index], **line | {"markersize": 1.25 * line["markersize"]})
        for axis, metric, values in zip("xy", pair, (x, y), strict=True):
            quantity = means.describe(metric)
            panel.set(**{f"{axis}label": sentence(quantity.heading)})
            low, high = getattr(panel, f"get_{axis}lim")()
            if spans_decades(values, quantity.unit):
                limits = np.nanmin(values) / 1.5, 1.2 * high
                panel.set(**{f"{axis}scale": "log", f"{axis}lim": limits})
            else:
                panel.set(**{f"{axis}lim": (max(low, -0.04 * high), high)})
        panel.grid()
    sheet.add_policies(means.policies, linestyle="none")
    return sheet.finished()
