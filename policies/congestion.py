"""Congestion prices that keep adapting during a run, worked out from volumes and free room alone.

A node's *charge* paces it: the price of a resource rises while the node fills faster than the run advances.
A request's *toll* rations admission: above 1, its room is expected to serve more than one smaller request.
"""

from typing import NamedTuple

import numpy as np

from scenarios.jit import inner_kernel, kernel
from scenarios.ledger import cost_matrix
from scenarios.model import TIERS, Bools, Floats, Ints, Requests, Topology

_MIXES = np.linspace(0, 1, 5)  # the weights of CPU against memory by which a request's size is tried
_LEVELS, _PER_DOUBLING, _MEAN_LEVEL = 72, 4, 28  # size classes, in geometric steps around the mean
_BELIEVED = 1.5  # the greatest overload believed of a guessed horizon while the nodes are still empty
_CELLS = 1_000_000  # requests x nodes looked at to measure the spread of costs

RUN = np.dtype([(name, "f8") for name in ("turn", "horizon", "seen", "turnover", "span", "lease", "guessed")])
TIER = np.dtype([(name, "f8") for name in ("cpu", "memory", "spread", "count", "lump")])


class Rates(NamedTuple):
    """How prices respond. All are free of units; give floats."""

    gain: float = 0.7  # the rise in price, in spreads, per unit of pacing error
    drift: float = 2.0  # how far a pacing error that lasts a whole run moves the base price
    headroom: float = 0.7  # the room that pacing keeps free on a node, in large requests
    caution: float = 0.05  # the share by which coming demand is overstated when rationing


class Market(NamedTuple):
    """The state of the prices during one run."""

    run: np.ndarray  # one RUN record
    tiers: np.ndarray  # per tier: the mean request, and how much its cost differs among nodes (`spread`)
    capacity: Floats  # nodes x (CPU, memory)
    base: Floats  # nodes x 2, in spreads per mean request
    quoted: Floats  # nodes x 3: weighted sums of both prices, and the sum of the weights
    members: Bools  # pools x nodes; the first pools are the whole tiers
    confined: Bools  # gateways x tiers x pools: such a request can go nowhere but into the pool
    demand: Floats  # pools x mixes x (size classes, and last all of them) x (requests, volume)

    @classmethod
    def of(cls, topology: Topology, requests: Requests, horizon: int | None = None) -> "Market":
        """Zero prices for a run of `horizon` requests like these. Without one, as many are guessed."""
        members, confined = _pools(topology)
        run, tiers = _run(requests, horizon), _tiers(topology, requests)
        tiers["count"] = np.maximum(tiers["count"] * run["horizon"] / len(requests), 100)
        demand = np.zeros((len(members), len(_MIXES), _LEVELS + 1, 2))
        base, quoted = np.zeros((len(topology), 2)), np.zeros((len(topology), 3))
        capacity = np.stack([topology.cpu, topology.memory], axis=1)
        market = cls(run, tiers, capacity, base, quoted, members, confined, demand)
        _survey(market, requests.gateway, requests.tier, requests.cpu, requests.memory, requests.duration)
        return market

    def learnt(self) -> Floats:
        """The mean prices of the run so far: a better `base` for the next one."""
        prices = self.quoted[:, :2] / np.maximum(self.quoted[:, 2:], 1e-300)
        for tier in self.members[: len(TIERS)]:
            if tier.any():  # only differences within a tier steer anything
                prices[tier] -= prices[tier].min(axis=0)
        return prices


@kernel
def opened(market: Market, base: Floats) -> Market:
    """A copy of an unused market for one run, which starts from the given prices."""
    run, tiers, capacity, _, quoted, members, confined, demand = market
    return Market(run.copy(), tiers, capacity, base.copy(), quoted.copy(), members, confined, demand.copy())


@inner_kernel
def volumes(market: Market, tier: int, cpu: float, memory: float, duration: float) -> tuple[float, float]:
    """What a request is charged per unit of a node's CPU price, and of its memory price."""
    typical = market.tiers[tier]
    scale = _stay(market.run[0], duration) * typical.spread
    return scale * cpu / typical.cpu, scale * memory / typical.memory


