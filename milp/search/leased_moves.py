"""The annealing's inner loop where there are leases.

A change alters a node's load over runs of instants. Each is one plain loop, which the compiler vectorises.
"""

from typing import Any

import numpy as np

from milp.search.moves import THRESHOLDS
from scenarios.model import Floats, Ints
from scenarios.simulation.jit import kernel, outer_kernel

TRIES = 12
"""Changes that are tried in a visit to a request."""
_VECTORISED = {"_nrt": False, "error_model": "numpy", "fastmath": {"reassoc", "nsz", "nnan"}}


@outer_kernel
def find_partners(size: Floats, span: Ints, reach: int, partners: Ints, likeness: Floats) -> None:
    """Per request, the most alike of those within `reach` turns. `likeness` is scratch, per partner."""
    for one in range(len(partners)):
        for place in range(len(likeness)):
            partners[one, place], likeness[place] = one, 0.0
        for other in range(max(0, one - reach), min(len(partners), one + reach)):
            # likeness = the size x time that both would hold, over the sum of what each holds
            overlap = min(span[one, 1], span[other, 1]) - max(span[one, 0], span[other, 0])
            shared = min(size[one], size[other]) * overlap
            both = size[one] * (span[one, 1] - span[one, 0]) + size[other] * (span[other, 1] - span[other, 0])
            if other != one and shared > both * likeness[-1]:
                place = len(likeness) - 1
                while place and likeness[place - 1] < shared / both:
                    partners[one, place], likeness[place] = partners[one, place - 1], likeness[place - 1]
                    place -= 1
                partners[one, place], likeness[place] = other, shared / both


@kernel(inline="always", **_VECTORISED)
def _dearer(
    excess: Floats, rate: Floats, node: int, resource: int, first: int, last: int, more: float
) -> float:
    """The rise in what a node pays for overflowing, if it holds `more` during `[first, last)`."""
    total = 0.0
    for at in range(np.uint64(first), np.uint64(last)):  # unsigned, so that no index can count from the end
        before = excess[node, resource, at]
        after = before + more
        total += rate[node, resource, at] * ((after if after > 0 else 0.0) - (before if before > 0 else 0.0))
    return total


@kernel(nogil=True, **_VECTORISED)
def try_leased_changes(
    cost: Floats,  # these are as for `try_changes`, with instants as a last axis of what nodes have
    charge: Floats,
    favourites: Ints,
    size: Floats,
    price: Floats,
    choice: Ints,
    excess: Floats,
    penalty: Floats,
    thresholds: Floats,
    charge_share: float,
    rise: float,
    fall: float,
    least_penalty: float,
    focus: int,
    begin: int,
    end: int,
    random: int,
    span: Ints,  # (requests + 1) x 2
    partners: Ints,  # requests x some: those to swap with
    rate: Floats,  # scratch, as `penalty`: all that a unit of overflow costs
    peak: Floats,  # scratch, options x resources: no excess is greater
    relief: Floats,  # per request, what its leaving would have saved in overflow at its last visit
) -> None:
    nobody, options = cost.shape
    resources, one = size.shape[1], begin % nobody
    for visit in range(begin, end):
        for node in range(options if one == 0 or visit == begin else 0):
            up, down = (rise, fall) if one == 0 else (1.0, 1.0)
            for resource in range(resources):
                top = -1.0e300
                for at in range(excess.shape[2]):
                    changed = penalty[node, resource, at] * (up if excess[node, resource, at] > 0 else down)
                    penalty[node, resource, at] = changed = max(changed, least_penalty)
                    rate[node, resource, at] = changed + (1 - charge_share) * price[node, resource, at]
                    top = max(top, excess[node, resource, at])
                peak[node, resource] = top
        source, first, last, saved = choice[one], span[one, 0], span[one, 1], 0.0
        for resource in range(resources):
            if peak[source, resource] > 0:
                saved -= _dearer(excess, rate, source, resource, first, last, -size[one, resource])
        relief[one] = saved

        for _ in range(TRIES * focus if saved > 0 else TRIES):
            random = random * 6364136223846793005 + 1442695040888963407
            draw = (random >> 54) & 1023
            other: Any = nobody
            if (random >> 50) & 3:  # mostly a swap
                other = partners[one, draw * draw * partners.shape[1] >> 20]
                target = choice[other]
            elif (random >> 46) & 7:
                target = favourites[one, draw * draw * favourites.shape[1] >> 20]
            else:  # now and then any option, or declining
                target = options - 1 if (random >> 12) & 3 == 0 else ((random >> 14) & 0xFFFF) * options >> 16

            # change = the rise in (cost + charge share x charge + penalties) - a threshold
            change = cost[one, target] - cost[one, source] - thresholds[(random >> 30) & (THRESHOLDS - 1)]
            change += charge_share * (charge[one, target] - charge[one, source])
            since = until = last
            if other != nobody:
                change += cost[other, source] - cost[other, target]
                change += charge_share * (charge[other, source] - charge[other, target])
                since, until = span[other, 0], span[other, 1]
            hope = saved + relief[other]
            if target == source or change >= hope:
                continue
            # Three runs: only the earlier request holds room, both do, and only the later.
            edges = min(first, since), max(first, since), min(last, until), max(last, until)
            for step in range(3):  # add up what gets dearer, and then cheaper; if it still pays, book it
                for resource in range(resources):
                    for run in range(3):
                        start, stop = edges[run], edges[run + 1]
                        flow = size[one, resource] * (first <= start < last)
                        flow -= size[other, resource] * (since <= start < until)
                        fuller, emptier = (target, source) if flow > 0 else (source, target)
                        node, flow = emptier if step == 1 else fuller, abs(flow)
                        if step == 2:
                            top = peak[fuller, resource]
                            for at in range(np.uint64(start), np.uint64(stop)):
                                excess[fuller, resource, at] += flow
                                excess[emptier, resource, at] -= flow
                                top = max(top, excess[fuller, resource, at])
                            peak[fuller, resource] = top
                        elif step == 1 and peak[node, resource] > 0:
                            change += _dearer(excess, rate, node, resource, start, stop, -flow)
                        elif step == 0 and change < hope and peak[node, resource] + flow > 0:
                            change += _dearer(excess, rate, node, resource, start, stop, flow)
                if change >= (hope if step == 0 else 0):
                    break
            else:
                choice[one], relief[one], relief[other] = target, 0.0, 0.0
                if other != nobody:
                    choice[other] = source
                break
        one = one + 1 if one + 1 < nobody else 0
