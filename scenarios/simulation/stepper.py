"""The ledger and the clock as one compiled stepper, so that a learner plays whole episodes within Numba."""

from typing import NamedTuple

import numpy as np

from scenarios.model import UNPLACED, Bools, Floats, Requests, Topology
from scenarios.simulation.clock import Clock, rewind, send
from scenarios.simulation.jit import inner_kernel
from scenarios.simulation.ledger import AXIS, Books, book, eq1, has_room, room


class Stepper(NamedTuple):
    """One pass through a table of requests. Call `show` and then `step` for each turn."""

    books: Books
    clock: Clock
    capacity: Floats  # resources x nodes: the room of an empty node
    prices: Floats  # as in `Topology`
    network_cost: Floats

    @classmethod
    def of(cls, topology: Topology, requests: Requests, timed: bool) -> "Stepper":
        """Its clock runs only if it is `timed`."""
        state = Books.of(topology, requests), Clock.of(topology, requests, timed)
        return cls(*state, room(topology.capacity), topology.prices, topology.network_cost)

    @property
    def rows(self) -> np.ndarray:
        return self.clock.rows


@inner_kernel
def reset(stepper: Stepper) -> None:
    """Go back to the first turn, with nothing booked."""
    books = stepper.books
    books.plan.fill(UNPLACED)
    for resource in AXIS:
        for node in range(books.room.shape[1]):
            books.room[resource, node] = stepper.capacity[resource, node]
    rewind(stepper.clock)


@inner_kernel
def show(stepper: Stepper, turn: int, fits: Bools, cost: Floats) -> None:
    """Fill in what `nodes.fits` and `nodes.cost` would be for the request of this turn."""
    books, row = stepper.books, stepper.clock.rows[turn]
    demand, eligible = books.demand[turn], books.eligible[row.gateway, row.tier]
    network_cost = stepper.network_cost[row.gateway]
    for node in range(len(fits)):
        fits[node] = eligible[node] & has_room(demand, books.room[:, node])
        cost[node] = eq1(demand, stepper.prices[:, node], row.response_size, network_cost[node])


@inner_kernel
def step(stepper: Stepper, turn: int, node: int) -> int:
    """Book a turn (`UNPLACED` declines it) and send it on its way. Returns where it was admitted."""
    node = book(stepper.books, turn, node, 0)
    if node != UNPLACED and len(stepper.clock.jobs):
        send(stepper.clock, turn, node)
    return node
