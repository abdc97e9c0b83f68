"""Means over seeds with 95% Student-t intervals, and differences paired by seed."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

_ROUNDING = 1e-9


class Estimate(NamedTuple):
    mean: float
    ci95: float  # half the interval's width; NaN from one seed
    seeds: int


def estimate(values: np.ndarray) -> Estimate:
    """Seeds on which the figure has no value are left out."""
    values = values[~np.isnan(values)]
    count = len(values)
    if count < 2 or not np.isfinite(values).all():
        return Estimate(float(values.mean()) if count else math.nan, math.nan, count)
    return Estimate(
        float(values.mean()), float(stdtrit(count - 1, 0.975) * values.std(ddof=1) / count**0.5), count
    )


def metric_columns(summary: pd.DataFrame, keys: Sequence[str] = ()) -> list[str]:
    return [str(name) for name in summary.select_dtypes("number") if name != "seed" and name not in keys]


def means(summary: pd.DataFrame, keys: Sequence[str] = ("policy",)) -> pd.DataFrame:
    """A row for each group and metric, with the groups in their first order."""
    metrics, rows = metric_columns(summary, keys), []
    for group, runs in summary.groupby(list(keys), sort=False):
        values = runs[metrics].to_numpy(float).T
        rows += [(*group, metric, *estimate(column)) for metric, column in zip(metrics, values, strict=True)]
    return pd.DataFrame(rows, columns=[*keys, "metric", *Estimate._fields])


def differences(summary: pd.DataFrame, metrics: Sequence[str]) -> pd.DataFrame:
    """For each pair of policies and each metric, the later policy minus the earlier, on the same seeds."""
    rows = []
    for metric in metrics:
        by_seed = summary.pivot(index="seed", columns="policy", values=metric)
        for baseline, policy in itertools.combinations(summary["policy"].unique(), 2):
            paired = (by_seed[policy] - by_seed[baseline]).to_numpy(float)
            rounding = _ROUNDING * np.abs(np.nan_to_num(by_seed[baseline].to_numpy(float), posinf=0))
            found = estimate(np.where(np.abs(paired) <= rounding, 0, paired))
            rows.append((policy, baseline, metric, *found, _verdict(found)))
    return pd.DataFrame(
        rows, columns=["policy", "baseline", "metric", "difference", "ci95", "seeds", "verdict"]
    )


def _verdict(difference: Estimate) -> str:
    if not math.isfinite(difference.mean):
        return "not comparable"
    if difference.seeds < 2:
        return "one seed: no interval"
    if difference.mean == difference.ci95 == 0:
        return "the same"
    if abs(difference.mean) <= difference.ci95:
        return "within the noise"
    return "lower" if difference.mean < 0 else "higher"
