"""Level one: double Q-learning (lines 5-14 of the paper's algorithm), and Expected SARSA to compare it with.

Q(s, a) is the part of the reward that is known when deciding, plus what a table has learnt of the rest.
An action reads two neighbouring cells of the table, each in some amount; amounts (1, 0) are a plain look-up.
"""

from typing import NamedTuple

import numpy as np

from scenarios.model import UNPLACED, Bools, Floats
from scenarios.simulation.jit import inner_kernel

ACTION = np.dtype([("known", "f8"), ("cell", "i8"), ("first", "f8"), ("second", "f8"), ("chance", "f8")])
"""One action in one state. `chance` is how likely an exploring step is to pick it."""

VALUE, VISITS = 0, 1


class Schedule(NamedTuple):
    """Epsilon, gamma, and how slowly alpha falls; give floats."""

    exploration: float
    discount: float
    patience: float


def new_tables(count: int, cells: int) -> Floats:
    """count x cells x (VALUE, VISITS). Two tables learn by double Q-learning, and one by Expected SARSA."""
    return np.zeros((count, cells, 2))


def estimate(tables: Floats) -> Floats:
    """The table that a policy acts on: the mean of Q^A and Q^B."""
    return tables[:, :, VALUE].mean(axis=0)


@inner_kernel
def update(
    tables: Floats, schedule: Schedule, coin: float, taken: np.record, reward: float, following: np.ndarray
) -> None:
    """Learn from one step: `taken` earned `reward` beyond its known part, and led to the actions `following`.

    `coin`, uniform in [0, 1), picks the table that learns. No action follows the end of an episode.
    """
    own = int(coin * len(tables))
    best, highest, mean = 0, -np.inf, 0.0
    for index in range(len(following)):
        value = following[index].known + _learnt(tables, own, following[index])
        mean += following[index].chance * value
        if value > highest:
            best, highest = index, value
    if not len(following):
        onward = 0.0
    elif len(tables) == 2:  # one table picks the best action, and the other says what it is worth
        onward = following[best].known + _learnt(tables, 1 - own, following[best])
    else:  # the expectation under the epsilon-greedy policy
        onward = (1 - schedule.exploration) * highest + schedule.exploration * mean
    # Q(s, a) += alpha x (r + gamma x Q'(s', a') - Q(s, a))
    error = reward + schedule.discount * onward - _learnt(tables, own, taken)
    # alpha(s, a) falls as 1 / visits, the more slowly the further the discount looks ahead.
    ageing = (1 - schedule.discount) / schedule.patience
    for cell, amount in ((taken.cell, taken.first), (taken.cell + 1, taken.second)):
        tables[own, cell, VALUE] += amount * error / (1 + ageing * tables[own, cell, VISITS])
        tables[own, cell, VISITS] += amount


@inner_kernel
def explore(fits: Bools, draw: float) -> int:
    """Any node that fits, each as likely as the others if `draw` is uniform in [0, 1)."""
    count = 0
    for fit in fits:
        count += fit
    skip = int(draw * count)
    for node, fit in enumerate(fits):
        skip -= fit
        if skip < 0:
            return node
    return UNPLACED


@inner_kernel
def _learnt(tables: Floats, table: int, action: np.record) -> float:
    cell = action.cell
    return action.first * tables[table, cell, VALUE] + action.second * tables[table, cell + 1, VALUE]
