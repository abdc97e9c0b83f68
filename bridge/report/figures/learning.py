"""Learning curves."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from bridge.report.figures.lettering import sentence
from bridge.report.figures.sheet import Sheet
from bridge.report.figures.style import GREY, Look, render
from bridge.report.figures.ticks import spans_decades
from bridge.report.quantities import Quantity, held_out
from bridge.runs.prepared import Curve, Prepared
from scenarios.model import Floats, Objective

_BEST_RULE: dict = {"color": GREY, "linestyle": (0, (4, 2)), "linewidth": 1}


def is_held_out(seeds: Sequence[Curve]) -> bool:
    return all("held_out" in curve[-1] for curve in seeds)


def learning_curves(curves: Mapping[str, Sequence[Curve]], objective: Quantity, look: Look) -> Figure:
    """A panel for each learner, from its curve on each seed."""
    sheet = Sheet(look, len(curves), 1.35)
    for panel, (policy, seeds) in zip(sheet.panels, curves.items(), strict=True):
        line: dict = look.line(policy) | {"linestyle": "-", "markevery": max(len(seeds[0]) // 6, 1)}
        if is_held_out(seeds):
            if _held_out(panel, seeds, line):
                sheet.key["best rule"] = Line2D([], [], **_BEST_RULE)
            panel.set_ylabel(sentence(objective.heading))
        else:
            keys = [key for key in seeds[0][-1] if key != "round"]
            key = "score" if "score" in keys or not keys else keys[0]
            for curve in seeds:
                panel.plot(_of(curve, "round"), _of(curve, key), alpha=max(len(seeds) ** -0.5, 0.3), **line)
            panel.set_ylabel("Training score" if key == "score" else key)
        panel.set(title=policy, xlabel="Round of training")
        panel.xaxis.set_major_locator(MaxNLocator(integer=True))
        panel.grid()
    return sheet.finished()


def curve_svg(objective: Objective, trained: Prepared) -> bytes:
    draw = partial(learning_curves, {trained.name: [trained.curve]}, held_out(objective))
    return render(draw, Look([trained.name]))[0]["svg"]


def _held_out(panel: Axes, seeds: Sequence[Curve], line: dict) -> bool:
    """Means over the seeds, where one that stopped early keeps its last value. Says if there is a rule's."""
    rounds = _of(max(seeds, key=len), "round")
    learner, best_rule = (
        np.mean([np.pad(_of(curve, key), (0, len(rounds) - len(curve)), "edge") for curve in seeds], axis=0)
        for key in ("held_out", "best_rule")
    )
    panel.plot(rounds, learner, **line)
    if len(known := best_rule[~np.isnan(best_rule)]) and np.ptp(known):
        panel.plot(rounds, best_rule, **_BEST_RULE)
    elif len(known):
        panel.axhline(known[0], **_BEST_RULE)
    if spans_decades([*learner, *known]):
        panel.set_yscale("log")
    return bool(len(known))


def _of(curve: Curve, key: str) -> Floats:
    return np.array([point.get(key, np.nan) for point in curve], float)
