"""The tables that the terminal, the page and LaTeX all show, as grids of text."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from bridge.report.means import Means
from bridge.report.quantities import Describe

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Grid:
    header: list[str]
    rows: list[list[str]]
    labels: int = 1  # how many columns at the left are text; the others are numbers
    note: str = ""  # what stands in for the columns that were left out


def means_grid(means: Means, metrics: Iterable[str], always: Collection[str] = ()) -> Grid:
    """A column that is the same all the way down becomes a note, unless it is `always` wanted.

    In a table of one row, only a zero does. A column with no value at all is left out.
    """
    columns, same = [], []
    for metric in dict.fromkeys(metrics):
        quantity, (values, intervals) = means.describe(metric), means.stored(metric)
        if metric.endswith("_uncertainty"):
            intervals = intervals * math.nan
        cells = list(map(quantity.show, values, intervals))
        if set(cells) == {"-"}:
            continue
        if metric in always or len(set(cells)) > 1 or (len(cells) == 1 and cells != ["0"]):
            columns.append([quantity.heading, *cells])
        else:
            unit = quantity.unit if quantity.unit == "%" else f" {quantity.unit}".rstrip()
            same.append(f"{quantity.label} {cells[0]}{unit}")
    labels = zip(means.keys, *([str(each) for each in group] for group in means.estimates), strict=True)
    header, *rows = map(list, zip(*labels, *columns, strict=True))
    opening = "In every row" if len(rows) > 1 else "Also"
    return Grid(header, rows, len(means.keys), f"{opening}: {'; '.join(same)}." if same else "")


def differences_grid(
    differences: "pd.DataFrame", names: Mapping[str, str], metrics: Sequence[str], describe: Describe
) -> Grid:
    """Each policy against the first, on those metrics in which any of them differs from it."""
    baseline, *others = names
    rows = differences[differences["baseline"] == baseline].to_dict("records")
    found = {(row["policy"], row["metric"]): row for row in rows}
    grid = Grid([f"minus {names[baseline]}, by seed"], [[names[policy]] for policy in others])
    for metric in metrics:
        paired, quantity = [found.get((policy, metric)) for policy in others], describe(metric)
        if any(each and abs(each["difference"]) > 0 for each in paired) or (
            metric == metrics[0] and all(paired)
        ):
            grid.header.extend([quantity.heading, "verdict"])
            for row, each in zip(grid.rows, filter(None, paired), strict=True):
                row += [quantity.show(each["difference"], each["ci95"], signed=True), each["verdict"]]
    return grid
