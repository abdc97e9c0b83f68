"""A node's charge: a PI controller for each resource, which spreads the node's use over the whole run."""

from policies.pricing.market import Market, Rates, held, record, stay
from policies.pricing.rationing import displacement
from scenarios.model import Floats
from scenarios.simulation.jit import inner_kernel, subroutine


@inner_kernel
def quote(
    market: Market,
    rates: Rates,
    gateway: int,
    tier: int,
    demand: Floats,
    duration: float,
    room: Floats,
    charge: Floats,
) -> float:
    """Price the next request; call it once for each. Returns its displacement.

    `room` is resources x nodes. `charge` is filled in for the nodes of the request's tier, in Eq. 1's units.
    """
    run = market.run[0]
    # A run that outlasts the horizon is expected to go on for as long again as it has overrun.
    left = abs(run.horizon - run.turn - 1)
    _pace(market, rates, tier, demand, duration, room, left, charge)
    displaces = displacement(market, rates, gateway, tier, demand, duration, room, left)
    record(market, gateway, tier, demand, duration)
    run.turn += 1
    run.seen += 1
    return displaces


@subroutine
def volume(market: Market, tier: int, resource: int, demand: Floats, duration: float) -> float:
    """What a request is charged per unit of a resource's price: stay x spread x demand / the mean demand."""
    typical = market.tiers[tier]
    return stay(market.run[0], duration) * typical.spread * demand[resource] / typical.mean[resource]


@subroutine
def _pace(
    market: Market,
    rates: Rates,
    tier: int,
    demand: Floats,
    duration: float,
    room: Floats,
    left: float,
    charge: Floats,
) -> None:
    run, typical = market.run[0], market.tiers[tier]
    # The share of a node that would still be free now, if it filled evenly until the run's end.
    unfilled = 1 - held(run, run.turn) / held(run, run.turn + left + 1)
    weight = left / (run.turn + left + 1)
    drift, nodes = rates.drift / typical.count, market.listed[tier]
    for at in range(market.sizes[tier]):
        charge[nodes[at]] = 0.0
        market.quoted[nodes[at], len(demand)] += weight
    for resource in range(len(demand)):
        units, large = volume(market, tier, resource, demand, duration), typical.lump * typical.mean[resource]
        for at in range(market.sizes[tier]):
            node = nodes[at]
            capacity = market.capacity[resource, node]
            if capacity:
                # The room that is free, one large request, and the room wanted.
                free, lump = room[resource, node], min(large, 0.25 * capacity)
                wanted = unfilled * capacity + (1 - unfilled) * rates.headroom * lump
                # error = (wanted - free) / the mean of the two, which `lump` keeps from zero
                error = 2 * (wanted - free) / (wanted + free + 2 * lump)
                # The integral term: base += drift x error / the requests of the run.
                base = max(market.base[node, resource] + drift * error, 0.0)
                # The proportional term: price = base + gain x error.
                price = max(base + rates.gain * error, 0.0)
                market.base[node, resource] = base
                market.quoted[node, resource] += weight * price
                # charge = the sum over resources of price x volume
                charge[node] += price * units
