"""Figures of means and of learning: bars by policy, stacked parts, and lines against a setting."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from bridge.report import style
from bridge.report.quantities import Describe, quantity
from bridge.runs.prepared import Curve, Prepared
from scenarios.simulation.metrics import REASONS

if TYPE_CHECKING:
    import pandas as pd

_HATCHES = ["", "///", "...", "xx"]


def bars(means: "pd.DataFrame", metrics: Sequence[str], describe: Describe = quantity) -> Figure:
    """A panel for each metric, with a labelled bar for each policy."""
    figure, axes = _by_policy(means, len(metrics))
    for panel, metric in zip(axes, metrics, strict=True):
        shown, rows = describe(metric), means[means["metric"] == metric]
        values, errors = (_finite(rows[column]) * shown.factor for column in ("mean", "ci95"))
        whiskers = errors if errors.any() else None
        panel.barh(range(len(rows)), values, 0.65, xerr=whiskers, color=style.COLOURS[0], capsize=2)
        for row, (end, mean) in enumerate(zip(values + errors, rows["mean"], strict=True)):
            panel.annotate(shown.show(mean), (end, row), (4, 0), textcoords="offset points", va="center")
        panel.set(title=shown.heading, xlim=(0, (values + errors).max() * 1.25 or 1))
    return figure


def failures(means: "pd.DataFrame", tiers: Sequence[str]) -> Figure:
    tiers = [tier for tier in tiers if _values(means, f"requests_{tier}").any()]
    figure, axes = _by_policy(means, len(tiers), sharex=True)
    most = 0.0
    for panel, tier in zip(axes, tiers, strict=True):
        parts = [
            100 * _values(means, f"{reason}_{tier}") / _values(means, f"requests_{tier}")
            for reason in REASONS
        ]
        most = max(most, _stack(figure, panel, dict(zip(REASONS, parts, strict=True)), panel is axes[0]))
        panel.set(title=f"{tier} requests failed (%)", xlim=(0, most * 1.05 or 1))
    return figure


def cost_parts(means: "pd.DataFrame", resources: Sequence[str]) -> Figure:
    figure, (panel,) = _by_policy(means, 1)
    _stack(figure, panel, {part: _values(means, f"cost_{part}") for part in (*resources, "network")}, True)
    panel.set(title="cost of the admitted requests (Eq. 1)")
    return figure


def learning_curves(curves: Mapping[str, Sequence[Curve]]) -> Figure:
    """A panel for each policy, since their scores are not comparable, and a line for each seed."""
    figure, axes = style.panels(len(curves), 2.3)
    for panel, (policy, seeds) in zip(axes, curves.items(), strict=True):
        keys = [key for key in seeds[0][-1] if key != "round"]
        key = "score" if "score" in keys or not keys else keys[0]
        for curve in seeds:
            points = [point["round"] for point in curve], [point.get(key, np.nan) for point in curve]
            panel.plot(
                *points,
                color=style.COLOURS[0],
                alpha=max(len(seeds) ** -0.5, 0.3),
                marker="." * (len(curve) < 3),
            )
        panel.set(title=style.short(policy), xlabel="round", ylabel=key)
        panel.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        panel.grid()
    return figure


def curve_svg(trained: Prepared) -> bytes:
    return style.render(lambda: learning_curves({trained.name: [trained.curve]}))["svg"]


def against(
    means: "pd.DataFrame",
    setting: str,
    series: Sequence[str],
    metrics: Sequence[str],
    describe: Describe = quantity,
) -> Figure:
    """A panel for each metric against a setting, with a line for each combination of the `series` columns."""
    figure, axes = style.panels(len(metrics), 2.7, columns=2 if len(metrics) in (2, 4) else 3)
    ticks = list(dict.fromkeys(means[setting]))
    numeric = all(isinstance(tick, int | float) and not isinstance(tick, bool) for tick in ticks)
    position = {tick: tick if numeric else index for index, tick in enumerate(ticks)}
    lines = {}
    for panel, metric in zip(axes, metrics, strict=True):
        shown, of_metric = describe(metric), means[means["metric"] == metric]
        groups = of_metric.groupby(list(series), sort=False)
        for index, (group, rows) in enumerate(groups):
            x = rows[setting].map(position).to_numpy(float) + (
                0 if numeric else 0.5 * ((index + 0.5) / len(groups) - 0.5)
            )
            order = np.argsort(x)
            y, error = (
                rows[column].replace(np.inf, np.nan).to_numpy()[order] * shown.factor
                for column in ("mean", "ci95")
            )
            look: dict[str, Any] = style.line_style(index) | {"marker": style.marker(index), "markersize": 4}
            look |= {} if numeric else {"linestyle": "none"}
            panel.errorbar(x[order], y, error, ecolor=look["color"], elinewidth=0.7, fmt="none")
            (lines[", ".join(map(str, group))],) = panel.plot(x[order], y, **look)
        panel.set(title=shown.heading, xlabel=style.short(setting, 40))
        if shown.unit != "%" and of_metric["mean"].max() > 30 * of_metric["mean"].min() > 0:
            style.log_axis(panel.yaxis)
        elif of_metric["mean"].min() >= 0 and panel.get_ylim()[0] < 0:
            panel.set_ylim(bottom=-0.03 * panel.get_ylim()[1])
        if numeric and max(ticks) > 50 * min(ticks) > 0:
            style.log_axis(panel.xaxis)
        if not numeric or len(ticks) <= 6:
            slanted: dict[str, Any] = {} if numeric else {"rotation": 25, "ha": "right"}
            panel.set_xticks(
                list(position.values()), [style.short(str(tick), 20) for tick in ticks], **slanted
            )
        panel.grid()
    style.legend(figure, lines.values(), lines)
    return figure


def _by_policy(means: "pd.DataFrame", count: int, sharex: bool = False) -> tuple[Figure, list[Axes]]:
    policies = [style.short(policy) for policy in means["policy"].unique()]
    figure, axes = style.panels(count, 0.7 + 0.26 * max(len(policies), 3), sharey=True, sharex=sharex)
    axes[0].set_yticks(range(len(policies)), policies)
    axes[0].set_ylim(len(policies) - 0.5, -0.5)
    for panel in axes:
        panel.grid(axis="x")
        panel.xaxis.set_major_locator(MaxNLocator(5))
    return figure, axes


def _stack(figure: Figure, panel: Axes, parts: Mapping[str, np.ndarray], with_legend: bool) -> float:
    """Draw stacked bars, and return the longest."""
    left, drawn = np.zeros(len(next(iter(parts.values())))), []
    for index, values in enumerate(parts.values()):
        look = {"color": style.COLOURS[index], "hatch": _HATCHES[index], "edgecolor": "white", "linewidth": 0}
        drawn.append(panel.barh(range(len(values)), values, 0.65, left=left, **look))  # type: ignore[arg-type]
        left = left + values
    if with_legend:
        style.legend(figure, drawn, (name.replace("_", " ") for name in parts))
    return float(left.max())


def _values(means: "pd.DataFrame", metric: str) -> np.ndarray:
    return _finite(means.loc[means["metric"] == metric, "mean"])


def _finite(column: "pd.Series") -> np.ndarray:
    return np.nan_to_num(column.to_numpy(float), posinf=0)