@inner_kernel
def quote(
    market: Market,
    rates: Rates,
    gateway: int,
    tier: int,
    cpu: float,
    memory: float,
    duration: float,
    cpu_room: Floats,
    memory_room: Floats,
    charge: Floats,
) -> float:
    """Price the next request; call it once for each. Returns the toll.

    Fills in `charge` for the nodes of the request's tier, in the units of Eq. 1.
    """
    run, typical = market.run[0], market.tiers[tier]
    stay = _stay(run, duration)
    sizes = cpu / typical.cpu, memory / typical.memory
    volume = volumes(market, tier, cpu, memory, duration)
    # A run that outlasts the horizon is expected to go on for as long again as it has overrun.
    left = abs(run.horizon - run.turn - 1)
    unfilled = 1 - _held(run, run.turn) / _held(run, run.turn + left + 1)
    weight = left / (run.turn + left + 1)
    for node in range(len(charge)):
        if market.members[tier, node]:
            charge[node] = 0.0
            market.quoted[node, 2] += weight
            for resource in range(2):
                capacity = market.capacity[node, resource]
                free = (memory_room[node] if resource else cpu_room[node]) / capacity
                lump = min(typical.lump * (typical.memory if resource else typical.cpu) / capacity, 0.25)
                wanted = unfilled + (1 - unfilled) * rates.headroom * lump
                error = 2 * (wanted - free) / (wanted + free + 2 * lump)
                base = max(market.base[node, resource] + rates.drift * error / typical.count, 0.0)
                price = max(base + rates.gain * error, 0.0)
                market.base[node, resource] = base
                market.quoted[node, resource] += weight * price
                charge[node] += price * volume[resource]

    # Look ahead to the end of the run, or as far as a lease lasts. Past the horizon, look less far.
    left *= 1.0 if run.turn < run.horizon else 0.1
    window = left / max(left * run.turnover, 1.0)
    coming = _held(run, window) * (1 + rates.caution) / run.seen
    released = _held(run, window) * run.turnover
    doubt = run.guessed / _BELIEVED if window == left else 0.0
    toll = 0.0
    for pool in range(len(market.members)):
        if market.confined[gateway, tier, pool]:
            cpu_all = memory_all = cpu_free = memory_free = 0.0
            for node in range(len(charge)):
                if market.members[pool, node]:
                    cpu_all += market.capacity[node, 0]
                    memory_all += market.capacity[node, 1]
                    cpu_free += cpu_room[node]
                    memory_free += memory_room[node]
            if cpu_all:
                cpu_supply = (cpu_free + released * (cpu_all - cpu_free) - cpu) / typical.cpu
                memory_supply = (
                    memory_free + released * (memory_all - memory_free) - memory
                ) / typical.memory
                spared = doubt * min(cpu_free / cpu_all, memory_free / memory_all)
                mix, limit = _ration(market.demand[pool], coming, cpu_supply, memory_supply, spared)
                toll = max(toll, (mix * sizes[0] + (1 - mix) * sizes[1]) * stay / limit)
    _record(market, gateway, tier, cpu, memory, duration)
    run.turn += 1
    run.seen += 1
    return toll


@inner_kernel
def _ration(demand: Floats, coming: float, cpu: float, memory: float, spared: float) -> tuple[float, float]:
    """The largest size to admit if the smallest are served first, under the mix that is most binding.

    The smallest requests that make up the share `spared` of the demand are admitted whatever the supply.
    """
    fewest, binding, limit = np.inf, 0.0, np.inf
    for index, mix in enumerate(_MIXES):
        supply, total = mix * cpu + (1 - mix) * memory, 0.0
        if demand[index, _LEVELS, 1] * coming * (1 + 1e-6) < supply:  # all of it fits, as it mostly does
            continue
        for level in range(_LEVELS):
            total += demand[index, level, 1] * coming
        supply, served = max(supply, total * spared, 0.0), 0.0
        for level in range(_LEVELS if total > supply else 0):
            count, volume = demand[index, level, 0], demand[index, level, 1] * coming
            if volume > supply:
                served += count * supply / volume
                if served < fewest:
                    fewest, binding, limit = served, mix, 2 ** ((level + 1 - _MEAN_LEVEL) / _PER_DOUBLING)
                break
            supply -= volume
            served += count
    return binding, limit


