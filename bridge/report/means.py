"""Means with their intervals, and which of them tell the policies apart."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from bridge.report.quantities import Describe, Quantity
from scenarios.model import Floats

if TYPE_CHECKING:
    import pandas as pd

BARS, SLIGHT = 0.03, 0.002
"""Shares of the greatest value: by which bars look unequal, and by which points on a narrower axis do."""

_VISIBLE_POINTS = 0.05  # for a percentage


@dataclass(frozen=True)
class Means:
    """A group is a policy's shown name, after the values of any axes."""

    keys: Sequence[str]  # what a group consists of
    estimates: Mapping[tuple[Any, ...], Mapping[str, tuple[float, float]]]  # by group, and then by metric
    describe: Describe

    @classmethod
    def of(
        cls, table: "pd.DataFrame", axes: Sequence[str], names: Mapping[str, str], describe: Describe
    ) -> Self:
        """From the rows of means.csv."""
        estimates: dict[tuple[Any, ...], dict[str, tuple[float, float]]] = {}
        columns = (table[name].tolist() for name in (*axes, "policy", "metric", "mean", "ci95"))
        for *at, policy, metric, mean, interval in zip(*columns, strict=True):
            estimates.setdefault((*at, names[policy]), {})[metric] = mean, interval
        return cls([*axes, "policy"], estimates, describe)

    @property
    def policies(self) -> list[str]:
        """Of each group."""
        return [group[-1] for group in self.estimates]

    def stored(self, metric: str) -> Floats:
        """2 x groups: the means, and their intervals. NaN stands for none."""
        return np.array([each.get(metric, (math.nan, math.nan)) for each in self.estimates.values()], float).T

    def shown(self, metric: str) -> Floats:
        """The same in the unit that a reader sees."""
        return self.stored(metric) * self.describe(metric).factor

    def telling(self, metrics: Iterable[str], share: float = BARS) -> list[str]:
        """Those whose means a figure would show to differ."""
        return [
            name
            for name in dict.fromkeys(metrics)
            if differs(self.shown(name)[0], self.describe(name), share)
        ]


def differs(values: Floats, quantity: Quantity, share: float = BARS) -> bool:
    """Whether the eye could tell some of these apart along their first axis."""
    if not np.isfinite(values).any():
        return False
    values = np.where(np.isfinite(values), values, np.nan)
    spread = np.nanmax(np.fmax.reduce(values) - np.fmin.reduce(values))
    return spread > max(share * np.nanmax(np.abs(values)), _VISIBLE_POINTS * (quantity.unit == "%"))
