"""Branch and price: branch and bound on where requests go, with the bound of `patterns` in each branch."""

import heapq
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from milp.bounds import simplex
from milp.bounds.bracket import Bracket
from milp.bounds.dual import priced_options
from milp.bounds.knapsack import pack_each
from milp.bounds.patterns import Patterns
from milp.budget import Budget
from scenarios.model import UNPLACED, Bools, Floats
from scenarios.simulation.jit import is_compiled

_SLACK = 1e-12
"""More than the rounding in a sum of shares, so that whatever the ledger takes also fits here."""
_MOST_OPEN = 50_000
"""With so many branches waiting, the tree stops growing: each holds some kilobytes."""
_WORK = 500_000, 500_000_000
"""The least that a branch counts for, and what its bound may always take."""


class _Branch(NamedTuple):
    bound: float
    number: int  # breaks ties
    allowed: Bools  # options x requests
    rewards: Floats  # the parent's
    patterns: np.ndarray  # the parent's, packed into bits


def compiled() -> bool:
    return is_compiled(pack_each) and is_compiled(simplex.solve)


class Tree:
    """It seeks the most admissions until those are proven, and a new one then seeks the least cost.

    Declining is one more node, which holds as many requests as may be declined.
    """

    def __init__(self, bracket: Bracket, gap: float) -> None:
        group, self._bracket, self._gap = bracket.group, bracket, gap
        self.seeks_admissions = not bracket.admissions_proven
        if self.seeks_admissions:
            cost, dual, self._unit = group.no_cost, bracket.admission_dual, float(bracket.declined)
        else:
            cost, dual, self._unit = group.cost, bracket.cost_dual, bracket.best.cost
        declining = np.full(len(group), float(self.seeks_admissions) if bracket.declined else np.inf)
        self._cost = np.vstack([cost, declining]) / self._unit
        held = group.size * np.diff(group.span, axis=0) / group.room
        size = np.vstack([held, np.ones((1, *group.size.shape))])
        size[-1] /= max(bracket.declined, 1)
        self._size = size.transpose(0, 2, 1).copy()
        self._weight = ((group.size / group.typical_size).sum(axis=0) + 1e-3) ** 2
        rewards = self._cost.min(axis=0)
        if dual is not None:
            decline = dual.decline if bracket.declined else np.inf
            rewards = priced_options(group, cost, dual.prices, decline).min(axis=0) / self._unit
        self._numbers = itertools.count()
        none = np.packbits(np.zeros((0, sum(self._cost.shape)), bool), axis=1)
        self._open = [_Branch(0.0, 0, np.isfinite(self._cost), rewards, none)]
        self._work = 0

    def grow(self, work: float, budget: Budget) -> None:
        """Take the branch of least bound and follow it down, until so much more work is done."""
        until, branch = self._work + work, None
        while (branch or self._open) and len(self._open) < _MOST_OPEN:
            if self._work >= until or budget.spent:
                break
            branch = branch or heapq.heappop(self._open)
            children = self._split(branch, max(work, _WORK[1]), budget) if branch.bound < self._cutoff else []
            hopeful = children and (
                not self._open or 2 * children[-1].bound < self._open[0].bound + self._cutoff
            )
            branch = children.pop() if hopeful else None
            for child in children:
                heapq.heappush(self._open, child)
        if branch:
            heapq.heappush(self._open, branch)
        bound = min([self._cutoff, *(each.bound for each in self._open[:1])]) * self._unit
        (self._bracket.bound_declines if self.seeks_admissions else self._bracket.bound_cost)(bound)

    @property
    def _cutoff(self) -> float:
        """A branch with this bound holds no plan that is better by enough to matter. It never rises."""
        if self.seeks_admissions:
            return (self._bracket.declined - 0.999) / self._unit
        return self._bracket.best.cost / (1 + self._gap / 2) / self._unit

    def _split(self, branch: _Branch, work: float, budget: Budget) -> list[_Branch]:
        """The parts of a branch that may hold a better plan, the most promising last."""
        allowed = branch.allowed.copy()
        self._work += _WORK[0]
        if (room := self._propagate(allowed)) is None:
            return []
        if not (free := allowed.sum(axis=0) > 1).any():
            self._offer(allowed)
            return []
        paid, kept = float(self._cost[allowed & ~free].sum()), np.append(free, np.ones(len(allowed), bool))
        size = np.ascontiguousarray(self._size[:, free] / room[:, None])
        relaxed = Patterns(np.where(allowed, self._cost, np.inf)[:, free].copy(), size, branch.rewards[free])
        shares, given = allowed.astype(float), np.where(allowed, branch.bound, np.inf)
        if paid + relaxed.bound < self._cutoff:
            known = np.unpackbits(branch.patterns, axis=1, count=len(kept)).view(bool)[:, kept]
            relaxed.ascend(_still_fitting(known, allowed[:, free], size), self._cutoff - paid, work, budget)
        if paid + relaxed.bound < self._cutoff:
            useful, shares[:, free] = relaxed.useful()
            self._offer(shares)
        if paid + relaxed.bound < self._cutoff and not budget.spent:
            given[:, free] = np.maximum(given[:, free], paid + relaxed.bounds_given(self._cutoff - paid))
        self._work += relaxed.work
        if (bound := max(paid + relaxed.bound, float(given.min(axis=0).max()))) >= self._cutoff:
            return []
        rewards, patterns = branch.rewards.copy(), np.zeros((len(useful), len(kept)), bool)
        rewards[free], patterns[:, kept] = relaxed.rewards, useful
        packed = np.packbits(patterns, axis=1)
        return [
            _Branch(max(bound, least), -next(self._numbers), part, rewards, packed)
            for part, least in self._halves(shares, given)
        ]

    def _halves(self, shares: Floats, given: Floats) -> Iterator[tuple[Bools, float]]:
        """A large request that the LP splits stays off the node with most of it, or goes there."""
        allowed = given < self._cutoff
        shares = np.where(allowed, shares, -1)
        doubt = (1 - shares.max(axis=0).clip(0, 0.999)) * self._weight
        request = int(np.where(allowed.sum(axis=0) > 1, doubt, -1).argmax())
        there = np.arange(len(allowed)) == shares[:, request].argmax()
        for choice in (allowed[:, request] & ~there, there):
            if choice.any():
                part = allowed.copy()
                part[:, request] = choice
                yield part, float(given[choice, request].min())

    def _propagate(self, allowed: Bools) -> Floats | None:
        """Rule out what does not fit beside the settled requests. Gives the room left, if they fit."""
        while True:
            choices = allowed.sum(axis=0)
            room = 1 + _SLACK - np.einsum("fs,fsr->fr", allowed & (choices == 1), self._size)
            if not choices.all() or (room < 0).any():
                return None
            too_large = allowed & (choices > 1) & (self._size > room[:, None]).any(axis=2)
            if not too_large.any():
                return room + _SLACK
            allowed &= ~too_large

    def _offer(self, shares: np.ndarray) -> None:
        choice = shares.argmax(axis=0)
        if self._cost[choice, np.arange(len(choice))].sum() < self._cutoff and shares.max(axis=0).min() > 0.5:
            self._bracket.offer(np.where(choice == len(shares) - 1, UNPLACED, choice))


def _still_fitting(patterns: Bools, allowed: Bools, size: Floats) -> Bools:
    """The patterns without the requests that are no longer allowed, if they then fit."""
    count = allowed.shape[1]
    node = patterns[:, count:].argmax(axis=1)
    patterns[:, :count] &= allowed[node]
    fits = (np.einsum("ps,psr->pr", patterns[:, :count], size[node]) <= 1).all(axis=1)
    return np.ascontiguousarray(patterns[fits])
