"""Congestion prices that keep adapting during a run, worked out from volumes and free room alone.

A node's *charge* paces it (`pacing`): the price of a resource rises while the node fills faster than the run
advances. A request's *displacement* rations admission (`rationing`): above 1, its room is expected to serve
more than one smaller request. This module holds the state that the two share.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np

from scenarios.model import Bools, Floats, Ints, Requests, Topology
from scenarios.model.tables import RESOURCES
from scenarios.simulation.jit import inner_kernel, subroutine
from scenarios.simulation.ledger import cost_matrix

LEVELS, PER_DOUBLING, MEAN_LEVEL = 72, 4, 28  # size classes, in geometric steps around the mean
_CELLS = 1_000_000  # requests x nodes looked at to measure the spread of costs

RUN = np.dtype(
    [(name, "f8") for name in ("turn", "horizon", "seen", "turnover", "span", "lease", "guessed")]
    + [("supply", "f8", len(RESOURCES))]
)
"""`turnover` is the share of leases that end in a turn. `guessed` is 1 with no horizon."""

TIER = np.dtype([("mean", "f8", len(RESOURCES)), ("spread", "f8"), ("count", "f8"), ("lump", "f8")])
"""A tier's `mean` request, the `spread` of its cost among nodes, how many come, and a large one's size."""


class Rates(NamedTuple):
    """How prices respond. All are free of units; give floats."""

    gain: float = 0.7  # the rise in price, in spreads, per unit of pacing error
    drift: float = 2.0  # how far a pacing error that lasts a whole run moves the base price
    headroom: float = 0.7  # the room that pacing keeps free on a node, in large requests
    caution: float = 0.05  # the share by which coming demand is overstated when rationing


class Market(NamedTuple):
    """The state of the prices during one run."""

    run: np.ndarray  # one RUN record
    tiers: np.ndarray  # TIER records
    capacity: Floats  # resources x nodes
    base: Floats  # nodes x resources, in spreads per mean request
    quoted: Floats  # nodes x (resources + 1): weighted sums of each price, and the sum of the weights
    members: Bools  # pools x nodes; the first pools are the whole tiers
    listed: np.ndarray  # pools x nodes: a pool's members come first
    sizes: Ints  # per pool, how many they are
    confined: Bools  # gateways x tiers x pools: such a request can go nowhere but into the pool
    mixes: Floats  # mixes x resources: the weights by which a request's size is tried
    demand: Floats  # pools x mixes x (size classes, and last all of them) x (requests, volume)

    @classmethod
    def of(cls, topology: Topology, requests: Requests, horizon: int | None = None) -> "Market":
        """Zero prices for a run of `horizon` requests like these. Without one, as many are guessed."""
        members, confined = _pools(topology)
        run, tiers = _run(requests, horizon), _tiers(topology, requests)
        tiers["count"] = np.maximum(tiers["count"] * run["horizon"] / len(requests), 100)
        count = len(topology.resources)
        base, quoted = np.zeros((len(topology), count)), np.zeros((len(topology), count + 1))
        mixes = np.array([mix for mix in itertools.product(range(5), repeat=count) if sum(mix) == 4]) / 4
        demand = np.zeros((len(members), len(mixes), LEVELS + 1, 2))
        pools = members, np.argsort(~members, kind="stable").astype(np.uint32), members.sum(axis=1), confined
        market = cls(run, tiers, topology.capacity, base, quoted, *pools, mixes, demand)
        _survey(
            market, requests.gateway, requests.tier, requests.demand(topology).T.copy(), requests.duration
        )
        return market

    def opened(self, base: Floats) -> "Market":
        """A copy of an unused market for one run, which starts from the given prices."""
        own = {name: getattr(self, name).copy() for name in ("run", "quoted", "demand")}
        return self._replace(base=base.copy(), **own)

    def learnt(self) -> Floats:
        """The mean prices of the run so far: a better `base` for the next one."""
        prices = self.quoted[:, :-1] / np.maximum(self.quoted[:, -1:], 1e-300)
        return relative(prices, self.members[: len(self.tiers)])


def settled(base: Floats, market: Market, index: int) -> Floats:
    """The base prices moved towards those of a round, by less each time so that noise averages out."""
    return base + (market.learnt() - base) * min(1, 4 / (index + 1))


def relative(prices: Floats, tiers: Bools) -> Floats:
    """Each tier's prices less its lowest, as only differences steer. A tier within another is left."""
    shared, sizes = tiers.astype(np.float32) @ tiers.T, tiers.sum(axis=1)
    within = ((shared == sizes[:, None]) & (sizes > sizes[:, None])).any(axis=1)
    for nodes in tiers[~within & (sizes > 0)]:
        prices[nodes] -= prices[nodes].min(axis=0)
    return prices


