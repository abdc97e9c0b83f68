"""The annealing's inner loop for one instant. It is one function, because that compiles fastest."""

import numpy as np

from scenarios.model import Floats, Ints
from scenarios.simulation.jit import kernel

THRESHOLDS = 1024


@kernel(nogil=True)
def try_changes(
    cost: Floats,  # requests x options. The last option is to decline, which never overflows
    charge: Floats,  # the same shape
    favourites: Ints,  # requests x some: options by priced cost
    size: Floats,  # (requests + 1) x resources. The last is nobody: a move is a swap with nobody
    price: Floats,  # options x resources
    choice: Ints,  # per request, its option
    excess: Floats,  # options x resources: load less capacity
    penalty: Floats,  # the same shape: per unit of overflow
    thresholds: Floats,  # THRESHOLDS draws of how much worse a change may be and still be taken
    charge_share: float,
    rise: float,
    fall: float,
    least_penalty: float,
    focus: int,  # tries for a request that is part of an overflow; others get one
    begin: int,
    end: int,
    random: int,
) -> None:
    """Visit the requests in turn, from visit `begin` to visit `end`, and try to move or swap each."""
    nobody, options = cost.shape
    members, start = np.empty(nobody, np.int64), np.empty(options + 1, np.int64)
    cursor, newly_over = np.empty(options, np.int64), np.empty(options, np.int64)
    was_over = np.empty(options, np.int64)
    one = begin % nobody
    for visit in range(begin, end):
        if one == 0 or visit == begin:
            # Adjust the penalties. List each node's requests, with a cursor that keeps pace with `one`.
            for node in range(options + 1):
                start[node] = 0
            for request in range(nobody):
                start[choice[request] + 1] += 1
            for node in range(options):
                start[node + 1] += start[node]
                cursor[node], newly_over[node], was_over[node] = start[node], 0, 0
                for resource in range(size.shape[1]):
                    over = excess[node, resource] > 0
                    was_over[node] += over
                    if one == 0:
                        changed = penalty[node, resource] * (rise if over else fall)
                        penalty[node, resource] = changed if changed > least_penalty else least_penalty
            for request in range(nobody):
                members[cursor[choice[request]]] = request
                cursor[choice[request]] += 1
            for node in range(options):
                cursor[node] = (start[node + 1] - start[node]) * one // nobody

        home = choice[one]
        cursor[home] += 1
        for again in range(focus if was_over[home] else 1):
            # Knuth's linear congruential generator; each choice below takes its own bits.
            random = random * 6364136223846793005 + 1442695040888963407
            source = choice[one]
            draw = (random >> 54) & 1023
            target = favourites[one, draw * draw * favourites.shape[1] >> 20]
            if (random >> 50) & (1 if again else 15) == 0:  # now and then any option, or declining
                target = options - 1 if (random >> 12) & 3 == 0 else ((random >> 14) & 0xFFFF) * options >> 16
            other, present = nobody, start[target + 1] - start[target]
            if (random >> 48) & 3 and present:  # mostly a swap, with a neighbour that is or just was there
                reach = 2 << ((random >> 46) & 3)
                offset = ((random >> 40) & (2 * reach - 1)) - reach
                other = members[start[target] + (cursor[target] + offset) % present]
                target = choice[other]

            # change = the rise in (cost + charge share x charge + penalties) - a threshold
            change = cost[one, target] - cost[one, source]
            change += charge_share * (charge[one, target] - charge[one, source])
            if other != nobody:
                change += cost[other, source] - cost[other, target]
                change += charge_share * (charge[other, source] - charge[other, target])
            change -= thresholds[(random >> 30) & (THRESHOLDS - 1)]
            may_relieve = newly_over[source] + newly_over[target] + was_over[source] > 0 or (
                other != nobody and was_over[target] > 0
            )
            if target != source and change < (np.inf if may_relieve else 0):
                for booking in range(2):  # first add up the penalties; then, if it still pays, book it
                    for resource in range(size.shape[1]):
                        flow = size[one, resource] - size[other, resource]
                        for node, more in ((source, -flow), (target, flow)):
                            before = excess[node, resource]
                            after = before + more
                            if booking:
                                excess[node, resource] = after
                                newly_over[node] += before <= 0 < after
                            elif before > 0 or after > 0:
                                rate = (1 - charge_share) * price[node, resource] + penalty[node, resource]
                                change += rate * ((after if after > 0 else 0) - (before if before > 0 else 0))
                    if change >= 0:
                        break
                    choice[one] = target
                    if other != nobody:
                        choice[other] = source
        one = one + 1 if one + 1 < nobody else 0
