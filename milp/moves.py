"""The annealing's inner loop. It is one function of plain loops, because that compiles in a second."""

import numpy as np
from numba import njit

from scenarios.model import Floats, Ints

LUCK = 1024


@njit(cache=True, nogil=True)
def try_changes(
    cost: Floats,  # requests x options. The last option is to decline, which never overflows
    toll: Floats,  # the same shape
    favourites: Ints,  # requests x some: options by priced cost
    size: Floats,  # (requests + 1) x 2. The last is nobody: a move is a swap with nobody
    span: Ints,  # (requests + 1) x 2
    price: Floats,  # options x 2 x instants
    choice: Ints,  # per request, its option
    excess: Floats,  # options x 2 x instants: load less capacity
    fine: Floats,  # the same shape: per unit of overflow
    luck: Floats,  # LUCK draws of how much worse a change may be and still be taken
    toll_share: float,
    rise: float,
    fall: float,
    least_fine: float,
    begin: int,
    end: int,
    random: int,
) -> None:
    """Make the tries from `begin` to `end`, each a move or swap of the next request."""
    nobody, options = cost.shape
    members, start = np.empty(nobody, np.int64), np.empty(options + 1, np.int64)
    cursor, overflows = np.empty(options, np.int64), np.empty(options, np.int64)
    one = begin % nobody
    for attempt in range(begin, end):
        if one == 0 or attempt == begin:
            # Adjust the fines. List each node's requests in order, with a cursor that keeps pace with `one`.
            for node in range(options + 1):
                start[node] = 0
            for request in range(nobody):
                start[choice[request] + 1] += 1
            for node in range(options):
                start[node + 1] += start[node]
                cursor[node], overflows[node] = start[node], 0
                for resource in range(2):
                    for at in range(excess.shape[2]):
                        over = excess[node, resource, at] > 0
                        overflows[node] += over
                        if one == 0:
                            changed = fine[node, resource, at] * (rise if over else fall)
                            fine[node, resource, at] = changed if changed > least_fine else least_fine
            for request in range(nobody):
                members[cursor[choice[request]]] = request
                cursor[choice[request]] += 1
            for node in range(options):
                cursor[node] = (start[node + 1] - start[node]) * one // nobody

        # Knuth's linear congruential generator; each choice below takes its own bits.
        random = random * 6364136223846793005 + 1442695040888963407
        source = choice[one]
        cursor[source] += 1
        draw = (random >> 54) & 1023
        target = favourites[one, draw * draw * favourites.shape[1] >> 20]
        if (random >> 50) & 15 == 0:  # now and then any option, or declining
            target = options - 1 if (random >> 12) & 3 == 0 else ((random >> 14) & 0xFFFF) * options >> 16
        other, present = nobody, start[target + 1] - start[target]
        if (random >> 48) & 3 and present:  # mostly a swap, with a neighbour that is or just was there
            reach = 2 << ((random >> 46) & 3)
            offset = ((random >> 40) & (2 * reach - 1)) - reach
            other = members[start[target] + (cursor[target] + offset) % present]
            target = choice[other]

        change = cost[one, target] - cost[one, source] + toll_share * (toll[one, target] - toll[one, source])
        if other != nobody:
            change += cost[other, source] - cost[other, target]
            change += toll_share * (toll[other, source] - toll[other, target])
        change -= luck[(random >> 30) & (LUCK - 1)]
        may_relieve = overflows[source] + overflows[target] > 0 and change < np.inf
        if target != source and (change < 0 or may_relieve):
            first = span[one, 0] if span[one, 0] < span[other, 0] else span[other, 0]
            last = span[one, 1] if span[one, 1] > span[other, 1] else span[other, 1]
            for booking in range(2):  # first add up the fines; then, if it still pays, book the change
                for resource in range(2):
                    for at in range(first, last):
                        flow = size[one, resource] * (span[one, 0] <= at < span[one, 1])
                        flow -= size[other, resource] * (span[other, 0] <= at < span[other, 1])
                        for node, more in ((source, -flow), (target, flow)):
                            before = excess[node, resource, at]
                            after = before + more
                            if booking:
                                excess[node, resource, at] = after
                                overflows[node] += int(after > 0) - int(before > 0)
                            elif before > 0 or after > 0:
                                rate = (1 - toll_share) * price[node, resource, at] + fine[node, resource, at]
                                change += rate * ((after if after > 0 else 0) - (before if before > 0 else 0))
                if change >= 0:
                    break
                choice[one] = target
                if other != nobody:
                    choice[other] = source
        one = one + 1 if one + 1 < nobody else 0
