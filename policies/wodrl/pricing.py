"""The `cost` objective: a request goes where Eq. 1 plus a charge for the room that it takes is least.

A step's reward is minus the cost and the congestion charge of the node taken. The table has a cell for each
node's CPU and memory, and so learns what a unit of each is worth. A run's prices open at those values.
"""

import zlib

import numpy as np

from policies.learning.placing import Placer
from policies.pricing.market import Market, Rates, opened, relative
from policies.pricing.paced import choose, placer
from policies.pricing.pacing import volume
from policies.wodrl.problem import Learning, Plays, Problem
from policies.wodrl.tables import ACTION, Schedule, explore, update
from scenarios.model import UNPLACED, Bools, Floats, Ints, Requests, Topology
from scenarios.model.tables import TIERS
from scenarios.simulation.jit import inner_kernel, kernel
from scenarios.simulation.stepper import Stepper, reset, show, step

_RATES = 4  # a whale scales this many `Rates`, and then each tier's price of each resource
_LEARNT = 2  # an action reads two cells: CPU and memory. The price of GPUs opens at 0


class Pricing(Problem):
    work, overhead, practice = 4e6, 100, 3

    def __init__(self, topology: Topology, expected: Requests, horizon: int | None) -> None:
        self._topology, self._market = topology, Market.of(topology, expected, horizon)
        self.cells, self.dimensions = (
            _LEARNT * len(topology),
            _RATES + _LEARNT * int(max(len(TIERS), topology.tier.max() + 1)),
        )
        self.layout = np.c_[topology.tier, [zlib.crc32(name.encode()) for name in topology.names]]

    def misfit(self, layout: Ints) -> str | None:
        if len(layout) != len(self.layout):
            return f"it holds prices for {len(layout)} nodes, not {len(self.layout)}"
        for node in np.flatnonzero((layout != self.layout).any(axis=1)):
            name = self._topology.names[node]
            return f"it holds a price for each node, and had another name or tier in the place of {name}"
        return None

    def placer(self, table: Floats, whale: Floats) -> Placer:
        (prices,), (rates,) = self._decode(table, whale[None])
        return placer(opened(self._market, prices), rates)

    def _decode(self, table: Floats, whales: Floats) -> tuple[Floats, Floats]:
        """Per whale, the opening prices (nodes x resources) and the rates at which they adapt."""
        prices = relative(-table.reshape(-1, _LEARNT), self._topology.members)
        scales = 2.0 ** whales[:, _RATES:].reshape(len(whales), -1, _LEARNT)
        rates = np.array(Rates()[:_RATES]) * 8.0 ** whales[:, :_RATES]
        opening = np.zeros((len(whales), *self._topology.capacity.T.shape))
        opening[..., :_LEARNT] = prices * scales[:, self._topology.tier]
        return opening, rates

    def _run(self, requests: Requests, table: Floats, whales: Floats, learning: Learning) -> Plays:
        stepper = Stepper.of(self._topology, requests, timed=False)
        prices, rates = self._decode(table, whales)
        return Plays(*_run(stepper, self._market, prices, rates, *learning))


@inner_kernel
def _learn(
    tables: Floats,
    schedule: Schedule,
    coin: float,
    volumes: tuple[float, float],
    fits: Bools,
    cost: Floats,
    charge: Floats,
    chosen: int,
    actions: np.ndarray,
    reward: float,
) -> float:
    """Learn from the last step, `actions[0]` with its `reward`. Note this one there, and return its reward.

    Rewards are per unit of volume and count from the best choice at the live prices, so that they say
    how good the node was, not how large or how dear the request.
    """
    size = volumes[0] + volumes[1]
    if not size:
        return reward
    count, least = 0, np.inf
    for node in range(len(fits)):
        if fits[node]:
            count, least = count + 1, min(least, cost[node] + charge[node])
    index = taken = 0
    for node in range(len(fits)):
        if fits[node]:
            index += 1
            taken = index if node == chosen else taken
            action = actions[index]
            action.known, action.chance = (least - cost[node]) / size, 1 / count
            action.cell, action.first, action.second = 2 * node, volumes[0] / size, volumes[1] / size
    if actions[0].chance:
        update(tables, schedule, coin, actions[0], reward, actions[1 : count + 1])
    actions[0] = actions[taken]
    return -charge[chosen] / size


@kernel(nogil=True)
def _run(
    stepper: Stepper,
    unused: Market,
    prices: Floats,
    rates: Floats,
    tables: Floats,
    schedule: Schedule,
    draws: Floats,
) -> tuple[Ints, Floats]:
    """Each whale's plan and total cost. With `draws` it explores, and `tables` learn.

    A request that is not admitted counts at its dearest node, so that turning it away never saves anything.
    """
    rows, books, count = stepper.clock.rows, stepper.books, prices.shape[1]
    plans, totals = np.empty((len(rates), len(rows)), np.int64), np.zeros(len(rates))
    fits, cost, charge = np.empty(count, np.bool_), np.empty(count), np.zeros(count)
    actions, reward = np.zeros(count + 1, ACTION), 0.0
    for whale in range(len(rates)):
        market = opened(unused, prices[whale])
        reset(stepper)
        for turn, row in enumerate(rows):
            show(stepper, turn, fits, cost)
            demand = books.demand[turn]
            node = choose(
                market,
                rates[whale],
                (row.gateway, row.tier, demand, row.duration),
                books.room,
                fits,
                cost,
                charge,
            )
            if len(draws) and node != UNPLACED:
                node = explore(fits, draws[turn, 1]) if draws[turn, 0] < schedule.exploration else node
                volumes = (
                    volume(market, row.tier, 0, demand, row.duration),
                    volume(market, row.tier, 1, demand, row.duration),
                )
                reward = _learn(
                    tables, schedule, draws[turn, 2], volumes, fits, cost, charge, node, actions, reward
                )
            plans[whale, turn] = step(stepper, turn, node)
            if plans[whale, turn] != UNPLACED:
                totals[whale] += cost[node]
            else:
                dearest = 0.0
                for other, eligible in enumerate(books.eligible[row.gateway, row.tier]):
                    dearest = max(dearest, cost[other] * eligible)
                totals[whale] += dearest
    return plans, totals
