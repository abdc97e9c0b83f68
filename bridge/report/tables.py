"""The tables that the terminal, the page and LaTeX all show, as grids of text."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from bridge.report.quantities import Describe, quantity
from scenarios.model import Objective

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Grid:
    header: list[str]
    rows: list[list[str]]
    labels: int = 1  # how many columns at the left are text; the others are numbers


def gap_columns(objective: Objective) -> list[str]:
    """The gaps of what the scenario optimises, each with its slack."""
    return [*objective.gap, "admission_gap", "admission_uncertainty"]


def headline_columns(objective: Objective, runs: Sequence[Mapping[str, Any]]) -> list[str]:
    """The objective's figures, then those that the runs make meaningful, and last the policies' own."""
    columns = [*gap_columns(objective), "admitted", *objective.figures, "response_time_mean"]
    columns += ["response_time_p95"] * objective.timed
    columns += ["late_rate"] * any(not math.isnan(run["late_rate"]) for run in runs)
    columns += [name for name in ("dropped", "unfinished") if any(run[name] for run in runs)]
    return list(dict.fromkeys([*columns, *(name for run in runs for name in own_metrics(run))]))


def own_metrics(run: Mapping[str, Any]) -> list[str]:
    """The names that a policy's `metrics` added to a summary, where they follow `training_time`."""
    return (names := list(run))[names.index("training_time") + 1 :]


def shown_name(run: Mapping[str, Any]) -> str:
    """How tables and figures name a run's policy."""
    return f"{run['policy']} (offline)" if run["offline"] else run["policy"]


def means_grid(
    means: "pd.DataFrame", keys: Sequence[str], metrics: Sequence[str], describe: Describe = quantity
) -> Grid:
    rows = []
    for group, part in means.groupby(list(keys), sort=False):
        found = dict(zip(part["metric"], zip(part["mean"], part["ci95"], strict=True), strict=True))
        cells = [_cell(describe, metric, *found.get(metric, (math.nan, math.nan))) for metric in metrics]
        rows.append([*map(str, group), *cells])
    return Grid([*keys, *(describe(metric).heading for metric in metrics)], rows, len(keys))


def differences_grid(
    differences: "pd.DataFrame", baseline: str, metrics: Sequence[str], describe: Describe = quantity
) -> Grid:
    rows = []
    for policy, part in differences[differences["baseline"] == baseline].groupby("policy", sort=False):
        found = {row["metric"]: row for row in part.to_dict("records")}
        row = [str(policy)]
        for metric in metrics:
            each = found[metric]
            row += [describe(metric).show(each["difference"], each["ci95"], signed=True), each["verdict"]]
        rows.append(row)
    return Grid(
        [
            f"minus {baseline}, by seed",
            *(word for metric in metrics for word in (describe(metric).heading, "verdict")),
        ],
        rows,
    )


def remarks(
    runs: Sequence[Mapping[str, Any]], objective: Objective, seeds: int, same_traffic: bool
) -> list[str]:
    """What a reader must know to read the numbers rightly."""
    said = [
        f"Gaps are measured from proven bounds: on admissions, and on the objective ({objective}) for the "
        "same requests. The true distance from the optimum may be smaller by the slack."
    ]
    if objective.timed and any(run["engine"] == "ifogsim-stock" for run in runs):
        said.append("The objective's gap is that of the placements on exact queues, not on the stock device.")
    if seeds == 1:
        said.append("One seed gives no interval, so a difference may be noise.")
    else:
        said.append(f"± is the 95% interval over {seeds} seeds.")
    if seeds > 1 and same_traffic:
        said.append("The requests are fixed, so the intervals cover only the policies' own randomness.")
    if any(run["offline"] for run in runs):
        said.append("An offline policy planned with every request known in advance, as no gateway could.")
    if in_sample := dict.fromkeys(run["policy"] for run in runs if run["in_sample"]):
        said.append(f"In-sample: {', '.join(in_sample)} saw graded requests beforehand; train on others.")
    if unknown := dict.fromkeys(run["policy"] for run in runs if run["in_sample"] is None):
        said.append(f"It is not known whether {', '.join(unknown)} trained on the graded requests.")
    if any(run["dropped"] for run in runs):
        said.append("A dropped request counts as admitted and late, and as having taken its deadline.")
    if any(run["unfinished"] for run in runs):
        said.append("Unfinished requests were admitted but never answered; response times leave them out.")
    return said


def _cell(describe: Describe, metric: str, mean: float, interval: float) -> str:
    return describe(metric).show(mean, math.nan if metric.endswith("_uncertainty") else interval)
