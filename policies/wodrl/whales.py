"""Level two: the whale optimisation algorithm of Mirjalili and Lewis (2016), in the box [-1, 1]^d."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from scenarios.model import Floats

Losses = Callable[[Floats], Floats]
"""Judges a whole population at once: whales x dimensions in, a loss per whale out."""


@dataclass(frozen=True, eq=False)
class Population:
    """The whales, and the best position that any of them has held."""

    whales: Floats
    best: Floats
    loss: float

    @classmethod
    def around(cls, seed: Floats, size: int, losses: Losses, rng: np.random.Generator) -> "Population":
        """Lines 17-18: the first whale is `seed`, and the others lie ever further from it."""
        anywhere = rng.uniform(-1, 1, (size, len(seed)))
        whales = seed + np.linspace(0, 1, size)[:, None] * (anywhere - seed)
        return cls(whales, seed, np.inf)._moved_to(whales, losses)

    def hunt(self, progress: float, losses: Losses, rng: np.random.Generator) -> "Population":
        """Lines 21-28: move every whale once. `progress` runs from 0 to 1 over the search."""
        whales, best = self.whales, self.best
        (r1, r2, r3), coin = rng.random((3, *whales.shape)), rng.random((len(whales), 1))
        a = 2 * (1 - progress)
        reach, pull, turn = a * (2 * r1 - 1), 2 * r2, 2 * r3 - 1  # A, C and l
        # Encircle the best whale while |A| < 1; otherwise search around a random one.
        stranger = whales[rng.integers(len(whales), size=len(whales))]
        prey = np.where(abs(reach) < 1, best, stranger)
        # X = X* - A |C X* - X|
        encircled = prey - reach * abs(pull * prey - whales)
        # The bubble net: a logarithmic spiral about the best whale, X = X* + |X* - X| e^l cos(2 pi l).
        spiralled = best + abs(best - whales) * np.exp(turn) * np.cos(2 * np.pi * turn)
        return self._moved_to(np.where(coin < 0.5, encircled, spiralled).clip(-1, 1), losses)

    def _moved_to(self, whales: Floats, losses: Losses) -> "Population":
        loss = losses(whales)
        first = loss.argmin()
        if loss[first] < self.loss:
            return Population(whales, whales[first], float(loss[first]))
        return Population(whales, self.best, self.loss)
