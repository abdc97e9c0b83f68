"""When to stop: at a deadline, or when another thread says so."""

import math
from time import monotonic


class Budget:
    """The time that is left, shared by all the threads of one search."""

    def __init__(self, seconds: float = math.inf) -> None:
        self._deadline = monotonic() + seconds

    @property
    def left(self) -> float:
        """Seconds to the deadline; negative after it."""
        return self._deadline - monotonic()

    @property
    def spent(self) -> bool:
        return self.left <= 0

    @property
    def nearly_spent(self) -> bool:
        """Too little is left to wait for Numba's compiler, which nothing interrupts."""
        return self.left < 1.5

    def stop(self) -> None:
        self._deadline = min(self._deadline, monotonic())
