"""An axis's scale and ticks. Matplotlib's own set an offset apart, or need maths text."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import AutoLocator, LogLocator, MaxNLocator, NullLocator

from bridge.report.figures.lettering import width_of

_WIDE_RANGE = 30
_ACROSS, _UP = 0.09, 0.24  # inches: between labels side by side, and from one to the next above it


def spans_decades(values: Any, unit: str = "") -> bool:
    """Whether a linear axis would crush the smaller values, and a logarithmic one can hold them all."""
    values = np.asarray(values)[np.isfinite(values)]
    if not len(values) or (unit == "%" and values.max() < 1000):  # percentages are read from zero
        return False
    return bool(values.max() > _WIDE_RANGE * values.min() > 0)


def choose_ticks(axis: Axis, length: float, margin: float = np.inf) -> None:
    """As many as fit in this many inches, unless it was given its own. Labels may use the `margin`."""
    axis.set_minor_locator(NullLocator())
    locator, (low, high) = axis.get_major_locator(), sorted(axis.get_view_interval())
    write: Callable[[Any], list[str]] = numbers
    scale: Callable[[Any], Any] = np.asarray
    if isinstance(locator, LogLocator):
        powers = 10.0 ** np.arange(np.floor(np.log10(low)), np.log10(high))
        options = [np.outer(powers, [1, 2, 5]).ravel(), *(powers[::step] for step in (1, 2, 3, 5, 10))]
        choices = [[value for value in each if low <= value <= high] for each in options]
        write, scale = lambda values: list(map(number, values)), np.log
    elif isinstance(locator, MaxNLocator):
        whole = not isinstance(locator, AutoLocator)
        choices = [round_values(low, high, steps, whole) for steps in (8, 6, 4, 3, 2)]
    else:
        return
    chosen: Sequence[float] = []
    for values in filter(None, choices):
        places = length * (scale(values) - scale(low)) / (scale(high) - scale(low))
        widths = list(map(width_of, write(values)))
        kept = values[: -1 if places[-1] + widths[-1] / 2 > length + margin else None]
        chosen = kept if len(kept) > 1 or not chosen else chosen
        if np.diff(places).min(initial=length) > (max(widths) + _ACROSS if axis is axis.axes.xaxis else _UP):
            break
    axis.set_ticks(chosen, write(chosen))


def round_values(low: float, high: float, steps: int, whole: bool = False) -> list[float]:
    """At most this many steps, of 1, 2 or 5 times a power of ten."""
    values = MaxNLocator(steps, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1).tick_values(low, high)
    return [value + 0.0 for value in values if low - (high - low) * 1e-9 <= value <= high]


def tick_labels(axis: Axis) -> list[str]:
    return axis.get_major_formatter().format_ticks(list(axis.get_majorticklocs()))


def number(value: float) -> str:
    """A tick's label, with no offset or power set apart from it."""
    text = f"{value:,.8g}" if abs(value) < 1e8 else f"{value:.3g}"
    return text.replace("e+0", "e").replace("e+", "e").replace("e-0", "e-").replace("-", "\N{MINUS SIGN}")


def numbers(values: Sequence[float]) -> list[str]:
    """The labels of evenly spaced ticks, all but 0 with the same decimals."""
    labels = list(map(number, values))
    if any("e" in label for label in labels):
        return labels
    decimals = max((len(label.partition(".")[2]) for label in labels), default=0)
    return [f"{value:,.{decimals}f}".replace("-", "\N{MINUS SIGN}") if value else "0" for value in values]
