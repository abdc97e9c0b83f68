"""How `fdqn` judges a node on `cost` without prices: by its fill against the run's progress.

Q(node) = -cost + the request's volume x the network's value for a unit of the node's room
"""

from typing import NamedTuple

import numpy as np

from policies.learning.network import Networks, Singles, rate
from policies.pricing.market import Market
from policies.pricing.pacing import volume
from policies.pricing.traffic import Traffic, pay, show
from scenarios.model import UNPLACED, Bools, Floats, Ints
from scenarios.simulation.jit import inner_kernel, outer_kernel, subroutine

PROGRESS, MIX, BITE, FULLEST, MEAN, FILLS = 0, 1, 2, 3, 6, 9
"""A network's inputs: the share of the run that is over; how much of the request is of the node's fullest
resource; and the share of the room left that it takes. Then, of that resource and of all in the request's
proportions: the fill, and its lead over the progress, against what is left and against what is gone."""

Ask = tuple[int, int, Floats, float, float]
"""A request: its gateway, tier, demand and lease, and the run's progress."""


class Judge(NamedTuple):
    networks: Networks
    agent_of: Ints  # per gateway
    units: Market  # never quoted: it gives the capacities, and the scale of `volume`
    fits: Bools  # these two are filled in for each request
    cost: Floats
    nodes: Ints  # these have a row for each node that is being rated
    volumes: Floats
    features: Singles
    values: Floats
    scratch: Singles

    @classmethod
    def of(cls, networks: Networks, agent_of: Ints, units: Market) -> "Judge":
        count = len(units.base)
        cost, volumes, values = np.zeros((3, count))
        rated = np.zeros(count, np.int64), volumes, np.zeros((count, FILLS), np.float32), values
        return cls(networks, agent_of, units, np.zeros(count, bool), cost, *rated, networks.scratch())


@outer_kernel
def decide(traffic: Traffic, judge: Judge, first: int, last: int) -> None:
    """Decide the turns from `first` up to `last`."""
    for turn in range(first, last):
        dearest = show(traffic, turn, judge.fits, judge.cost)
        pay(traffic, turn, choose(judge, ask_of(traffic, turn), traffic.books.room), judge.cost, dearest)


@subroutine
def ask_of(traffic: Traffic, turn: int) -> Ask:
    books = traffic.books
    return (
        books.gateway[turn],
        books.tier[turn],
        books.demand[turn],
        traffic.duration[turn],
        turn / len(books.plan),
    )


@inner_kernel
def choose(judge: Judge, ask: Ask, room: Floats) -> int:
    """The node with the highest Q. Taking room gains others nothing, so most nodes need not be rated."""
    cheapest, count = UNPLACED, 0
    for node in range(len(judge.fits)):
        if judge.fits[node] and (cheapest == UNPLACED or judge.cost[node] < judge.cost[cheapest]):
            cheapest = node
    if cheapest == UNPLACED:
        return UNPLACED
    judge.nodes[0] = cheapest
    highest = _best(judge, ask, room, 1)[1]
    for node in range(len(judge.fits)):
        if judge.fits[node] and node != cheapest and -judge.cost[node] > highest:
            judge.nodes[count] = node
            count += 1
    rival, value = _best(judge, ask, room, count)
    return rival if value > highest else cheapest


@inner_kernel
def describe(units: Market, ask: Ask, room: Floats, node: int, out: Singles) -> float:
    """Fill in a node's features, each from about -1 to 1. Returns the request's volume."""
    _, tier, demand, duration, progress = ask
    whole, weighted, fullest, part, bite = 1e-300, 0.0, 0.0, 0.0, 0.0
    for resource in range(len(demand)):
        capacity, left = units.capacity[resource, node], room[resource, node]
        if capacity:
            fill, own = 1 - left / capacity, volume(units, tier, resource, demand, duration)
            whole, weighted = whole + own, weighted + own * fill
            bite = max(bite, demand[resource] / max(left, demand[resource], 1e-300))
            if fill >= fullest:
                fullest, part = fill, own
    out[PROGRESS], out[MIX], out[BITE] = 2 * progress - 1, 2 * part / whole - 1, 2 * bite
    for at, fill in ((FULLEST, fullest), (MEAN, weighted / whole)):
        lead, gone = 6 * (fill - progress), fill + progress
        out[at], out[at + 1], out[at + 2] = 2 * fill - 1, lead / (2.1 - gone), lead / (0.1 + gone)
    return whole / len(demand)


@subroutine
def _best(judge: Judge, ask: Ask, room: Floats, count: int) -> tuple[int, float]:
    """Of the first so many `judge.nodes`, the one with the highest Q, and that Q."""
    best, highest = UNPLACED, -np.inf
    for row in range(count):
        judge.volumes[row] = describe(judge.units, ask, room, judge.nodes[row], judge.features[row])
    if count:
        rate(judge.networks, judge.agent_of[ask[0]], judge.features[:count], judge.values, judge.scratch)
    for row in range(count):
        value = judge.volumes[row] * min(judge.values[row], 0.0) - judge.cost[judge.nodes[row]]
        if value > highest:
            best, highest = judge.nodes[row], value
    return best, highest
