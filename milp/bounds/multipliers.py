"""Raising a Lagrangian bound by subgradient steps. Any multipliers give a true bound, so keep the best."""

from abc import ABC, abstractmethod

import numpy as np

from milp.rounds import Round
from scenarios.model import Floats

_ROUNDING = 1e-11
"""More than the relative error of the sums in a bound."""
_MEMORY = 0.7  # the weight of earlier slopes in a step's direction
_FIRST_STEP, _LAST_STEP = 0.3, 0.01  # in units of `scale`
_CALMER = 3  # each climb takes smaller steps than the last
_SETTLED = 0.6


class Relaxation(ABC):
    """A bound on the sum of the requests' values, as a concave function of some multipliers."""

    def __init__(
        self, start: Floats, scale: Floats | float, lowest: Floats | float, highest: Floats | float
    ) -> None:
        self.best, self.at, self._scale, self._range = -np.inf, start, scale, (lowest, highest)
        self._climbs = 0

    @abstractmethod
    def evaluate(self, multipliers: Floats, slope: Floats, stretch: Round) -> tuple[float, float]:
        """What the requests pay, and what is refunded. It fills in `slope`, and adds to `stretch.done`."""

    def climb(self, stretch: Round) -> float:
        """The steps shrink. The mean of the later points is tried too, as it is often better than any."""
        at, (slope, direction, total), summed = self.at.copy(), np.zeros((3, len(self.at))), 0
        first, self._climbs = _FIRST_STEP / _CALMER**self._climbs, self._climbs + 1
        for progress in stretch.progress():
            self._try(at, slope, stretch)
            direction += (1 - _MEMORY) * (slope - direction)
            at += first * (_LAST_STEP / _FIRST_STEP) ** progress * self._scale * direction
            np.clip(at, *self._range, out=at)
            if progress > _SETTLED:
                total, summed = total + at, summed + 1
        if summed:
            self._try(np.clip(total / summed, *self._range), slope, stretch)
        return self.best

    def _try(self, at: Floats, slope: Floats, stretch: Round) -> None:
        paid, refund = self.evaluate(at, slope, stretch)
        # bound = paid - refund
        if (bound := paid - refund - _ROUNDING * (abs(paid) + refund)) > self.best:
            self.best, self.at = bound, at.copy()
