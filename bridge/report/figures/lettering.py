"""Measuring text, and making it fit."""

import functools
import textwrap

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from bridge.report.figures.style import SMALL_SIZE

POINT = 1 / 72
"""In inches."""


@functools.lru_cache(4096)
def width_of(text: str, size: float = SMALL_SIZE) -> float:
    """In inches."""
    font = FontProperties(size=size)
    widths = (text_to_path.get_text_width_height_descent(line, font, False)[0] for line in text.split("\n"))
    return max(widths) * POINT


def height_of(text: str, size: float = SMALL_SIZE) -> float:
    return (text.count("\n") + 1) * 1.25 * size * POINT if text else 0.0


def fitted(text: str, room: float, size: float = SMALL_SIZE, lines: int = 2) -> str:
    """Wrapped to this many inches. If it would need more lines, it loses its middle."""
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    for letters in range(len(text), 3, -1):
        half = letters * lines // 2
        for candidate in (text, f"{text[: half - 1]}…{text[-half:]}"):
            wrapped = textwrap.wrap(candidate, letters)
            if len(wrapped) <= lines and width_of(shown := "\n".join(wrapped), size) <= room:
                return shown
    return text


def sentence(text: str) -> str:
    """Our words on an axis begin with a capital."""
    return text[:1].upper() + text[1:]
