"""Eqs. 1-5 of the FDQN paper in PuLP. The solvers and the exported files all get this one formulation."""

from dataclasses import dataclass

import numpy as np
import pulp

from milp.group import Group, members
from scenarios.model import UNPLACED, Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Pairs:
    """The pairs of a request `s` and a node `f` that a model may use, in order of `s`."""

    s: Ints
    f: Ints
    cost: Floats
    may_decline: Bools  # per request

    @classmethod
    def every(cls, group: Group, may_decline: bool) -> "Pairs":
        found = []
        for rows, nodes in group.blocks():
            cost = group.cost_of(rows, nodes)
            s, f = np.nonzero(np.isfinite(cost))
            found.append((rows[s], nodes[f], cost[s, f]))
        s, f, cost = map(np.concatenate, zip(*found, strict=True))
        order = np.argsort(s, kind="stable")
        return cls(s[order], f[order], cost[order], np.full(len(group), may_decline))

    @classmethod
    def among(cls, group: Group, allowed: Bools) -> "Pairs":
        """`allowed` is (nodes + 1) x requests, and its last row says which requests may be declined."""
        s, f = np.nonzero(allowed[:-1].T)
        return cls(s, f, group.cost[f, s], allowed[-1])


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
        chosen = np.repeat(np.arange(len(values)), np.rint(values).clip(0, len(self.alike)).astype(int))
        s, by_kind = self.s[chosen], np.argsort(self.alike, kind="stable")
        # The k-th placement of a kind goes to its k-th request.
        first, end = np.searchsorted(self.alike[by_kind], [s, s + 1])
        member = first + np.arange(len(s)) - np.searchsorted(s, s)
        plan = self.settled.copy()
        plan[by_kind[member[member < end]]] = self.f[chosen[member < end]]
        return plan

    def values(self, plan: Ints) -> Floats:
        """The reverse of `plan`."""
        counts = np.zeros((max(plan.max(), self.f.max()) + 2, len(plan)))
        np.add.at(counts, (plan, self.alike), 1)
        return counts[self.f, self.s]


def formulate(
    problem: pulp.LpProblem, group: Group, pairs: Pairs, alike: Ints, settle: bool = False
) -> Alphas:
    """Add one group's Eqs. 2-5 to `problem`, and return its part of Eq. 1 and of the number admitted.

    Requests that are `alike` share their variables. With `settle`, those with one option get none.
    """
    sole = (settle & (np.bincount(pairs.s, minlength=len(group)) + pairs.may_decline == 1))[pairs.s]
    settled = np.full(len(group), UNPLACED)
    settled[pairs.s[sole]] = pairs.f[sole]
    copies = np.bincount(alike, minlength=len(group))
    open_ = ~sole & (copies[pairs.s] > 0)
    s, f = pairs.s[open_], pairs.f[open_]

    # Eq. 5: alpha is 1 if request s is allocated to node f. For a kind, it is how many are.
    each = zip(group.rows[s].tolist(), group.nodes[f].tolist(), copies[s].tolist(), strict=True)
    alpha = [problem.add_variable(f"alpha_{row}_{node}", 0, most, pulp.LpInteger) for row, node, most in each]

    def total(which: Ints, weights: Floats, constant: float = 0) -> pulp.LpAffineExpression:
        terms = zip([alpha[index] for index in which.tolist()], weights.tolist(), strict=True)
        return pulp.LpAffineExpression(terms, constant)

    # Eq. 4: each request goes to one node that may take it, or to none if it may be declined.
    for own in np.split(np.arange(len(s)), np.flatnonzero(np.diff(s)) + 1) if alpha else ():
        request = s[own[0]]
        placed, count = total(own, np.ones(len(own))), int(copies[request])
        eq4 = placed <= count if pairs.may_decline[request] else placed == count
        problem += eq4, f"eq4_{group.rows[request]}"

    # Eqs. 2-3: each resource, as shares of the node's capacity, at each instant at which they can bind.
    nodes = len(group.nodes)
    for node, (own, there) in enumerate(zip(members(f, nodes), members(settled, nodes), strict=True)):
        capacity, (first, last) = group.capacity[node], group.span[:, s[own]]
        left = (group.room[node] - group.holding.take(there).load()) / capacity
        asked = group.holding.take(np.repeat(s[own], copies[s[own]])).load() / capacity
        for resource, instant in np.argwhere((asked > left) & (asked > 1e-12)).tolist():
            held = own[(first <= instant) & (instant < last)]
            load = total(held, group.size[resource, s[held]] / capacity[resource])
            name = f"eq{min(2 + resource, 3)}_{group.topology.resources[resource]}"
            problem += load <= left[resource, instant], f"{name}_{group.nodes[node]}_{instant}"

    # Eq. 1: the cost.
    every = np.arange(len(alpha))
    cost = total(every, pairs.cost[open_], float(pairs.cost[sole].sum()))
    return Alphas(alpha, s, f, alike, settled, cost, total(every, np.ones(len(alpha)), int(sole.sum())))


def first_alike(group: Group, *traits: np.ndarray) -> Ints:
    """Per request, the first one of the same size and lease whose column in each of `traits` is the same."""
    columns = np.ascontiguousarray(np.vstack([group.size, group.span, *traits]).T)
    keys = columns.view(np.dtype((np.void, columns.strides[0]))).ravel()
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return first[inverse]
