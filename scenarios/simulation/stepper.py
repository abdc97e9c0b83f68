"""The ledger and the clock as one compiled stepper, so that a learner plays whole episodes within Numba."""

from typing import NamedTuple

import numpy as np

from scenarios.model import UNPLACED, Bools, Floats, Ints, Requests, Topology
from scenarios.simulation.clock import Clock, catch_up, load_of, rewind
from scenarios.simulation.jit import inner_kernel, subroutine
from scenarios.simulation.ledger import Books, book, eq1, has_room, room


class Stepper(NamedTuple):
    """One pass through a table of requests. For each turn: `show` and `look`, and then `step`."""

    books: Books
    clock: Clock
    past: Clock  # the same run, `view.delay` behind
    capacity: Floats  # resources x nodes: the room of an empty node
    prices: Floats  # these four are the topology's
    network_cost: Floats
    latency: Floats
    throughput: Floats

    @classmethod
    def of(cls, topology: Topology, requests: Requests, timed: bool) -> "Stepper":
        """Its clock runs only if it is `timed`."""
        clock = Clock.of(topology, requests, timed)
        past = Clock.of(topology, requests) if timed and topology.conditions.delay else clock
        costs = topology.prices, topology.network_cost, topology.latency, topology.throughput
        return cls(Books.of(topology, requests), clock, past, room(topology.capacity), *costs)

    @property
    def rows(self) -> np.ndarray:
        return self.clock.rows


@inner_kernel
def reset(stepper: Stepper) -> None:
    """Go back to the first turn, with nothing booked."""
    books = stepper.books
    books.plan.fill(UNPLACED)
    copy_room(stepper.capacity, books.room)
    rewind(stepper.clock)
    rewind(stepper.past)


@subroutine
def copy_room(source: Floats, target: Floats) -> None:
    for resource in range(len(source)):
        for node in range(source.shape[1]):
            target[resource, node] = source[resource, node]


@inner_kernel
def show(stepper: Stepper, turn: int, fits: Bools, cost: Floats) -> None:
    """Fill in what `nodes.fits` and `nodes.cost` would be for the request of this turn."""
    books, row = stepper.books, stepper.clock.rows[turn]
    demand, eligible = books.demand[turn], books.eligible[row.gateway, row.tier]
    size, network_cost = row.input_size + row.response_size, stepper.network_cost[row.gateway]
    for node in range(len(fits)):
        fits[node] = eligible[node] & has_room(demand, books.room[:, node])
        cost[node] = eq1(demand, stepper.prices[:, node], size, network_cost[node])


@inner_kernel
def look(
    clock: Clock, past: Clock, plan: Ints, turn: int, running: Ints, backlog: Floats, coming: Floats
) -> None:
    """Fill in the load that a turn's gateway sees, for as many stations as the arrays hold."""
    row, delay = clock.rows[turn], clock.state[0].delay
    catch_up(past, plan, turn, row.arrival - delay)
    for station in range(len(running)):
        running[station], backlog[station], coming[station] = load_of(past, station, row.arrival - delay)
    own = clock.own[row.gateway]
    if delay > 0 and own != UNPLACED:
        catch_up(clock, plan, turn, row.arrival)
        running[own], backlog[own], coming[own] = load_of(clock, own, row.arrival)


@inner_kernel
def step(stepper: Stepper, turn: int, node: int) -> int:
    """Book a turn (`UNPLACED` declines it). Returns where it was admitted."""
    return book(stepper.books, turn, node, 0)


@inner_kernel
def finish(clock: Clock, plan: Ints) -> None:
    """Run every admitted request to its end, which is then in `clock.jobs`."""
    catch_up(clock, plan, len(plan), np.inf)
