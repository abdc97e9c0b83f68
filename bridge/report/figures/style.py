"""The look of every figure: its width, its type, and each policy's colour, marker and dashes."""

import functools
import io
import sys
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from scenarios.errors import WARNING

WIDTHS = {"one": 3.5, "two": 7.16}
"""Inches, by the number of a journal's columns. They are IEEE's, and within 5% of Elsevier's."""

LABEL_SIZE, SMALL_SIZE = 8, 7
COLOURS = (
    *("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000"),
    *("#AACC77", "#552266", "#AA5533", "#445555", "#662211"),
)
"""Okabe and Ito's seven, and five that stand as far apart under the three kinds of colour blindness."""

GREY = "#8c8c8c"
_MARKERS = "os^DvPX<*>dp"
_DASHES = ("-", (0, (4, 1.5)), (0, (5, 1.2, 1, 1.2)), (0, (1.2, 1.2)), (0, (8, 1.5)))
_EAST_ASIAN = ("Noto Sans CJK SC", "Noto Sans CJK JP", "Microsoft YaHei", "Malgun Gothic", "Arial Unicode MS")
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a name with dollar signs is text
    "font.size": SMALL_SIZE,
    "axes.labelsize": LABEL_SIZE,
    "axes.titlesize": LABEL_SIZE,
    "axes.titley": 1.0,
    "axes.titlepad": 4,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    **{f"{axis}tick.major.{key}": value for axis in "xy" for key, value in (("size", 2.5), ("pad", 2))},
    **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
    "grid.color": "#e4e4e4",
    "grid.linewidth": 0.5,
    "hatch.linewidth": 0.5,
    "lines.linewidth": 1.1,
    "lines.markersize": 4,
    "lines.markeredgewidth": 0,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # publishers refuse Type 3
    "svg.fonttype": "none",
    "svg.hashsalt": "fogbridge",
}
_NO_DATE = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


@dataclass(frozen=True)
class Look:
    policies: Sequence[str]  # all of the report's, so that each looks the same in every figure
    width: str | None = None  # among `WIDTHS`; None leaves it to each figure

    def colour(self, policy: str) -> str:
        return COLOURS[self.policies.index(policy) % len(COLOURS)]

    def line(self, policy: str) -> dict[str, Any]:
        """No two lines differ by colour alone."""
        index = self.policies.index(policy)
        marker = _MARKERS[(index + index // len(COLOURS)) % len(_MARKERS)]
        size = {"*": 6.5, "P": 5, "X": 5, "s": 3.6, "D": 3.4}.get(marker, 4.3)
        dashes = _DASHES[index % len(_DASHES)]
        return {"color": self.colour(policy), "linestyle": dashes, "marker": marker, "markersize": size}

    def markers_along(self, policy: str) -> tuple[float, float]:
        """For `markevery`: staggered, so that lines that coincide still show every marker."""
        return 0.02 + 0.2 * self.policies.index(policy) / len(self.policies), 0.2


Draw = Callable[[Look], Figure]


def render(draw: Draw, look: Look, formats: Iterable[str] = ("svg",)) -> tuple[dict[str, bytes], float]:
    """A figure's file in each format, and its width. The user's own Matplotlib settings have no effect."""
    files = {}
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcParams.update(_settings())
        warnings.filterwarnings("ignore", "Glyph .* missing")  # an SVG holds text, and its viewer has fonts
        figure = draw(look)
        for kind in formats:
            with warnings.catch_warnings(record=True) as caught:
                warnings.filterwarnings("ignore" if kind == "svg" else "always", "Glyph .* missing")
                figure.savefig(buffer := io.BytesIO(), format=kind, metadata=_NO_DATE.get(kind))
            if any("Glyph" in str(each.message) for each in caught):
                _say_once(
                    f"{WARNING}a label has letters that the PDF's fonts lack; use SVG, or another label"
                )
            files[kind] = buffer.getvalue()
    return files, figure.get_figwidth()


@functools.cache
def _settings() -> dict[Any, Any]:
    installed = {font.name for font in fontManager.ttflist}
    families = ["sans-serif", *(name for name in _EAST_ASIAN if name in installed)]
    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    fonts = {"font.family": families, "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial", "sans-serif"]}
    return defaults | _STYLE | fonts


@functools.cache
def _say_once(text: str) -> None:
    print(text, file=sys.stderr)
