"""An episode for the cost objective, which needs the ledger and no clock."""

from typing import NamedTuple

import numpy as np

from scenarios.model import UNPLACED, Bools, Floats, Objective, Requests, Topology
from scenarios.simulation.jit import subroutine
from scenarios.simulation.ledger import Books, book, eq1, has_room


class Traffic(NamedTuple):
    """For each turn: `show`, and then `pay`."""

    books: Books
    size: Floats  # by turn: Gb out and back
    duration: Floats
    prices: Floats  # these two are the topology's
    network_cost: Floats
    paid: Floats  # by turn: see `pay`

    @classmethod
    def of(cls, topology: Topology, requests: Requests) -> "Traffic":
        turns = requests.size[requests.order], requests.duration[requests.order]
        costs = topology.prices, topology.network_cost, np.zeros(len(requests))
        return cls(Books.of(topology, requests), *turns, *costs)

    def copy(self) -> "Traffic":
        """The same requests, with books of their own."""
        books = self.books._replace(plan=self.books.plan.copy(), room=self.books.room.copy())
        return self._replace(books=books, paid=self.paid.copy())

    @property
    def admitted(self) -> Bools:
        return self.books.plan != UNPLACED

    def objective(self, objective: Objective) -> float:
        """The mean cost of the admitted requests, with the objective's weight."""
        return objective.vector.cost * self.paid[self.admitted].sum() / max(self.admitted.sum(), 1)


@subroutine
def show(traffic: Traffic, turn: int, fits: Bools, cost: Floats) -> float:
    """Fill in `nodes.fits` for a turn's request, and `nodes.cost` where it may go. Returns the dearest."""
    books, dearest = traffic.books, 0.0
    demand, gateway, tier = books.demand[turn], books.gateway[turn], books.tier[turn]
    for node in range(len(fits)):
        fits[node] = books.eligible[gateway, tier, node]
        if fits[node]:
            fits[node] = has_room(demand, books.room[:, node])
            network_cost = traffic.network_cost[gateway, node]
            cost[node] = eq1(demand, traffic.prices[:, node], traffic.size[turn], network_cost)
            dearest = max(dearest, cost[node])
    return dearest


@subroutine
def pay(traffic: Traffic, turn: int, node: int, cost: Floats, dearest: float) -> None:
    """Book a turn. One that is not admitted counts at its dearest node, so declining never saves anything."""
    traffic.paid[turn] = dearest if book(traffic.books, turn, node, 0) == UNPLACED else cost[node]
