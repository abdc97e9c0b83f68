"""The look of every figure. The colours are Okabe and Ito's, and no two lines differ by colour alone."""

import io
import warnings
from collections.abc import Callable, Iterable
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

COLOURS = ["#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000"]
_DASHES = ["-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1))]
_MARKERS = "osD^vP*X<>"
WIDTH = 9.0
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a name with dollar signs is text
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "fogbridge",
}
_NO_DATE = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def line_style(index: int) -> dict[str, Any]:
    return {
        "color": COLOURS[index % len(COLOURS)],
        "linestyle": _DASHES[index % len(_DASHES)],
        "linewidth": 1.6,
    }


def marker(index: int) -> str:
    return _MARKERS[index % len(_MARKERS)]


def short(name: str, limit: int = 32) -> str:
    return name if len(name) <= limit else f"…{name[1 - limit :]}"


def panels(count: int, height: float, columns: int = 3, **shared: Any) -> tuple[Figure, list[Axes]]:
    """A figure of `count` panels, each `height` inches high."""
    columns = min(columns, count)
    rows = -(-count // columns)
    figure = Figure(figsize=(WIDTH, height * rows + 0.3), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def legend(figure: Figure, handles: Iterable[Any], labels: Iterable[str]) -> None:
    # A leading space keeps Matplotlib from hiding a label that starts with an underscore.
    figure.legend(
        list(handles), [f" {short(label)}" for label in labels], loc="outside right upper", handlelength=3
    )


def log_axis(axis: Any) -> None:
    """A logarithmic axis with plain numbers: the usual ones are maths text, which is switched off."""
    getattr(axis.axes, f"set_{axis.axis_name}scale")("log")
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter("")


def render(draw: Callable[[], Figure], formats: Iterable[str] = ("svg",)) -> dict[str, bytes]:
    """Draw a figure in our style, and give its file in each format."""
    files = {}
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", "Glyph .* missing"
        )  # the SVG holds the text, and the browser has fonts
        figure = draw()
        for kind in formats:
            figure.savefig(buffer := io.BytesIO(), format=kind, metadata=_NO_DATE.get(kind), dpi=150)
            files[kind] = buffer.getvalue()
    return files
