"""When to stop: at a deadline, or when another thread says so."""

import math
from time import monotonic


class Budget:
    """The time that is left, shared by all the threads of one search."""

    def __init__(self, seconds: float = math.inf, whole: "Budget | None" = None) -> None:
        self._deadline, self._whole = monotonic() + seconds, whole

    @property
    def left(self) -> float:
        """Seconds to the deadline; negative after it."""
        return min(self._deadline - monotonic(), self._whole.left if self._whole else math.inf)

    @property
    def spent(self) -> bool:
        return self.left <= 0

    @property
    def nearly_spent(self) -> bool:
        """Too little is left to wait for Numba's compiler, which nothing interrupts."""
        return self.left < 1.5

    def stop(self) -> None:
        self._deadline = min(self._deadline, monotonic())

    def part(self, share: float) -> "Budget":
        """A share of what is left, which also ends when this one is stopped."""
        return Budget(max(self.left, 0) * share, self)
