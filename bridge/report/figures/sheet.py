"""A figure of panels at an exact width.

Its margins come from measuring the text. Matplotlib's own layout engines find them by drawing, which takes
twice as long as the figure itself.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from bridge.report.figures.lettering import POINT, fitted, height_of, width_of
from bridge.report.figures.style import LABEL_SIZE, SMALL_SIZE, WIDTHS, Look
from bridge.report.figures.ticks import choose_ticks, tick_labels
from scenarios.model import Floats

_EDGE, _RIGHT, _BETWEEN_ROWS, _TICK, _PAD, _HANDLE = 0.03, 0.14, 0.12, 0.07, 0.04, 0.5  # inches


class Sheet:
    """One panel takes one column and several take two, unless the look says otherwise.

    `across` is the most panels side by side in two columns, and `height` is each plot's, in inches.
    """

    def __init__(self, look: Look, count: int, height: float, across: int = 3, wide: bool = False) -> None:
        self.look, self.height = look, height
        width = look.width or ("two" if wide or count > 1 else "one")
        self.width, across = WIDTHS[width], across if width == "two" else max(across // 2, 1)
        self.columns = -(-count // -(-count // across))  # the fewest that need no more rows
        self.figure = Figure((self.width, height))
        self.panels = [self.figure.add_axes((0, 0, 1, 1)) for _ in range(count)]
        self.key: dict[str, Any] = {}  # the legend's handles, by label

    def add_policies(self, policies: Iterable[str], **changes: Any) -> None:
        self.key |= {name: Line2D([], [], **self.look.line(name) | changes) for name in policies}

    def starts_row(self, panel: Axes) -> bool:
        return self.panels.index(panel) % self.columns == 0

    @property
    def plot_width(self) -> float:
        """In inches, as the vertical axes stand now."""
        return self._across()[0]

    def finished(self) -> Figure:
        """Call it once, when the panels have their data and labels."""
        panels, columns = self.panels, self.columns
        width, lefts, ticks = self._across()
        top, places = _EDGE + self._add_legend(), []
        for first in range(0, len(panels), columns):
            row = panels[first : first + columns]
            below = max(_letter_across(panel, width) for panel in row)
            top += max(height_of(each.get_title(), LABEL_SIZE) for each in row) + 1.5 * _PAD + self.height
            for column, panel in enumerate(row):
                places.append((lefts[column], top))
                panel.xaxis.set_label_coords(0.5, -(below + _PAD) / self.height)
                panel.yaxis.set_label_coords(-(ticks[column] + _PAD) / width, 0.5)
            top += below + max(_label_room(panel.xaxis) for panel in row) + _BETWEEN_ROWS
        self.figure.set_figheight(height := top - _BETWEEN_ROWS + _EDGE)
        for panel, (left, bottom) in zip(panels, places, strict=True):
            panel.set_position(
                (left / self.width, 1 - bottom / height, width / self.width, self.height / height)
            )
        return self.figure

    def _across(self) -> tuple[float, Floats, list[float]]:
        """Each plot's width; and per column, where it begins and the room of its vertical axis's ticks."""
        for panel in self.panels:
            choose_ticks(panel.yaxis, self.height)
            panel.set_ylabel(fitted(panel.get_ylabel(), self.height + 0.2, LABEL_SIZE, 3))
        columns = [[each.yaxis for each in self.panels[at :: self.columns]] for at in range(self.columns)]
        ticks = [_TICK + max(map(width_of, sum(map(tick_labels, axes), [""]))) for axes in columns]
        margins = np.add(ticks, [max(map(_label_room, axes)) for axes in columns]) + _EDGE
        width = float(self.width - margins.sum()) / self.columns - _RIGHT
        return width, margins.cumsum() + np.arange(self.columns) * (width + _RIGHT), ticks

    def _add_legend(self) -> float:
        """Above the panels. Returns its height."""
        if not self.key:
            return 0
        # A leading space keeps Matplotlib from hiding a label that starts with an underscore.
        labels = [" " + fitted(label, self.width - _HANDLE - 0.1, lines=1) for label in self.key]
        widths = np.array(list(map(width_of, labels))) + _HANDLE
        for rows in range(1, len(labels) + 1):
            columns = -(-len(labels) // rows)
            if sum(each.max() for each in np.array_split(widths, columns)) <= self.width:
                break
        spacing: Mapping[str, Any] = {"handlelength": 3, "handletextpad": 0.3, "columnspacing": 1.4}
        self.figure.legend(
            list(self.key.values()),
            labels,
            loc="upper center",
            ncols=columns,
            labelspacing=0.4,
            borderaxespad=0,
            **spacing,
        )
        return (rows * 1.5 + 0.6) * SMALL_SIZE * POINT


def _letter_across(panel: Axes, width: float) -> float:
    """Fit a panel's title, ticks and label to its width. Returns the height of its ticks."""
    panel.title.set_text(fitted(panel.get_title(), width + _RIGHT, LABEL_SIZE))
    panel.set_xlabel(fitted(panel.get_xlabel(), width + _RIGHT, LABEL_SIZE, 4))
    choose_ticks(panel.xaxis, width, _RIGHT - _EDGE)
    return _TICK + max(map(height_of, tick_labels(panel.xaxis)), default=0)


def _label_room(axis: Axis) -> float:
    return height_of(text, LABEL_SIZE) + _PAD if (text := axis.get_label_text()) else 0
