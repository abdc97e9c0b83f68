"""A first plan: each request in turn takes its best node that has room."""

from dataclasses import replace

import numpy as np

from milp import pairs
from milp.budget import Budget
from milp.group import Group
from milp.holding import Holding
from scenarios.model import UNPLACED, Floats, Ints
from scenarios.simulation.ledger import Ledger, has_room

_GRACE = 0.6
"""Seconds past the deadline that a plan may take: without one there is nothing to return."""


def first_fit(
    group: Group,
    budget: Budget,
    holding: Holding | None = None,
    prices: Floats | None = None,
    decline: float = np.inf,
) -> tuple[Ints, Floats]:
    """The plan, and each request's least cost whether or not there is room; 0 if time ran out before it.

    Costs include any charges at `prices` for `holding`. No request pays more than `decline`.
    """
    requests = group.requests
    if group.large and not requests.leased:  # then any order will do, and large requests are harder to fit
        size = np.log2((group.size / group.typical_size).sum(axis=0) + 1e-3).round()
        order = pairs.by_gateway(requests) if prices is None else pairs.by_gateway(requests, -size)
        arrival = np.argsort(order).astype(float)
        requests = replace(requests, arrival=arrival, duration=np.full(len(group), np.inf))
    ledger, least = Ledger(group.topology, requests), np.zeros(len(group))
    for rows, nodes in group.blocks(requests.order):
        if budget.left < -_GRACE:
            break
        cost = group.cost_of(rows, nodes)
        if holding and prices is not None:
            cost += holding.take(rows).charges(prices[nodes]).T
        least[rows] = cost.min(axis=1)
        _book(ledger, nodes, cost, decline)
    return ledger.books.plan[requests.turn], least


def _book(ledger: Ledger, nodes: Ints, cost: Floats, decline: float) -> None:
    """Decide the ledger's next turns, given their costs on some nodes."""
    books, best = ledger.books, cost.argmin(axis=1)
    favourites = np.where(cost[np.arange(len(cost)), best] < decline, nodes[best], UNPLACED).tolist()
    rooms, cells = tuple(books.room), [left.data for left in books.room]
    for row, demand in enumerate(books.demand[ledger.turn :][: len(cost)].tolist()):
        node = favourites[row]
        if node != UNPLACED and not has_room(demand, [left[node] for left in cells]):
            left = rooms if len(nodes) == len(rooms[0]) else books.room.take(nodes, axis=1)
            costs = np.where(has_room(demand, left), cost[row], np.inf)
            place = costs.argmin()
            node = int(nodes[place]) if costs[place] < decline else UNPLACED
        ledger.book(node)