@subroutine
def record(market: Market, gateway: int, tier: int, demand: Floats, duration: float) -> None:
    """Add one request to the demand of every pool that it is confined to."""
    for mix in range(len(market.mixes)):
        size = mixed(market.mixes[mix], demand, market.tiers[tier].mean) * stay(market.run[0], duration)
        # level = floor(PER_DOUBLING x log2(size)), which a float's exponent gives sooner than a logarithm
        level = math.frexp(min(size, 1e9) ** PER_DOUBLING + 1e-300)[1] - 1
        level = min(max(level + MEAN_LEVEL, 0), LEVELS - 1)
        for pool in range(len(market.members)):
            if market.confined[gateway, tier, pool]:
                market.demand[pool, mix, level, 0] += 1
                market.demand[pool, mix, level, 1] += size
                market.demand[pool, mix, LEVELS, 1] += size


@subroutine
def mixed(weights: Floats, amounts: Floats, mean: Floats) -> float:
    """size = the sum over resources of weight x amount / the mean request's."""
    size = 0.0
    for resource in range(len(weights)):
        size += weights[resource] * amounts[resource] / mean[resource]
    return size


@subroutine
def stay(run: np.record, duration: float) -> float:
    """How long a request holds its room, against the mean."""
    return min(duration, run.span) / run.lease if run.turnover else 1.0


@subroutine
def held(run: np.record, turns: float) -> float:
    """How many of that many requests in a row still hold their room after the last."""
    # held = (1 - exp(-turnover x turns)) / turnover
    return -np.expm1(-run.turnover * turns) / run.turnover if run.turnover else turns


@inner_kernel
def _survey(market: Market, gateway: Ints, tier: Ints, demand: Floats, duration: Floats) -> None:
    for row in range(len(gateway)):
        record(market, gateway[row], tier[row], demand[row], duration[row])


def _run(requests: Requests, horizon: int | None) -> np.ndarray:
    span = float(np.ptp(requests.arrival))
    lease = np.minimum(requests.duration, span).mean()
    # turnover = the leases that ended / the turns for which leases were held
    ended = (requests.release < len(requests)).sum()
    turnover = ended / (requests.release - requests.turn).sum() if lease else 0.0
    return np.array(
        [(0, horizon or len(requests), len(requests), turnover, span, lease, not horizon, 0)], RUN
    )


def _tiers(topology: Topology, requests: Requests) -> np.ndarray:
    tiers = np.ones(len(topology.tiers), TIER)
    for index, (tier, nodes) in enumerate(zip(tiers, topology.members, strict=True)):
        if not nodes.any():
            continue
        own = requests.take(requests.tier == index) if (requests.tier == index).any() else requests
        tier["count"] = len(own)
        demand = own.demand(topology)
        mean = np.array(
            [
                asked.mean() or has[nodes].mean() or 1
                for asked, has in zip(demand, topology.capacity, strict=True)
            ]
        )
        tier["mean"][: len(mean)] = mean
        # lump = E[size^2] / E[size], the mean size when weighted by size, where E[size] = 1
        tier["lump"] = max(((demand / mean[:, None]).mean(axis=0) ** 2).mean(), 1.0)
        some = own.take(np.arange(0, len(own), len(own) * len(topology) // _CELLS + 1))
        cost, eligible = (
            cost_matrix(topology, some)[:, nodes],
            topology.eligible[some.gateway, index][:, nodes],
        )
        weights = eligible / np.maximum(eligible.sum(axis=1, keepdims=True), 1)
        means = (weights * cost).sum(axis=1, keepdims=True)
        spread, level = np.sqrt((weights * (cost - means) ** 2).sum(axis=1)).mean(), means.mean()
        tier["spread"] = max(spread, 1e-6 * level) or 1.0
    return tiers


def _pools(topology: Topology) -> tuple[Bools, Bools]:
    """The sets of nodes that can run out: each tier, and each part of one to which a gateway is confined."""
    tiers, reaches = topology.members, topology.reaches(np.arange(len(topology.tiers)))
    members = np.concatenate([tiers, reaches[~(reaches[:, None] == tiers).all(axis=2).any(axis=1)]])
    outside = topology.eligible.astype(np.float32) @ ~members.T
    return members, np.ascontiguousarray((outside == 0) & topology.eligible.any(axis=2, keepdims=True))
