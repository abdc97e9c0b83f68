"""Eqs. 1-5 of the FDQN paper in PuLP. The solvers and the exported files all get this one formulation."""

from dataclasses import dataclass

import numpy as np
import pulp

from milp.group import Group
from scenarios.model import UNPLACED, Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Alphas:
    """One group's variables. Each counts the requests of one kind, `s`, that go to one node, `f`."""

    variables: list[pulp.LpVariable]
    s: Ints  # per variable, the first request of its kind
    f: Ints  # per variable, its node
    alike: Ints  # per request, the first request of its kind
    settled: Ints  # a plan of the requests that had one option, and so need no variable
    cost: pulp.LpAffineExpression
    admitted: pulp.LpAffineExpression

    def plan(self, values: Floats) -> Ints:
        """The plan that values of the variables stand for."""
        chosen = np.repeat(np.arange(len(values)), np.maximum(np.rint(values), 0).astype(int))
        s, members = self.s[chosen], np.argsort(self.alike, kind="stable")
        # The k-th placement of a kind goes to its k-th request.
        first, end = np.searchsorted(self.alike[members], [s, s + 1])
        member = first + np.arange(len(s)) - np.searchsorted(s, s)
        plan = self.settled.copy()
        plan[members[member[member < end]]] = self.f[chosen[member < end]]
        return plan

    def values(self, plan: Ints) -> Floats:
        """The reverse of `plan`."""
        counts = np.zeros((max(plan.max(), self.f.max()) + 2, len(plan)))
        np.add.at(counts, (plan, self.alike), 1)
        return counts[self.f, self.s]


def formulate(
    problem: pulp.LpProblem, group: Group, allowed: Bools, alike: Ints, settle: bool = False
) -> Alphas:
    """Add one group's Eqs. 2-5 to `problem`, and return its part of Eq. 1 and of the number admitted.

    `allowed` is (nodes + 1) x requests, and its last row says which requests may be declined. Requests
    that are `alike` share their variables. With `settle`, those with one option get none.
    """
    sole = settle & (allowed.sum(axis=0) == 1)
    settled = np.where(sole & ~allowed[-1], allowed.argmax(axis=0), UNPLACED)
    copies = np.bincount(alike, minlength=len(group))
    s, f = np.nonzero((allowed[:-1] & ~sole & (copies > 0)).T)

    # Eq. 5: alpha is 1 if request s is allocated to node f. For a kind, it is how many are.
    alpha = [
        problem.add_variable(f"alpha_{row}_{node}", 0, most, pulp.LpInteger)
        for row, node, most in zip(
            group.rows[s].tolist(), group.nodes[f].tolist(), copies[s].tolist(), strict=True
        )
    ]

    def total(which: Ints, weights: Floats, constant: float = 0) -> pulp.LpAffineExpression:
        terms = zip([alpha[index] for index in which.tolist()], weights.tolist(), strict=True)
        return pulp.LpAffineExpression(terms, constant)

    # Eq. 4: each request goes to one node that may take it, or to none if it may be declined.
    for own in np.split(np.arange(len(s)), np.flatnonzero(np.diff(s)) + 1) if alpha else ():
        request = s[own[0]]
        placed, count = total(own, np.ones(len(own))), int(copies[request])
        problem += placed <= count if allowed[-1, request] else placed == count, f"eq4_{group.rows[request]}"

    # Eqs. 2-3: each resource, as shares of the node's capacity, at each instant at which they can bind.
    left = (group.room - group.loads(group.shares(settled))) / group.capacity
    asked = group.loads((allowed[:-1] & ~sole).astype(float)) / group.capacity
    for node, resource, instant in np.argwhere((asked > left) & (asked > 1e-12)).tolist():
        on_node = np.flatnonzero(f == node)
        held = on_node[(group.span[0, s[on_node]] <= instant) & (instant < group.span[1, s[on_node]])]
        load = total(held, group.size[resource, s[held]] / group.capacity[node, resource])
        name = f"eq{min(2 + resource, 3)}_{group.topology.resources[resource]}_{group.nodes[node]}_{instant}"
        problem += load <= left[node, resource, instant], name

    # Eq. 1: the cost.
    every, placed_already = np.arange(len(alpha)), np.flatnonzero(settled != UNPLACED)
    cost = total(every, group.cost[f, s], float(group.cost[settled[placed_already], placed_already].sum()))
    return Alphas(alpha, s, f, alike, settled, cost, total(every, np.ones(len(alpha)), len(placed_already)))


def first_alike(group: Group, *traits: np.ndarray) -> Ints:
    """Per request, the first one of the same size and lease whose column in each of `traits` is the same."""
    columns = np.ascontiguousarray(np.vstack([group.size, group.span, *traits]).T)
    keys = columns.view(np.dtype((np.void, columns.strides[0]))).ravel()
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return first[inverse]
