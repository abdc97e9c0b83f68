"""The most profitable set of requests that fits on one node. Sizes are shares of the node's room.

At any prices >= 0 for the resources, a request's *margin* is its profit less the price of its sizes, and
  profit of a set that fits <= the price of all the room + the positive margins - the margins gone against,
by leaving out a request whose margin is positive or taking one whose margin is negative. The search keeps
this ceiling for the LP's prices and for others around them, and turns back when any falls to the best profit.
"""

from typing import NamedTuple

import numpy as np

from milp.bounds.fractional import find_prices
from scenarios.model import Bools, Floats, Ints
from scenarios.simulation.jit import outer_kernel, subroutine

_TIE = 1e-10
"""Profits as close as this are not told apart, so every answer is raised by it."""
_PATIENCE = 200_000, 10_000
"""The most steps in a search: of a node's best set, and of one with or without some request."""
_SETS = 32
"""Of prices."""


class Scratch(NamedTuple):
    """The kernels make no arrays of their own. An item is a request that is in question."""

    items: Ints
    taken: Bools  # per item
    tried: Ints  # per item, how many of its two choices
    margin: Floats  # per item
    along: Floats  # per item
    left: Floats  # per resource
    basis: Ints
    inverse: Floats
    prices: Floats  # resources x sets of prices. The first set is the LP's
    offsets: Floats  # how the others differ from it
    margins: Floats  # items x sets of prices
    ceilings: Floats  # the same, before each item is decided
    path: Floats  # before each item is decided: what is left of each resource, and then the profit
    steps: Ints  # the work done so far

    @classmethod
    def of(cls, requests: int, resources: int) -> "Scratch":
        most = requests + resources + 1
        per_item = (np.zeros(most, kind) for kind in (np.int64, bool, np.int64, float, float))
        lp = np.zeros(resources), np.zeros(resources, np.int64), np.eye(resources)
        turn, axis = np.arange(_SETS), np.arange(resources)[:, None]
        spiral = np.cos(2.4 * turn * (1 + 0.7 * (axis // 2)) - axis % 2 * np.pi / 2)
        offsets = spiral * np.append(0, np.geomspace(0.2, 40, _SETS - 1))
        tables = *np.zeros((2, most, _SETS)), np.zeros((most, resources + 1))
        return cls(*per_item, *lp, offsets.copy(), offsets, *tables, np.zeros(1, np.int64))  # type: ignore[call-arg]


@outer_kernel
def pack_each(
    profit: Floats,  # nodes x requests
    size: Floats,  # nodes x requests x resources
    cases: Ints,  # rows of a node, a request that it must leave out or -1, and one that it must take or -1
    most: Floats,  # per case. In: a profit that is of no interest. Out: one, no lower, that no set exceeds
    chosen: Bools,  # cases x requests: the best set, if it beats that profit
    scratch: Scratch,
) -> None:
    items, left = scratch.items, scratch.left
    for case in range(len(cases)):
        node, without, within = cases[case, 0], cases[case, 1], cases[case, 2]
        gain, count = profit[node, within] if within >= 0 else 0.0, 0
        for resource in range(len(left)):
            left[resource] = 1 - size[node, within, resource] if within >= 0 else 1.0
        for item in range(profit.shape[1]):
            is_open = item != without and item != within
            if is_open and profit[node, item] > 0 and _fits(size[node], item, left):
                items[count] = item
                count += 1
        patience = _PATIENCE[0] if without == within else _PATIENCE[1]
        lp = scratch.taken, scratch.margin, scratch.along, scratch.basis, scratch.inverse
        find_prices(profit[node], size[node], count, items, left, *lp)
        scratch.steps[0] += 10 + 2 * count
        best = most[case] - gain
        count = _prepare(profit[node], size[node], count, best, scratch)
        if count >= 0:
            best = _search(profit[node], size[node], count, best, chosen[case], patience, scratch)
        most[case] = gain + best + _TIE


@subroutine
def _fits(size: Floats, item: int, left: Floats) -> bool:
    fits = True
    for resource in range(len(left)):
        fits &= size[item, resource] <= left[resource]
    return fits


@subroutine
def _equal(size: Floats, one: int, other: int) -> bool:
    equal = True
    for resource in range(size.shape[1]):
        equal &= size[one, resource] == size[other, resource]
    return equal


@subroutine
def _prepare(profit: Floats, size: Floats, count: int, best: float, scratch: Scratch) -> int:
    """Sort the items, largest first, and fill the tables. Gives how many may help, or -1 if no set does."""
    items, _, _, margin, bulk, left, _, _, prices, offsets, margins, ceilings, _, _ = scratch
    ceiling = 0.0
    for resource in range(len(left)):
        prices[resource, 0] = max(-margin[count + resource], 0.0)
        ceiling += prices[resource, 0] * left[resource]
    for place in range(count):
        item = items[place]
        own, total, to = profit[item], 0.0, place
        for resource in range(len(left)):
            own -= prices[resource, 0] * size[item, resource]
            total += size[item, resource]
        ceiling += max(own, 0.0)
        while to and (
            bulk[to - 1] < total or (bulk[to - 1] == total and profit[items[to - 1]] < profit[item])
        ):
            items[to], bulk[to], margin[to] = items[to - 1], bulk[to - 1], margin[to - 1]
            to -= 1
        items[to], bulk[to], margin[to] = item, total, own
    if ceiling <= best + _TIE:
        return -1
    spread, total, kept = 0.0, 1e-9, 0
    for place in range(count):
        if ceiling + margin[place] >= best:
            spread, total = spread + min(abs(margin[place]), ceiling - best), total + bulk[place]
            items[kept] = items[place]
            kept += 1
    sets = prices.shape[1]
    for each in range(sets):
        ceilings[0, each] = 0
    for resource in range(len(left)):
        for each in range(sets):
            prices[resource, each] = max(prices[resource, 0] + offsets[resource, each] * spread / total, 0.0)
            ceilings[0, each] += prices[resource, each] * left[resource]
    for place in range(kept):
        for each in range(sets):
            margins[place, each] = profit[items[place]]
        for resource in range(len(left)):
            share = size[items[place], resource]
            for each in range(sets):
                margins[place, each] -= prices[resource, each] * share
        for each in range(sets):
            ceilings[0, each] += max(margins[place, each], 0.0)
    return kept


@subroutine
def _search(
    profit: Floats, size: Floats, count: int, best: float, chosen: Bools, patience: int, scratch: Scratch
) -> float:
    """Depth first. If that takes too long, the answer is the LP's ceiling."""
    items, taken, tried, _, _, left, _, _, _, _, margins, ceilings, path, steps = scratch
    level, resources = 0, len(left)
    for resource in range(resources + 1):
        path[0, resource] = left[resource] if resource < resources else 0.0
    tried[0] = 0
    for _ in range(patience):
        if level == count and path[level, resources] > best:
            best = path[level, resources]
            for item in range(len(chosen)):
                chosen[item] = False
            for place in range(count):
                chosen[items[place]] = taken[place]
        while level >= 0 and (level == count or tried[level] == 2):
            level -= 1
        if level < 0:
            return best
        item, take = items[level], (margins[level, 0] > 0) != (tried[level] == 1)
        tried[level] += 1
        steps[0] += 1
        # Of two items of one size, the less profitable is never taken without the other.
        outranked = level > 0 and not taken[level - 1] and _equal(size, item, items[level - 1])
        sign, hopeless = 1.0 if take else -1.0, take and outranked
        for resource in range(resources):
            path[level + 1, resource] = path[level, resource] - take * size[item, resource]
            hopeless |= path[level + 1, resource] < 0
        if hopeless:
            continue
        for each in range(ceilings.shape[1]):
            lower = ceilings[level, each] + min(sign * margins[level, each], 0.0)
            ceilings[level + 1, each] = lower
            hopeless |= lower <= best + _TIE
        if not hopeless:
            path[level + 1, resources] = path[level, resources] + take * profit[item]
            taken[level], tried[level + 1] = take, 0
            level += 1
    return max(ceilings[0, 0], best)
