"""The annealing's inner loop. It is one function of plain loops, because that compiles fastest."""

from pathlib import Path

import numpy as np

from scenarios.model import Floats, Ints
from scenarios.simulation.jit import kernel

THRESHOLDS = 1024


def compiled() -> bool:
    """Whether Numba's cache has the kernel as it now stands."""
    folder = try_changes.stats.cache_path  # type: ignore[attr-defined]
    indexes = Path(folder).glob("moves.try_changes-*.nbi") if folder else ()
    return any(index.stat().st_mtime >= Path(__file__).stat().st_mtime for index in indexes)


@kernel(nogil=True)
def try_changes(
    cost: Floats,  # requests x options. The last option is to decline, which never overflows
    charge: Floats,  # the same shape
    favourites: Ints,  # requests x some: options by priced cost
    size: Floats,  # (requests + 1) x resources. The last is nobody: a move is a swap with nobody
    span: Ints,  # (requests + 1) x 2
    price: Floats,  # options x resources x instants
    choice: Ints,  # per request, its option
    excess: Floats,  # options x resources x instants: load less capacity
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
    over_before = np.empty((options, excess.shape[2] + 1), np.int64)  # overflows at earlier instants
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
                cursor[node], newly_over[node], over_before[node, 0] = start[node], 0, 0
                for at in range(excess.shape[2]):
                    over_before[node, at + 1] = over_before[node, at]
                    for resource in range(size.shape[1]):
                        over = excess[node, resource, at] > 0
                        over_before[node, at + 1] += over
                        if one == 0:
                            changed = penalty[node, resource, at] * (rise if over else fall)
                            penalty[node, resource, at] = (
                                changed if changed > least_penalty else least_penalty
                            )
            for request in range(nobody):
                members[cursor[choice[request]]] = request
                cursor[choice[request]] += 1
            for node in range(options):
                cursor[node] = (start[node + 1] - start[node]) * one // nobody

        home = choice[one]
        cursor[home] += 1
        for again in range(focus if over_before[home, span[one, 1]] > over_before[home, span[one, 0]] else 1):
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
            change = (
                cost[one, target]
                - cost[one, source]
                + charge_share * (charge[one, target] - charge[one, source])
            )
            if other != nobody:
                change += cost[other, source] - cost[other, target]
                change += charge_share * (charge[other, source] - charge[other, target])
            change -= thresholds[(random >> 30) & (THRESHOLDS - 1)]
            may_relieve = (
                newly_over[source] + newly_over[target] > 0
                or over_before[source, span[one, 1]] > over_before[source, span[one, 0]]
                or over_before[target, span[other, 1]] > over_before[target, span[other, 0]]
            )
            if target != source and change < (np.inf if may_relieve else 0):
                first = span[one, 0] if span[one, 0] < span[other, 0] else span[other, 0]
                last = span[one, 1] if span[one, 1] > span[other, 1] else span[other, 1]
                for booking in range(
                    2
                ):  # first add up the penalties; then, if it still pays, book the change
                    for resource in range(size.shape[1]):
                        for at in range(first, last):
                            if change >= 0 and not may_relieve:
                                break
                            flow = size[one, resource] * (span[one, 0] <= at < span[one, 1])
                            flow -= size[other, resource] * (span[other, 0] <= at < span[other, 1])
                            for node, more in ((source, -flow), (target, flow)):
                                before = excess[node, resource, at]
                                after = before + more
                                if booking:
                                    excess[node, resource, at] = after
                                    newly_over[node] += before <= 0 < after
                                elif before > 0 or after > 0:
                                    rate = (1 - charge_share) * price[node, resource, at] + penalty[
                                        node, resource, at
                                    ]
                                    change += rate * (
                                        (after if after > 0 else 0) - (before if before > 0 else 0)
                                    )
                    if change >= 0:
                        break
                    choice[one] = target
                    if other != nobody:
                        choice[other] = source
        one = one + 1 if one + 1 < nobody else 0