@inner_kernel
def _record(market: Market, gateway: int, tier: int, cpu: float, memory: float, duration: float) -> None:
    """Add one request to the demand of every pool that it is confined to."""
    typical, stay = market.tiers[tier], _stay(market.run[0], duration)
    for index, mix in enumerate(_MIXES):
        size = (mix * cpu / typical.cpu + (1 - mix) * memory / typical.memory) * stay
        level = int(min(max(np.log2(size + 1e-300) * _PER_DOUBLING + _MEAN_LEVEL, 0), _LEVELS - 1))
        for pool in range(len(market.members)):
            if market.confined[gateway, tier, pool]:
                market.demand[pool, index, level, 0] += 1
                market.demand[pool, index, level, 1] += size
                market.demand[pool, index, _LEVELS, 1] += size


@inner_kernel
def _survey(market: Market, gateway: Ints, tier: Ints, cpu: Floats, memory: Floats, duration: Floats) -> None:
    for row in range(len(cpu)):
        _record(market, gateway[row], tier[row], cpu[row], memory[row], duration[row])


@inner_kernel
def _stay(run: np.record, duration: float) -> float:
    """How long a request holds its room, against the mean."""
    return min(duration, run.span) / run.lease if run.turnover else 1.0


@inner_kernel
def _held(run: np.record, turns: float) -> float:
    """How many of that many requests in a row still hold their room after the last."""
    return -np.expm1(-run.turnover * turns) / run.turnover if run.turnover else turns


def _run(requests: Requests, horizon: int | None) -> np.ndarray:
    span = float(np.ptp(requests.arrival))
    lease = np.minimum(requests.duration, span).mean()
    ended = (requests.release < len(requests)).sum()
    turnover = (
        ended / (requests.release - requests.turn).sum() if lease else 0.0
    )  # leases ended per turn held
    return np.array([(0, horizon or len(requests), len(requests), turnover, span, lease, not horizon)], RUN)


def _tiers(topology: Topology, requests: Requests) -> np.ndarray:
    tiers = np.ones(len(TIERS), TIER)
    for index, tier in enumerate(tiers):
        own = requests.take(requests.tier == index) if (requests.tier == index).any() else requests
        nodes = topology.tier == index
        if not nodes.any():
            continue
        tier["count"] = len(own)
        tier["cpu"] = own.cpu.mean() or topology.cpu[nodes].mean()
        tier["memory"] = own.memory.mean() or topology.memory[nodes].mean()
        size = (own.cpu / tier["cpu"] + own.memory / tier["memory"]) / 2
        tier["lump"] = max((size**2).mean(), 1.0)  # the mean size when weighted by size
        some = own.take(np.arange(0, len(own), len(own) * len(topology) // _CELLS + 1))
        cost = np.ma.array(cost_matrix(topology, some), mask=~topology.eligible[some.gateway, index])
        spread, level = cost.std(axis=1).filled(0).mean(), cost.mean(axis=1).filled(0).mean()
        tier["spread"] = max(spread, 1e-6 * level) or 1.0
    return tiers


def _pools(topology: Topology) -> tuple[Bools, Bools]:
    """The sets of nodes that can run out: each tier, and each part of one to which a gateway is confined."""
    tiers = topology.tier == np.arange(len(TIERS))[:, None]
    reaches = np.unique(topology.eligible.reshape(-1, len(topology)), axis=0)
    parts = reaches[reaches.any(axis=1) & ~(reaches[:, None] == tiers).all(axis=2).any(axis=1)]
    members = np.concatenate([tiers, parts])
    outside = topology.eligible.astype(np.float32) @ ~members.T
    return members, np.ascontiguousarray((outside == 0) & topology.eligible.any(axis=2, keepdims=True))
