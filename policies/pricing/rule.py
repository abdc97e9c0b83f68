"""The rule of least cost plus charge on whole episodes, and the prices at which it settles."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from policies.interface import Task
from policies.learning.episodes import held_out, resample
from policies.pricing.market import Market, Rates, relative, settled
from policies.pricing.pacing import quote
from policies.pricing.traffic import Traffic, pay, show
from scenarios.model import UNPLACED, Bools, Floats, Requests, Topology
from scenarios.simulation.jit import outer_kernel, subroutine

_ROUNDS, _EPISODE = 30, 20_000


class Pass(NamedTuple):
    """One pass through an episode: its books and its prices."""

    traffic: Traffic
    market: Market

    @classmethod
    def of(cls, topology: Topology, requests: Requests) -> "Pass":
        return cls(Traffic.of(topology, requests), Market.of(topology, requests, len(requests)))

    def opened(self, base: Floats) -> "Pass":
        """A copy of an unused pass, whose prices open at `base`."""
        return Pass(self.traffic.copy(), self.market.opened(base))


def play(unused: Pass, base: Floats, rates: Rates) -> Pass:
    played = unused.opened(base)
    _play(*played, rates, np.empty(len(base), bool), *np.zeros((2, len(base))))
    return played


def opening_prices(task: Task, rounds: int = _ROUNDS) -> Floats:
    """nodes x resources: where the prices settle when the rule plays traffic like the training requests."""
    base = np.zeros(task.topology.capacity.T.shape)
    for index in range(rounds):
        episode = Pass.of(*resample(task, task.rng(index), _EPISODE))
        base = settled(base, play(episode, base, Rates()).market, index)
    return relative(base, task.topology.members)


@lru_cache(maxsize=1)
def examination(task: Task) -> tuple[Pass, float]:
    """The held-out episode, unused, and the objective of `paced` on it."""
    episode = Pass.of(*held_out(task))
    return episode, play(episode, opening_prices(task), Rates()).traffic.objective(task.objective)


@subroutine
def choose(
    traffic: Traffic, market: Market, rates: Rates, turn: int, fits: Bools, cost: Floats, charge: Floats
) -> int:
    """The node with the least cost and `charge`, unless the room is better kept for smaller requests."""
    if quote_turn(traffic, market, rates, turn, charge) > 1:
        return UNPLACED
    chosen, least = UNPLACED, np.inf
    for node in range(len(fits)):
        if fits[node] and cost[node] + charge[node] < least:
            chosen, least = node, cost[node] + charge[node]
    return chosen


@subroutine
def quote_turn(traffic: Traffic, market: Market, rates: Rates, turn: int, charge: Floats) -> float:
    books = traffic.books
    asked = books.gateway[turn], books.tier[turn], books.demand[turn], traffic.duration[turn]
    return quote(market, rates, *asked, books.room, charge)


@outer_kernel
def _play(traffic: Traffic, market: Market, rates: Rates, fits: Bools, cost: Floats, charge: Floats) -> None:
    for turn in range(len(traffic.paid)):
        dearest = show(traffic, turn, fits, cost)
        pay(traffic, turn, choose(traffic, market, rates, turn, fits, cost, charge), cost, dearest)
