"""Good plans at any size: start from the priced choices, then anneal with moves and swaps.

A node may overflow on the way, at a penalty that rises for as long as it does. Early on, requests pay the
dual's charges, which keeps them near the LP's solution. The charges then fade and only true cost is left.
"""

from dataclasses import replace

import numpy as np

from milp.bounds.dual import Dual
from milp.budget import Budget
from milp.group import Group
from milp.search.annealers import kind_for
from scenarios.model import Ints

_STAGES = 25
DETAIL = 400
"""The most periods in a typical lease, in the first round."""


def anneal(group: Group, guide: Dual, decline: float, round_: int, budget: Budget) -> Ints:
    """A plan of low cost, where declining a request costs `decline`. Later rounds work harder.

    If time runs out, the plan may overflow.
    """
    coarse = group.coarsened(DETAIL << min(round_, 20))
    periods = np.searchsorted(group.instants, np.append(-1, coarse.instants[:-1]), side="right")
    guide = replace(guide, prices=np.add.reduceat(guide.prices, periods, axis=2))
    state = kind_for(coarse)(coarse, guide, decline, round_, budget)
    sweeps = state.sweeps(round_)
    rise, fall = state.rates(sweeps)
    stages = zip(np.linspace(0, 1, _STAGES), state.cooling(round_, _STAGES), strict=True)
    for progress, temperature in stages:
        charge_share = max(0, 1 - 1.25 * progress) ** 0.5
        state.sweep(sweeps // _STAGES, temperature, charge_share, np.exp(rise), np.exp(fall * (progress - 1)))
    state.repair(sweeps, temperature)
    state.forbid_overflow()
    state.sweep(max(4, sweeps // 20))
    return state.plan


def polish(group: Group, plan: Ints, round_: int, budget: Budget) -> Ints:
    """Anneal from a feasible plan, by changes that overflow nothing and admit no fewer."""
    no_prices = Dual(np.zeros(group.shape), np.inf, 0)
    state = kind_for(group)(group, no_prices, 1000 * group.admission_value, round_, budget, plan)
    state.forbid_overflow()
    for temperature in state.cooling(round_, _STAGES):
        state.sweep(state.sweeps(round_) // _STAGES, temperature)
    return state.plan
