"""When each request of a small batch ran, and where."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from bridge.report.figures.lettering import fitted
from bridge.report.figures.sheet import Sheet
from bridge.report.figures.style import GREY, Look
from scenarios.model import Bools, Floats, Ints


class Spans(NamedTuple):
    """Of each admitted request."""

    node: Ints
    begin: Floats
    end: Floats
    late: Bools


def timeline(names: Sequence[str], runs: Mapping[str, Spans], look: Look) -> Figure:
    """A panel for each policy, and a row for each node that any uses. Overlapping bars share their row."""
    used = np.unique(np.concatenate([spans.node for spans in runs.values()]))
    last = max(spans.end.max(initial=0) for spans in runs.values())
    sheet = Sheet(look, len(runs), max(len(used) * (0.24 if len(used) < 9 else 0.14), 0.6))
    for panel, (policy, spans) in zip(sheet.panels, runs.items(), strict=True):
        lane, lanes = _lanes(spans)
        top = np.searchsorted(used, spans.node) - 0.4 + 0.8 * lane / lanes
        x = np.stack([spans.begin, spans.end, spans.end, spans.begin], axis=1)
        y = top[:, None] + (0.8 / lanes)[:, None] * [0, 0, 1, 1]
        colour = look.colour(policy)
        fills, edges = np.where(spans.late, "white", colour), np.where(spans.late, colour, "white")
        widths = np.where(spans.late, 0.5, np.minimum(0.5, 1 / lanes))
        boxes = list(np.stack([x, y], axis=2))
        panel.add_collection(
            PolyCollection(boxes, facecolors=list(fills), edgecolors=list(edges), linewidths=list(widths))
        )
        shown = [fitted(names[node], 0.9, lines=1) for node in used] if sheet.starts_row(panel) else []
        panel.set_yticks(range(len(shown)), shown)
        panel.set(title=policy, xlabel="Time (s)", xlim=(0, last * 1.02 or 1), ylim=(len(used) - 0.5, -0.5))
        panel.grid(axis="x")
    if any(spans.late.any() for spans in runs.values()):
        sheet.key = {
            "in time": Patch(color=GREY),
            "late or dropped": Patch(facecolor="white", edgecolor=GREY),
        }
    return sheet.finished()


def _lanes(spans: Spans) -> tuple[Ints, Ints]:
    """Per request: the first lane of its node that is free when it begins, and how many that node has."""
    lane, ends = np.zeros(len(spans.node), np.int64), dict[int, list[float]]()
    rounding = 1e-6 * spans.end.max(initial=0)
    for row in np.argsort(spans.begin, kind="stable"):
        busy = ends.setdefault(spans.node[row], [])
        lane[row] = next((at for at, end in enumerate(busy) if end <= spans.begin[row] + rounding), len(busy))
        busy[lane[row] : lane[row] + 1] = [spans.end[row]]
    return lane, np.array([len(ends[node]) for node in spans.node], np.int64)
