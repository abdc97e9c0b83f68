"""The cross-entropy method, by which a rule's few weights are searched in the box [-1, 1]^d."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from scenarios.model import Floats

ADMISSION_WEIGHT = 20.0
_PAIRS, _ELITE = 12, 6


def merit(admitted: Floats, objective: Floats, admission_weight: float = ADMISSION_WEIGHT) -> Floats:
    """-admission weight x the share not admitted - log(objective), whose differences have no unit."""
    return admission_weight * (admitted - 1) - np.log(objective + np.finfo(float).tiny)


class Search(NamedTuple):
    centre: Floats
    spread: Floats
    weights: Floats  # the result so far: a moving average of the centre, which wanders with the episodes

    @classmethod
    def around(cls, centre: Floats, spread: float) -> "Search":
        return cls(centre, np.full_like(centre, spread), centre)

    def generation(
        self, merits: Callable[[Floats], Floats], pace: float, rng: np.random.Generator
    ) -> "Search":
        """Move to the best of some sets of weights, which `merits` judges all at once."""
        steps = self.spread * rng.standard_normal((_PAIRS, len(self.centre)))
        tried = np.vstack([self.centre + steps, self.centre - steps]).clip(-1, 1)
        elite = tried[np.argsort(-merits(tried), kind="stable")[:_ELITE]]
        spread = np.sqrt(0.7 * self.spread**2 + 0.3 * ((elite - self.centre) ** 2).mean(axis=0))
        centre = elite.mean(axis=0)
        return Search(centre, spread, self.weights + pace * (centre - self.weights))
