"""Good plans at any size: start from the priced choices, then anneal with moves and swaps.

A node may overflow on the way, at a penalty that rises for as long as it does. Early on, requests pay the
dual's charges, which keeps them near the LP's solution. The charges then fade and only true cost is left.
"""

from dataclasses import replace

import numpy as np

from milp.bounds.dual import Dual, options
from milp.budget import Budget
from milp.group import Group
from milp.search.moves import THRESHOLDS, try_changes
from scenarios.model import UNPLACED, Floats, Ints
from scenarios.simulation.ledger import TOLERANCE

_STAGES = 25
_FAVOURITES = 24
_FOCUS = 16
_TEMPERATURES = ((5e-3, 2.5e-4), (1e-3, 1e-4), (5e-2, 5e-4))
"""First and last, as shares of a typical priced cost. No pair suits every instance, so they take turns."""
_STEPS_PER_CALL = 2e6
"""The kernel cannot be interrupted, so it is given a few hundredths of a second of work at a time."""


def anneal(group: Group, guide: Dual, decline: float, turn: int, budget: Budget) -> Ints:
    """A plan of low cost, where declining a request costs `decline`. Later turns work harder.

    If time runs out, the plan may overflow.
    """
    coarse = group.coarsened(100 << min(turn, 20))
    periods = np.searchsorted(group.instants, np.append(-1, coarse.instants[:-1]), side="right")
    guide = replace(guide, prices=np.add.reduceat(guide.prices, periods, axis=2))
    state = _State(coarse, guide, decline, turn, budget)
    sweeps = state.sweeps(turn)
    rate = min(0.5, max(25 / sweeps, 0.8 / sweeps**0.5))
    for progress, temperature in zip(np.linspace(0, 1, _STAGES), state.cooling(turn), strict=True):
        charge_share = max(0, 1 - 1.25 * progress) ** 0.5
        state.sweep(sweeps // _STAGES, temperature, charge_share, np.exp(rate), np.exp(rate * (progress - 1)))
    patience = max(1, sweeps // 500)
    for _ in range(200):
        if state.overflows and not budget.spent:
            state.sweep(patience, rise=1.3 ** (1 / patience), focus=_FOCUS)
    state.forbid_overflow()
    state.sweep(max(4, sweeps // 20))
    return state.plan


def polish(group: Group, plan: Ints, turn: int, budget: Budget) -> Ints:
    """Anneal from a feasible plan, by changes that overflow nothing and admit no fewer."""
    state = _State(
        group, Dual(np.zeros(group.shape), np.inf, 0), 1000 * group.admission_value, turn, budget, plan
    )
    state.forbid_overflow()
    for temperature in state.cooling(turn):
        state.sweep(state.sweeps(turn) // _STAGES, temperature)
    return state.plan


class _State:
    """The kernel's arrays. Requests are sorted so that neighbours are good partners for a swap."""

    def __init__(
        self, group: Group, guide: Dual, decline: float, seed: int, budget: Budget, start: Ints | None = None
    ) -> None:
        self._rng, self._budget, self._decline = np.random.default_rng(seed), budget, decline
        priced = options(group, group.cost, guide.prices, guide.decline)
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
        self._size = np.vstack([(group.size / group.typical_size).T[order], np.zeros(len(group.size))]).copy()
        self._span = np.vstack([group.span.T[order], [len(group.instants), 0]]).copy()

        # Half the ledger's tolerance, so that an exact fit is taken and rounding cannot spoil it.
        excess = group.holding.loads(group.shares(self.plan)) - group.capacity * (1 + TOLERANCE / 2)
        endless = np.full((1, *group.shape[1:]), -np.inf)
        self._excess = np.vstack([excess / group.typical_size, endless]).copy()
        self._price = np.vstack([guide.prices * group.typical_size, np.zeros_like(endless)]).copy()
        self._least_penalty = 0.015 * typical / max(1.0, group.mean_span)
        self._penalty = np.full_like(self._excess, self._least_penalty)
        self._thresholds = self._rng.exponential(size=THRESHOLDS)
        self._steps_per_sweep = len(group) + (len(group) * group.mean_span + self._penalty.size) / 20
        # With many requests to a node, the LP's solution is nearly right and needs little stirring.
        self._warmth = typical * min(1, 20 * len(group.nodes) / len(group))

    def sweeps(self, turn: int) -> int:
        steps = min(1e6, 2000 * len(self._choice)) * 2 ** min(turn, 4 + turn % 4)
        return max(_STAGES * 2 ** min(turn, 7), int(steps / self._steps_per_sweep))

    def cooling(self, turn: int) -> Floats:
        hottest, coldest = _TEMPERATURES[turn % len(_TEMPERATURES)]
        return self._warmth * np.geomspace(hottest, coldest, _STAGES)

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
        tables = self._cost, self._charge, self._favourites, self._size, self._span, self._price
        state = self._choice, self._excess, self._penalty, self._thresholds * temperature
        terms: tuple[float, float, float, float] = (
            float(charge_share),
            float(rise),
            float(fall),
            self._least_penalty,
        )
        visits = times * len(self._choice)
        stride = max(1, int(_STEPS_PER_CALL * len(self._choice) / self._steps_per_sweep / focus))
        for begin in range(0, visits, stride):
            if self._budget.spent:
                return
            end, seed = min(begin + stride, visits), int(self._rng.integers(2**62))
            try_changes(*tables, *state, *terms, focus, begin, end, seed)
