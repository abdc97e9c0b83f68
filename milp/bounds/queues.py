"""The two bounds that count waiting, and how the work is shared between them."""

from milp.bounds.labels import Labels
from milp.bounds.passages import Passages
from milp.rounds import Round
from milp.standing import Standing
from scenarios.model import Floats

_REFINE_AT = (1000, 10_000)  # a round's work for each request, at which the cells are halved


class QueueBounds:
    def __init__(self, standing: Standing) -> None:
        # How far a typical request is above its least value sets the scale of the prices.
        self._standing, self._excess = standing, standing.excess
        self._passages, self._refined = Passages(standing, self._excess), 0
        self._labels: Labels | None = None

    def open(self, stretch: Round) -> Floats:
        """Find first prices, and what they charge for each option."""
        self._standing.bound_sum(self._passages.climb(stretch))
        return self._passages.charges()

    def climb(self, stretch: Round) -> None:
        """Labels are stronger on single cores, but slower to rise. In the end, the one that lags is left."""
        standing, passages = self._standing, self._passages
        if not self._labels and Labels.applies_to(standing):
            self._labels = Labels(standing, self._excess, passages.payments(stretch.budget))
        if labels := self._labels:
            share = 1 if labels.best > passages.best else 0.7 if stretch.number < 3 else 0
            standing.bound_sum(labels.climb(stretch.part(share)))
            if share == 1:
                return
        if self._refined < sum(stretch.work >= each * standing.count for each in _REFINE_AT):
            self._refined += 1
            passages.refine()
        standing.bound_sum(passages.climb(stretch.part(1)))
