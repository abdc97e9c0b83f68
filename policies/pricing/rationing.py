"""A request's displacement: its size over the largest that is worth admitting, if the smallest go first."""

import numpy as np

from policies.pricing.market import LEVELS, MEAN_LEVEL, PER_DOUBLING, Market, Rates, held, mixed, stay
from scenarios.model import Floats
from scenarios.simulation.jit import subroutine

_BELIEVED = 1.5  # the greatest overload believed of a guessed horizon while the nodes are still empty


@subroutine
def displacement(
    market: Market,
    rates: Rates,
    gateway: int,
    tier: int,
    demand: Floats,
    duration: float,
    room: Floats,
    left: float,
) -> float:
    """The greatest over the pools that the request is confined to; 0 if all that is to come will fit."""
    run, mean, supply = market.run[0], market.tiers[tier].mean, market.run[0].supply
    # Look ahead to the end of the run, or as far as a lease lasts. Past the horizon, look less far.
    left *= 1.0 if run.turn < run.horizon else 0.1
    window = left / max(left * run.turnover, 1.0)
    # The demand to come is that seen so far, times `coming`. Of the room in use, a share is `released`.
    coming = held(run, window) * (1 + rates.caution) / run.seen
    released = held(run, window) * run.turnover
    doubt = run.guessed / _BELIEVED if window == left else 0.0
    greatest = 0.0
    for pool in range(len(market.members)):
        if market.confined[gateway, tier, pool]:
            least_free = np.inf
            for resource in range(len(demand)):
                whole = free = 0.0
                for at in range(market.sizes[pool]):
                    whole += market.capacity[resource, market.listed[pool, at]]
                    free += room[resource, market.listed[pool, at]]
                # supply = free + released x the room in use - this request
                supply[resource] = free + released * (whole - free) - demand[resource]
                least_free = min(least_free, free / whole) if whole else least_free
            mix, limit = _largest_size(
                market.mixes, market.demand[pool], coming, supply, mean, doubt * least_free
            )
            # displacement = size x stay / the largest size to admit
            greatest = max(greatest, mixed(market.mixes[mix], demand, mean) * stay(run, duration) / limit)
    return greatest


@subroutine
def _largest_size(
    mixes: Floats, demand: Floats, coming: float, supplies: Floats, mean: Floats, spared: float
) -> tuple[int, float]:
    """The mix under which the fewest requests can be served, and the size class at which supply runs out.

    The smallest requests that make up the share `spared` of the demand are admitted whatever the supply.
    """
    fewest, binding, limit = np.inf, 0, np.inf
    for mix in range(len(mixes)):
        total = demand[mix, LEVELS, 1] * coming
        supply, served = max(mixed(mixes[mix], supplies, mean), total * spared, 0.0), 0.0
        for level in range(LEVELS if total > supply else 0):
            count, volume = demand[mix, level, 0], demand[mix, level, 1] * coming
            if volume > supply:
                served += count * supply / volume
                if served < fewest:
                    fewest, binding, limit = served, mix, 2 ** ((level + 1 - MEAN_LEVEL) / PER_DOUBLING)
                break
            supply -= volume
            served += count
    return binding, limit
