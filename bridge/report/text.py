"""Tables for the terminal."""

import textwrap
from collections.abc import Iterable, Mapping
from typing import Any

from bridge.report.quantities import quantity
from bridge.report.tables import Grid, headline_columns, remarks, shown_name
from scenarios.errors import WARNING
from scenarios.model import Objective
from scenarios.simulation.metrics import REASONS


def aligned(grid: Grid) -> str:
    lines = [grid.header, *grid.rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if index < grid.labels else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(line, widths, strict=True))
        ).rstrip()
        for line in lines
    )


def wrapped(sentences: Iterable[str]) -> str:
    """One paragraph, and then each warning in its own."""
    said = list(sentences)
    warnings = [each for each in said if each.startswith(WARNING)]
    paragraphs = [" ".join(each for each in said if each not in warnings), *warnings]
    return "\n\n".join(textwrap.fill(each, 100) for each in paragraphs if each)


def run_table(summary: Mapping[str, Any], objective: Objective) -> str:
    failures = [reason for reason in REASONS if summary[reason]]
    metrics = dict.fromkeys(
        [
            *headline_columns(objective, [summary]),
            "energy",
            "utilisation",
            "requests",
            *failures,
            "unfinished",
        ]
    )
    rows = [
        [
            ("  of which " if "uncertainty" in name else "") + quantity(name).heading,
            quantity(name).show(summary[name]),
        ]
        for name in metrics
    ]
    title = f"{shown_name(summary)} on {summary['scenario']}, seed {summary['seed']}"
    table = aligned(Grid(["engine", summary["engine"]], rows))
    return f"{title}\n\n{table}\n\n{wrapped(remarks([summary], objective, 1, False))}"
