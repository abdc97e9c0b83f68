import numpy as np
import pandas as pd
import pytest
from scipy import stats

from bridge.studies import statistics


def runs(**costs):
    rows = [(policy, seed, cost) for policy, values in costs.items() for seed, cost in enumerate(values)]
    return pd.DataFrame(rows, columns=["policy", "seed", "cost"])


def test_the_interval_is_students():
    (row,) = statistics.means(runs(a=[1, 2, 6])).itertuples()
    assert (row.mean, row.ci95, row.seeds) == pytest.approx((3, 4.302653 * np.sqrt(7 / 3), 3))


def test_differences_are_paired_as_scipy_pairs_them():
    first, second = [10, 50, 90, 130], [11, 52, 91.5, 131]
    (row,) = statistics.differences(runs(a=first, b=second), ["cost"]).itertuples()
    interval = stats.ttest_rel(second, first).confidence_interval()
    assert (row.difference - row.ci95, row.difference + row.ci95) == pytest.approx(interval)
    assert (row.policy, row.baseline, row.verdict) == ("b", "a", "higher")


@pytest.mark.parametrize(
    ("other", "verdict"),
    [
        ([0, 1.1, 2], "lower"),
        ([2, 1, 4], "within the noise"),
        ([1, 2, 3 + 1e-13], "the same"),
        ([np.inf] * 3, "not comparable"),
    ],
)
def test_verdicts(other, verdict):
    assert statistics.differences(runs(a=[1, 2, 3], b=other), ["cost"])["verdict"].item() == verdict


def test_one_seed_gives_no_interval():
    summary = runs(a=[1], b=[2])
    assert statistics.means(summary)["ci95"].isna().all()
    assert statistics.differences(summary, ["cost"])["verdict"].item() == "one seed: no interval"
