"""Raising a Lagrangian bound by subgradient steps. Any multipliers give a true bound, so keep the best."""

from abc import ABC, abstractmethod

import numpy as np

from milp.rounds import Round
from scenarios.model import Floats

_ROUNDING = 1e-11
"""More than the relative error of the sums in a bound."""
_MEMORY = 0.7  # the weight of earlier slopes in a step's direction
_FIRST_STEP, _LAST_STEP = 0.3, 0.004  # in units of `scale`


class Relaxation(ABC):
    """A bound on the sum of the requests' values, as a concave function of some multipliers."""

    def __init__(
        self, start: Floats, scale: Floats | float, lowest: Floats | float, highest: Floats | float
    ) -> None:
        self.best, self._at, self._scale, self._range = -np.inf, start, scale, (lowest, highest)

    @abstractmethod
    def evaluate(self, multipliers: Floats, slope: Floats, stretch: Round) -> tuple[float, float]:
        """What the requests pay, and what is refunded. It fills in `slope`, and adds to `stretch.done`."""

    def climb(self, stretch: Round) -> float:
        at, (slope, direction) = self._at.copy(), np.zeros((2, len(self._at)))
        first = _FIRST_STEP / (1 + stretch.number) ** 2
        for progress in stretch.progress():
            paid, refund = self.evaluate(at, slope, stretch)
            # bound = paid - refund
            if (bound := paid - refund - _ROUNDING * (abs(paid) + refund)) > self.best:
                self.best, self._at = bound, at.copy()
            direction += (1 - _MEMORY) * (slope - direction)
            at += first * (_LAST_STEP / _FIRST_STEP) ** progress * self._scale * direction
            np.clip(at, *self._range, out=at)
        return self.best
