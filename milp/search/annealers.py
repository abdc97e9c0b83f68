"""The state of an annealing: its kernel's arrays, and the settings that suit that kernel."""

from typing import Any

import numpy as np

from milp.bounds.dual import Dual, priced_options
from milp.budget import Budget
from milp.group import Group
from milp.search.leased_moves import find_partners, try_leased_changes
from milp.search.moves import THRESHOLDS, try_changes
from scenarios.model import UNPLACED, Floats, Ints
from scenarios.simulation.jit import is_compiled
from scenarios.simulation.ledger import TOLERANCE

_FAVOURITES = 24
_STEPS_PER_CALL = 2e6
"""A kernel cannot be interrupted, so it is given a few hundredths of a second of work at a time."""


def kind_for(group: Group) -> type["Annealer"]:
    return LeaseAnnealer if len(group.instants) > 1 else Annealer


def compiled(group: Group) -> bool:
    return is_compiled(kind_for(group).KERNEL)


class Annealer:
    """For one instant. Requests are sorted so that neighbours are good partners for a swap."""

    KERNEL: Any = staticmethod(try_changes)
    _TEMPERATURES = ((5e-3, 2.5e-4), (1e-3, 1e-4), (5e-2, 5e-4))
    """First and last, as shares of a typical priced cost. No pair always suits, so they take turns."""
    _LEAST_PENALTY = 0.015

    def __init__(
        self, group: Group, guide: Dual, decline: float, seed: int, budget: Budget, start: Ints | None = None
    ) -> None:
        self._rng, self._budget, self._decline = np.random.default_rng(seed), budget, decline
        priced = priced_options(group, group.cost, guide.prices, guide.decline)
        typical = float(priced.min(axis=0).mean()) or group.admission_value
        by_size = np.argsort(-(group.size / group.typical_size).sum(axis=0), kind="stable")
        self._order = order = group.requests.order if len(group.instants) > 1 else by_size
        priced = priced.T[order]
        priced += (priced + 1e-6 * typical) * self._rng.uniform(1e-9, 1e-5, priced.shape)  # breaks ties
        self._favourites = np.ascontiguousarray(np.argsort(priced, axis=1)[:, :_FAVOURITES])
        self._choice = self._favourites[:, 0].copy() if start is None else start[order] % priced.shape[1]

        self._cost, self._charge = priced, np.zeros_like(priced)  # `priced` has served, and may be large
        self._cost[:, :-1], self._cost[:, -1] = group.cost.T[order], decline
        self._charge[:, :-1] = group.holding.charges(guide.prices).T[order]
        held = group.size * (group.span[0] < group.span[1])
        self._size = np.vstack([(held / group.typical_size).T[order], np.zeros(len(group.size))]).copy()

        # Half the ledger's tolerance, so that an exact fit is taken and rounding cannot spoil it.
        excess = group.holding.loads(group.shares(self.plan)) - group.capacity * (1 + TOLERANCE / 2)
        endless = np.full((1, *group.shape[1:]), -1e200)
        self._excess = np.vstack([excess / group.typical_size, endless]).copy()
        self._price = np.vstack([guide.prices * group.typical_size, np.zeros_like(endless)]).copy()
        self._least_penalty = self._LEAST_PENALTY * typical / max(1.0, group.mean_span)
        self._penalty = np.full_like(self._excess, self._least_penalty)
        self._thresholds = self._rng.exponential(size=THRESHOLDS)
        # With many requests at once on a node, the LP's solution is nearly right and needs little stirring.
        at_once = len(group) * max(1.0, group.mean_span) / len(group.instants)
        self._warmth = typical * min(1, 20 * len(group.nodes) / at_once)
        self._prepare(group)

    def _prepare(self, group: Group) -> None:
        """Fit the arrays to the kernel."""
        self._price, self._excess, self._penalty = (
            each[:, :, 0].copy() for each in (self._price, self._excess, self._penalty)
        )
        self._more: tuple[np.ndarray, ...] = ()
        self._steps_per_sweep = len(group) + (len(group) + self._penalty.size) / 20

    def sweeps(self, round_: int) -> int:
        steps = min(1e6, 2000 * len(self._choice)) * 2 ** min(round_, 4 + round_ % 4)
        return max(25 * 2 ** min(round_, 7), int(steps / self._steps_per_sweep))

    def rates(self, sweeps: int) -> tuple[float, float]:
        """At which a penalty rises in a sweep, and at first falls."""
        rate = min(0.5, max(25 / sweeps, 0.8 / sweeps**0.5))
        return rate, rate

    def cooling(self, round_: int, stages: int) -> Floats:
        hottest, coldest = self._TEMPERATURES[round_ % len(self._TEMPERATURES)]
        return self._warmth * np.geomspace(hottest, coldest, stages)

    def repair(self, sweeps: int, temperature: float) -> None:
        """Raise the penalties until nothing overflows, or for long enough."""
        patience = max(1, sweeps // 500)
        for _ in range(200):
            if self.overflows and not self._budget.spent:
                self.sweep(patience, rise=1.3 ** (1 / patience), focus=16)

    @property
    def plan(self) -> Ints:
        plan = np.empty_like(self._choice)
        plan[self._order] = np.where(self._choice == self._cost.shape[1] - 1, UNPLACED, self._choice)
        return plan

    @property
    def overflows(self) -> bool:
        return bool((self._excess > 0).any())

    def forbid_overflow(self) -> None:
        self._penalty[:] = 1e12 * self._decline

    def sweep(
        self,
        times: int,
        temperature: float = 0.0,
        charge_share: float = 0.0,
        rise: float = 1.0,
        fall: float = 1.0,
        focus: int = 1,
    ) -> None:
        """Try a change for each request, so many times. After each time, penalties `rise` or `fall`."""
        tables = self._cost, self._charge, self._favourites, self._size, self._price
        state = self._choice, self._excess, self._penalty, self._thresholds * temperature
        terms = float(charge_share), float(rise), float(fall), self._least_penalty
        visits = times * len(self._choice)
        stride = max(1, int(_STEPS_PER_CALL * len(self._choice) / self._steps_per_sweep / focus))
        for begin in range(0, visits, stride):
            if self._budget.spent:
                return
            end, seed = min(begin + stride, visits), int(self._rng.integers(2**62))
            self.KERNEL(*tables, *state, *terms, focus, begin, end, seed, *self._more)


class LeaseAnnealer(Annealer):
    """For many instants. A request swaps with those that hold much the same room at much the same time."""

    KERNEL = staticmethod(try_leased_changes)
    _TEMPERATURES = ((1e-2, 2e-3), (5e-3, 5e-4), (2e-2, 1e-3))
    _LEAST_PENALTY = 0.05

    def _prepare(self, group: Group) -> None:
        count, span = len(group), np.vstack([group.span.T[self._order], [0, 0]]).copy()
        most = int(np.clip(10_000_000 // count, 4, min(64, max(count // 2, 4))))
        partners = np.empty((count, most), np.int64)
        size = (group.size / group.capacity.mean(axis=0)).sum(axis=0)[self._order] + 1e-9
        reach = int(np.clip(50_000_000 // count, 20, 1000))
        find_partners(size, span, reach, partners, np.empty(partners.shape[1]))
        scratch = np.empty_like(self._penalty), np.empty(self._penalty.shape[:2]), np.zeros(count + 1)
        self._more = span, partners, *scratch
        self._steps_per_sweep = count * (10 + group.mean_span / 10) + self._penalty.size / 20

    def sweeps(self, round_: int) -> int:
        return int(np.clip(2.5e7 / self._steps_per_sweep, 50, 1000)) * 2 ** min(round_, 3 + round_ % 4)

    def rates(self, sweeps: int) -> tuple[float, float]:
        rate = min(0.3, 2 / sweeps**0.5)
        return rate, 0.3 * rate

    def repair(self, sweeps: int, temperature: float) -> None:
        patience = max(1, sweeps // 100)
        for _ in range(200):
            if self.overflows and not self._budget.spent:
                self.sweep(patience, temperature, rise=1.6 ** (1 / patience), focus=4)
