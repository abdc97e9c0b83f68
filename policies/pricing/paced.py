"""`paced`: the least cost plus congestion charge, with no network and no table."""

from collections.abc import Callable

import numpy as np

from policies.interface import Task
from policies.learning.episodes import resample
from policies.pricing.market import Market, Rates, opened, relative, settled
from policies.pricing.pacing import quote
from scenarios.model import UNPLACED, Bools, Floats
from scenarios.request import Request
from scenarios.simulation.jit import inner_kernel, kernel
from scenarios.simulation.stepper import Stepper, show, step
from scenarios.view import Nodes

_ROUNDS, _EPISODE = 30, 20_000


class Paced:
    needs_training_requests = True

    def start(self, task: Task) -> None:
        market = Market.of(task.topology, task.requests, task.horizon)
        self._place = placer(opened(market, opening_prices(task)), np.array(Rates()))

    def place(self, request: Request, nodes: Nodes) -> int | None:
        return None if (node := self._place(request, nodes)) == UNPLACED else node


def opening_prices(task: Task) -> Floats:
    """nodes x resources: where the prices settle when the rule plays traffic like the training requests."""
    base = np.zeros(task.topology.capacity.T.shape)
    for index in range(_ROUNDS):
        topology, requests = resample(task, task.rng(index), _EPISODE)
        market = opened(Market.of(topology, requests, len(requests)), base)
        _play(Stepper.of(topology, requests, timed=False), market, np.array(Rates()))
        base = settled(base, market, index)
    return relative(base, task.topology.members)


def placer(market: Market, rates: Floats) -> Callable[[Request, Nodes], int]:
    charge = np.zeros(len(market.base))

    def place(request: Request, nodes: Nodes) -> int:
        needs = request.gateway_index, request.tier_index, np.array(request.demand), request.duration
        return choose(market, rates, needs, nodes.free.copy(), nodes.fits, nodes.cost, charge)

    return place


@inner_kernel
def choose(
    market: Market,
    rates: Floats,
    needs: tuple[int, int, Floats, float],
    room: Floats,
    fits: Bools,
    cost: Floats,
    charge: Floats,
) -> int:
    """The node with the least cost and `charge`, unless the room is better kept for smaller requests."""
    pacing = Rates(rates[0], rates[1], rates[2], rates[3])
    if quote(market, pacing, *needs, room, charge) > 1:
        return UNPLACED
    chosen, least = UNPLACED, np.inf
    for node in range(len(fits)):
        if fits[node] and cost[node] + charge[node] < least:
            chosen, least = node, cost[node] + charge[node]
    return chosen


@kernel
def _play(stepper: Stepper, market: Market, rates: Floats) -> None:
    books, count = stepper.books, len(market.base)
    fits, cost, charge = np.empty(count, np.bool_), np.empty(count), np.zeros(count)
    for turn, row in enumerate(stepper.clock.rows):
        show(stepper, turn, fits, cost)
        needs = row.gateway, row.tier, books.demand[turn], row.duration
        step(stepper, turn, choose(market, rates, needs, books.room, fits, cost, charge))
