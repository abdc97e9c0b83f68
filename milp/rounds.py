"""How long one round of a search lasts."""

from collections.abc import Iterator

from milp.budget import Budget

_RESERVE = 0.03  # the share of the last round's time that is left for checking its result


class Round:
    """It lasts for an amount of `work`, so that it repeats exactly; or, if `last`, until the time is up.

    A unit of work takes about as long as playing one request on one station.
    """

    def __init__(self, number: int, work: float, budget: Budget, last: bool = False) -> None:
        self.number, self.work, self.budget, self.last = number, work, budget, last
        self.done = 0.0

    def part(self, share: float) -> "Round":
        """The next stretch of it, which has this share of what is left."""
        budget = self.budget.part(share) if self.last else self.budget
        part = Round(self.number, (self.work - self.done) * share, budget, self.last)
        self.done += part.work
        return part

    def progress(self) -> Iterator[float]:
        """From 0 towards 1. The caller adds to `done` between any two."""
        began = self.budget.left
        while (left := self.budget.left) > 0:
            share = (1 - left / began) / (1 - _RESERVE) if self.last else self.done / max(self.work, 1)
            if share >= 1:
                return
            yield share
