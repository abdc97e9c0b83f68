"""The tables that the terminal, the page and LaTeX all show, as grids of text."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from bridge.report.quantities import quantity
from scenarios.model import Objective

if TYPE_CHECKING:
    import pandas as pd

_GAPS = ["admission_gap", "admission_uncertainty", "cost_gap", "cost_uncertainty"]
_WITHOUT_INTERVAL = ("admission_uncertainty", "cost_uncertainty", "response_time_bound")


@dataclass(frozen=True)
class Grid:
    header: list[str]
    rows: list[list[str]]
    labels: int = 1  # how many columns at the left are text; the others are numbers


def headline_columns(objective: Objective) -> list[str]:
    times = ["response_time_mean"] + ["response_time_bound", "response_time_p95"] * objective.timed
    return [*_GAPS, "admitted", "cost", *times]


def headline_grid(means: "pd.DataFrame", objective: Objective) -> Grid:
    unfinished = means.loc[means["metric"] == "unfinished", "mean"].any()
    return means_grid(means, ["policy"], headline_columns(objective) + ["unfinished"] * bool(unfinished))


def means_grid(means: "pd.DataFrame", keys: Sequence[str], metrics: Sequence[str]) -> Grid:
    rows = []
    for group, part in means.groupby(list(keys), sort=False):
        found = dict(zip(part["metric"], zip(part["mean"], part["ci95"], strict=True), strict=True))
        cells = [_cell(metric, *found.get(metric, (math.nan, math.nan))) for metric in metrics]
        rows.append([*map(str, group), *cells])
    return Grid([*keys, *(quantity(metric).heading for metric in metrics)], rows, len(keys))


def differences_grid(differences: "pd.DataFrame", baseline: str, objective: Objective) -> Grid:
    metrics, rows = objective.headline[:2], []
    for policy, part in differences[differences["baseline"] == baseline].groupby("policy", sort=False):
        found = {row["metric"]: row for row in part.to_dict("records")}
        row = [str(policy)]
        for metric in metrics:
            each = found[metric]
            row += [quantity(metric).show(each["difference"], each["ci95"], signed=True), each["verdict"]]
        rows.append(row)
    return Grid(
        [
            f"minus {baseline}, by seed",
            *(word for metric in metrics for word in (quantity(metric).heading, "verdict")),
        ],
        rows,
    )


def remarks(runs: Sequence[Mapping[str, Any]], seeds: int, same_traffic: bool) -> list[str]:
    """What a reader must know to read the numbers rightly."""
    said = [
        "Gaps are measured from proven bounds: on admissions, and on the cost of the same requests. "
        "The true distance from the optimum may be smaller by the slack."
    ]
    if any("response_time_bound" in run for run in runs):
        said.append("Alone is the mean response if each request ran by itself on its best node.")
    if seeds == 1:
        said.append("One seed gives no interval, so a difference may be noise.")
    else:
        said.append(f"± is the 95% interval over {seeds} seeds.")
    if seeds > 1 and same_traffic:
        said.append("The requests are fixed, so the intervals cover only the policies' own randomness.")
    if in_sample := dict.fromkeys(run["policy"] for run in runs if run["in_sample"]):
        said.append(f"In-sample: {', '.join(in_sample)} saw graded requests beforehand; train on others.")
    if unknown := dict.fromkeys(run["policy"] for run in runs if run["in_sample"] is None):
        said.append(f"It is not known whether {', '.join(unknown)} trained on the graded requests.")
    if any(run["unfinished"] for run in runs):
        said.append("Unfinished requests were admitted but never answered; response times leave them out.")
    return said


def _cell(metric: str, mean: float, interval: float) -> str:
    return quantity(metric).show(mean, math.nan if metric in _WITHOUT_INTERVAL else interval)
