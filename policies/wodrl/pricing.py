"""The `cost` objective: a request goes where Eq. 1 plus a charge for the room that it takes is least.

A step's reward is minus the cost and the congestion charge of the node taken. The table has a cell for each
node's CPU and memory, and so learns what a unit of each is worth. A run's prices open at those values.
"""

from functools import cached_property
from typing import ClassVar

import numpy as np

from policies.interface import Task
from policies.learning.modelfile import home_of
from policies.learning.placing import Placer
from policies.pricing.live import LivePrices
from policies.pricing.market import Market, Rates, relative
from policies.pricing.pacing import volume
from policies.pricing.rule import Pass, choose, opening_prices, play
from policies.pricing.traffic import Traffic, pay, show
from policies.wodrl.problem import Plays, Problem
from policies.wodrl.tables import ACTION, Schedule, estimate, explore, update
from scenarios.model import UNPLACED, Bools, Floats, Ints, Objective, Requests, Topology
from scenarios.model.tables import TIERS
from scenarios.simulation.jit import outer_kernel, subroutine

_RATES = len(Rates())  # a whale scales the `Rates`, and then each tier's price of each resource
_LEARNT = 2  # an action reads two cells: CPU and memory. The price of GPUs opens at 0


def settled_table(task: Task) -> Floats:
    """The table under which prices open where those of `paced` do."""
    return -opening_prices(task)[:, :_LEARNT].ravel()


class Pricing(Problem):
    work, overhead, practice = 4e6, 100, 3
    watchful: ClassVar[bool] = True

    def __init__(self, topology: Topology, expected: Requests, horizon: int | None) -> None:
        self._task = Task(topology, expected, Objective("cost"), 0, horizon)
        self.cells = _LEARNT * len(topology)
        self.dimensions = _RATES + _LEARNT * int(max(len(TIERS), topology.tier.max() + 1))

    @cached_property
    def layout(self) -> Ints:  # type: ignore[override]
        return home_of(self._task)

    def carried_over(self, task: Task, table: Floats, layout: Ints) -> Floats:
        """Prices belong to the nodes and the demand for which they were found."""
        return table if np.array_equal(layout, self.layout) else settled_table(task)

    def placer(self, table: Floats, whale: Floats) -> Placer:
        return LivePrices(self._task, *self.decode(table, whale), self.watchful).place

    def play(self, requests: Requests, table: Floats, whales: Floats) -> Plays:
        unused = Pass(Traffic.of(self._task.topology, requests), self._market)
        played = [play(unused, *self.decode(table, whale)).traffic for whale in whales]
        return Plays(
            np.array([each.books.plan for each in played]), np.array([each.paid.sum() for each in played])
        )

    def learn_from(
        self, requests: Requests, tables: Floats, schedule: Schedule, rng: np.random.Generator
    ) -> None:
        base, rates = self.decode(estimate(tables), np.zeros(self.dimensions))
        draws = rng.random((len(requests), 3))  # whether to explore, which node, and which table learns
        traffic, market = Traffic.of(self._task.topology, requests), self._market.opened(base)
        fits, cost, charge = np.empty(len(base), bool), np.zeros(len(base)), np.zeros(len(base))
        _practise(
            traffic,
            market,
            rates,
            tables,
            schedule,
            draws,
            fits,
            cost,
            charge,
            np.zeros(len(base) + 1, ACTION),
        )

    @cached_property
    def _market(self) -> Market:
        return Market.of(self._task.topology, self._task.requests, self._task.horizon)

    def decode(self, table: Floats, whale: Floats) -> tuple[Floats, Rates]:
        """The opening prices (nodes x resources), and the rates at which they adapt."""
        topology = self._task.topology
        base, scales = np.zeros(topology.capacity.T.shape), 2.0 ** whale[_RATES:].reshape(-1, _LEARNT)
        base[:, :_LEARNT] = relative(-table.reshape(-1, _LEARNT), topology.members) * scales[topology.tier]
        return base, Rates(*(np.array(Rates()) * 8.0 ** whale[:_RATES]).tolist())


@subroutine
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


@outer_kernel
def _practise(
    traffic: Traffic,
    market: Market,
    rates: Rates,
    tables: Floats,
    schedule: Schedule,
    draws: Floats,
    fits: Bools,
    cost: Floats,
    charge: Floats,
    actions: np.ndarray,
) -> None:
    """Play an episode with exploration, and let `tables` learn from each step."""
    reward = 0.0
    for turn in range(len(draws)):
        dearest = show(traffic, turn, fits, cost)
        node = choose(traffic, market, rates, turn, fits, cost, charge)
        if node != UNPLACED:
            node = explore(fits, draws[turn, 1]) if draws[turn, 0] < schedule.exploration else node
            tier, demand, duration = (
                traffic.books.tier[turn],
                traffic.books.demand[turn],
                traffic.duration[turn],
            )
            volumes = volume(market, tier, 0, demand, duration), volume(market, tier, 1, demand, duration)
            reward = _learn(
                tables, schedule, draws[turn, 2], volumes, fits, cost, charge, node, actions, reward
            )
        pay(traffic, turn, node, cost, dearest)
