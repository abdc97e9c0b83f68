"""A grid as a LaTeX table. It needs only `booktabs`, and compiles whatever its text holds."""

import re
import textwrap
import unicodedata

from bridge.report.tables import Grid

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi "
    "chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
)
_MATHS = dict(zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ", _GREEK.split(), strict=True))
_MATHS |= dict(zip("±≤≥≈≠∞", ("pm", "leq", "geq", "approx", "neq", "infty"), strict=True))
_NAMED = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum", "`": "asciigrave"}
_NAMED |= {"<": "less", ">": "greater", "|": "bar"}
_ESCAPES = (
    {symbol: "\\" + symbol for symbol in "&%$#_{}"}
    | {symbol: f"{{{symbol}}}" for symbol in "[]*"}  # after a row's end these would be read as its options
    | {symbol: rf"\text{name}{{}}" for symbol, name in _NAMED.items()}
    | {symbol: f"$\\{name}$" for symbol, name in _MATHS.items()}
)
_ONLY_IN_T1 = '"«»‹›„‚ÐðÞþĐđŊŋĄąĘęĮįŲųǪǫ˛'  # noqa: RUF001
"""LaTeX knows these, but its default fonts lack them."""

_FOREIGN = (
    r"\providecommand\fogchar[2]{\ifdefined\Umathchar#1\else"
    r"\ifcsname u8:\detokenize{#1}\endcsname#1\else{[U+#2]}\fi\fi}%"
)
"""pdfLaTeX stops at a letter that no package has declared, so there it is given by its number."""

_HEADING_WIDTH = 12


def tabular(grid: Grid, caption: str) -> str:
    sides = "l" * grid.labels + "r" * (len(grid.header) - grid.labels)
    body = [[_cell(cell, side) for cell, side in zip(row, sides, strict=True)] for row in grid.rows]
    header, *rows = (" & ".join(row) + r" \\" for row in [list(map(_heading, grid.header, sides)), *body])
    lines = [
        rf"\begin{{tabular}}{{@{{}}{sides}@{{}}}}",
        r"\toprule",
        header,
        r"\midrule",
        *rows,
        r"\bottomrule",
    ]
    comments = [f"% {_printable(each)}" for each in (caption, grid.note) if each]
    definitions = [_FOREIGN] * any(r"\fogchar{" in line for line in lines)
    return "\n".join([*comments, *definitions, *lines, r"\end{tabular}", ""])


def _heading(text: str, side: str) -> str:
    """On several lines, so that the table is no wider than its numbers make it."""
    lines = textwrap.wrap(text, _HEADING_WIDTH, break_long_words=False, break_on_hyphens=False)
    stacked = r"\\".join(map(_escaped, lines))
    return rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{stacked}\end{{tabular}}" if len(lines) > 1 else stacked


def _cell(text: str, side: str) -> str:
    if side == "l":
        return _escaped(text)
    text = re.sub(r"e([+-]\d+)", lambda found: rf"$\times10^{{{int(found[1])}}}$", _escaped(text))
    return "--" if text == "-" else re.sub(r"^-", "$-$", text).replace("inf", r"$\infty$")


def _escaped(text: str) -> str:
    letters = "".join(map(_letter, unicodedata.normalize("NFC", _printable(text))))
    return re.sub(r"([-',])(?=\1)", r"\1{}", letters)  # or two would merge into a dash or a quotation mark


def _letter(letter: str) -> str:
    if letter in _ONLY_IN_T1:
        return rf"{{\ifdefined\Umathchar\else\fontencoding{{T1}}\selectfont\fi {letter}}}"
    if letter in _ESCAPES or letter.isascii() or (letter.isalpha() and ord(letter) < 0x100):
        return _ESCAPES.get(letter, letter)
    return rf"\fogchar{{{letter}}}{{{ord(letter):04X}}}"


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)
