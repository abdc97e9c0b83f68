"""Tiers, CPU and memory like those of the Google 2019 trace."""

from statistics import NormalDist

import numpy as np

from scenarios.model import Ints, Table
from scenarios.model.tables import TIERS

# Instances of the Google ClusterData 2019 sample (CC-BY 4.0), by tier: their share, and the quantiles of
# their sizes. The ends of the distribution are a quarter of the 5th percentile, and the largest seen.
TIER_SHARE = np.array([0.544, 0.093, 0.364])
_LEVELS = [-4, *map(NormalDist().inv_cdf, (0.05, 0.25, 0.5, 0.75, 0.95, 0.99)), 4]
_QUANTILES = {
    "cpu": [
        [0.0014, 0.0051, 0.0077, 0.016, 0.045, 0.084, 0.45],
        [0.0042, 0.0057, 0.010, 0.016, 0.032, 0.065, 0.58],
        [0.0002, 0.0052, 0.012, 0.022, 0.097, 0.17, 0.58],
    ],
    "memory": [
        [0.0010, 0.0026, 0.0040, 0.0092, 0.065, 0.19, 0.29],
        [0.0015, 0.0016, 0.0036, 0.0065, 0.033, 0.068, 0.26],
        [0.0003, 0.0013, 0.0020, 0.0074, 0.042, 0.078, 0.29],
    ],
}
_CORRELATION = 0.43  # between the normal scores of CPU and memory


def draw_sizes(count: int, present: Ints, rng: np.random.Generator) -> Table:
    tier = draw_tiers(count, present, rng)
    cpu, noise = rng.standard_normal((2, count))
    scores = {"cpu": cpu, "memory": _CORRELATION * cpu + np.sqrt(1 - _CORRELATION**2) * noise}
    table: Table = {"tier": tier}
    for resource, score in scores.items():
        table[resource] = np.empty(count)
        for code, quantiles in enumerate(_QUANTILES[resource]):
            curve = np.log([quantiles[0] / 4, *quantiles])
            table[resource][tier == code] = np.exp(np.interp(score[tier == code], _LEVELS, curve))
    return table


def draw_tiers(count: int, present: Ints, rng: np.random.Generator) -> Ints:
    """Among the tiers that are `present`."""
    share = TIER_SHARE * np.isin(np.arange(len(TIERS)), present)
    return rng.choice(len(TIERS), count, p=share / share.sum())
