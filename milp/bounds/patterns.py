"""Bounds from prices on requests: the Lagrangian dual of Eq. 4.

Offer a reward for placing each request, and let every node take the set, or *pattern*, that pays it best and
fits. For any rewards, their sum less the nodes' profits is at most the cost of any plan. Unlike the LP bound,
this one knows that requests cannot be split to fill a node.

The best rewards are the duals of an LP that mixes patterns. It starts with a few and gains the rest as the
nodes choose them (column generation), while its duals are kept in a box around the best rewards so far.
"""

import numpy as np

from milp.bounds import simplex
from milp.bounds.knapsack import Scratch, pack_each
from milp.budget import Budget
from scenarios.model import Bools, Floats, Ints

_ROUNDS = 300
_ROUNDING = 1e-13
_STEP = 25
"""The work of a step in a knapsack. A unit of work takes about a nanosecond."""
_BOX = 0.01
"""Its first half width, as a share of what the bound lacks."""
_CLOSE = 0.1
"""The search ends when it can gain at most this share of what the bound lacks."""


class Patterns:
    """The relaxation of placing every one of some requests. Costs are scaled so that a plan's is about 1."""

    def __init__(self, cost: Floats, size: Floats, rewards: Floats) -> None:
        """`cost` is nodes x requests, and `size` nodes x requests x resources, as shares of the room."""
        self._cost, self._size = cost, size
        self._finite = np.where(np.isfinite(cost), cost, 0)
        self._nodes, self._count = cost.shape
        self._scratch, self._pivots = Scratch.of(*size.shape[1:]), 0
        self._each_node = np.column_stack([np.arange(self._nodes), np.full((self._nodes, 2), -1)])
        self.rewards = rewards
        self.bound, _, self._chosen = self._evaluate(rewards, np.zeros(self._nodes))

    @property
    def work(self) -> int:
        return _STEP * int(self._scratch.steps[0]) + self._pivots

    def ascend(self, known: Bools, cutoff: float, work: float, budget: Budget) -> None:
        """Raise the bound, at most to `cutoff`. `known` is patterns x (requests + nodes)."""
        count, rows = self._count, self._count + self._nodes
        own = np.eye(self._nodes, dtype=bool)
        new = np.vstack([np.hstack([self._chosen, own]), known])
        self._program = program = simplex.Program.of(rows, 2 * rows + len(new) + _ROUNDS * self._nodes + 1)
        program.cost[rows + count : 2 * rows] = 1e9  # a node has one pattern, which may be the empty one
        self._added, columns = list[Bools](), 2 * rows
        box = _BOX * min(cutoff - self.bound, 0.01)
        for _ in range(_ROUNDS):
            # Placing a request less or more than once has a price, which keeps its dual in the box.
            program.cost[:count], program.cost[rows : rows + count] = self.rewards + box, box - self.rewards
            costs = (self._finite[new[:, count:].argmax(axis=1)] * new[:, :count]).sum(axis=1)
            self._pivots += simplex.solve(program, columns, new, costs)
            self._added.append(new)
            columns += len(new)
            rewards, floor = program.duals[:count].copy(), np.maximum(-program.duals[count:], 0)
            bound, profits, chosen = self._evaluate(rewards, floor)
            better = chosen.any(axis=1) & (profits > floor + 1e-9)
            new = np.hstack([chosen, own])[better]
            if bound > self.bound:
                self.rewards, self.bound = rewards, bound
            if self.bound >= cutoff or self.work > work or budget.spent:
                return
            # No rewards in the box give more than the LP's value, which is the sum of its duals.
            promised, boxed = program.duals.sum() - self.bound, self._boxed
            if promised < _CLOSE * (box if boxed else min(cutoff - self.bound, 1e-3)) or not len(new):
                if not boxed:
                    return
                box *= 2

    @property
    def _boxed(self) -> bool:
        """The box holds some reward back."""
        program = self._program
        slack = (program.basis < 2 * len(program.basis)) & (program.basis % len(program.basis) < self._count)
        return bool(program.values @ slack > 1e-3)

    def useful(self) -> tuple[Bools, Floats]:
        """The patterns most worth keeping, and the LP's solution as nodes x requests shares."""
        program, patterns, count = self._program, np.vstack(self._added), self._count
        first = 2 * len(program.basis)
        weight, real = np.zeros(len(patterns)), program.basis >= first
        weight[program.basis[real] - first] = program.values[real]
        shares = (patterns[:, count:].T * weight) @ patterns[:, :count]
        reduced = program.cost[first : first + len(patterns)] - patterns @ program.duals
        return patterns[np.argsort(reduced, kind="stable")[: 3 * len(program.basis)]], shares

    def bounds_given(self, cutoff: float) -> Floats:
        """nodes x requests: a bound on the plans that put the request there, as far as `cutoff`."""
        bound, profits, chosen = self._evaluate(self.rewards, np.zeros(self._nodes))
        profit, gap = self.rewards - self._cost, cutoff - bound + 1e-9
        # It is the bound, plus what that node loses by taking the request and the others by leaving it out.
        leaving = np.zeros(chosen.shape)
        node, request = np.nonzero(chosen)
        most = profits[node] - gap
        self._pack(profit, np.column_stack([node, request, np.full(len(node), -1)]), most)
        leaving[chosen] = profits[node] - most
        loss = np.where(np.isfinite(profit), leaving.sum(axis=0) - leaving, np.inf)
        node, request = np.nonzero(~chosen & (loss < gap))
        most = profits[node] - (gap - loss[node, request])
        self._pack(profit, np.column_stack([node, np.full(len(node), -1), request]), most)
        loss[node, request] += profits[node] - most
        return bound + loss

    def _evaluate(self, rewards: Floats, floor: Floats) -> tuple[float, Floats, Bools]:
        profits = floor.copy()
        chosen = self._pack(rewards - self._cost, self._each_node, profits)
        # bound = the sum of the rewards - the sum of each node's greatest profit
        bound = rewards.sum() - profits.sum() - _ROUNDING * np.abs(rewards).sum()
        return float(bound), profits, chosen

    def _pack(self, profit: Floats, cases: Ints, most: Floats) -> Bools:
        chosen = np.zeros((len(cases), self._count), bool)
        pack_each(profit, self._size, cases, most, chosen, self._scratch)
        return chosen
