"""A grid as a LaTeX table. It needs `booktabs`."""

from bridge.report.tables import Grid

_ESCAPES = str.maketrans(
    {symbol: "\\" + symbol for symbol in "&%$#_{}"}
    | {symbol: f"{{{symbol}}}" for symbol in "[]*"}  # after a row's end these would be read as its options
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "\n": " ",
    }
)


def tabular(grid: Grid, caption: str) -> str:
    columns = "l" * grid.labels + "r" * (len(grid.header) - grid.labels)
    header, *rows = (
        " & ".join(cell.translate(_ESCAPES) for cell in row) + r" \\" for row in [grid.header, *grid.rows]
    )
    lines = [
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        header,
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join([f"% {' '.join(caption.split())}", *lines, ""])
