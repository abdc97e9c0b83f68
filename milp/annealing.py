"""Good plans at any size: round the priced choices, then anneal with moves and swaps.

A node may overflow on the way, at a fine that rises for as long as it does. Early on, requests pay the
dual's tolls, which keeps them near the LP's solution. The tolls then fade and only true cost is left.
"""

import numpy as np
from numba import njit

from milp.budget import Budget
from milp.dual import Dual, options
from milp.tier import Tier
from scenarios.ledger import TOLERANCE
from scenarios.model import UNPLACED, Floats, Ints

_STAGES = 25
_LIKED = 24
_STEPS_PER_CALL = 5e7
_HOT, _COOL, _RATE, _DOWN, _FLOOR, _BLEND = 0.1, 300, 40, 0.5, 0.02, 1.0


def steps_per_sweep(tier: Tier) -> float:
    """The work of trying one change for each request, in units of one such try without leases."""
    return len(tier) + float(np.diff(tier.span, axis=0).sum() + np.prod(tier.shape)) / 20


def anneal(tier: Tier, guide: Dual, decline: float, sweeps: int, seed: int, budget: Budget) -> Ints:
    """A plan of low cost, where declining a request costs `decline`. If time runs out it may overflow."""
    rng, count, nodes = np.random.default_rng(seed), len(tier), len(tier.nodes)
    priced = options(tier, tier.cost, guide.prices, guide.decline)
    typical = float(priced.min(axis=0).mean()) or decline
    unit = np.where(tier.size.any(axis=1), tier.size.mean(axis=1), 1)[:, None]
    # Swaps are tried between neighbours in this order: of like size, or with leases of like time.
    order = (
        tier.requests.order if len(tier.instants) > 1 else np.argsort(-priced[:-1].min(axis=0), kind="stable")
    )
    priced = priced.T[order]
    priced *= 1 + 1e-5 * rng.random(priced.shape)
    liked = np.ascontiguousarray(np.argsort(priced, axis=1)[:, :_LIKED])
    choice = liked[:, 0].copy()
    plan = np.empty(count, np.int64)
    plan[order] = choice

    cost = np.column_stack([tier.cost.T[order], np.full(count, decline)])
    toll = np.column_stack([tier.tolls(guide.prices).T[order], np.zeros(count)])
    size = np.vstack([(tier.size / unit).T[order], [0, 0]])
    span = np.vstack([tier.span.T[order], [len(tier.instants), 0]])
    excess = np.full((nodes + 1, *tier.shape[1:]), -np.inf)
    excess[:-1] = (tier.loads(tier.shares(plan)) - tier.capacity * (1 + TOLERANCE / 2)) / unit
    price = np.zeros_like(excess)
    price[:-1] = guide.prices * unit
    floor = _FLOOR * typical / max(1.0, float(np.diff(tier.span, axis=0).mean()))
    fine = np.full_like(excess, floor)
    luck = rng.exponential(size=1024)

    def run(sweeps: int, temperature: float, blend: float, up: float, down: float) -> None:
        state = cost, toll, liked, size, span, choice, excess, price, fine, luck * temperature
        tries, stride = sweeps * count, max(1, int(_STEPS_PER_CALL / 10 * count / steps_per_sweep(tier)))
        for begin in range(0, tries, stride):
            if not budget.spent:
                _search(
                    *state, begin, min(begin + stride, tries), blend, up, down, floor, rng.integers(2**62)
                )

    rate = min(0.5, _RATE / sweeps)
    hottest = _HOT * typical * min(1, 20 * nodes / count)
    for progress in np.linspace(0, 1, _STAGES):
        blend = _BLEND * max(0, 1 - 1.25 * progress) ** 0.5
        down = np.exp(-rate * _DOWN * (1 - progress))
        run(max(1, sweeps // _STAGES), hottest * _COOL**-progress, blend, np.exp(rate), down)
    for _ in range(200):
        if (excess <= 0).all():
            break
        run(max(1, sweeps // 500), 0.0, 0.0, 1.3 ** (1 / max(1, sweeps // 500)), 1.0)
    fine[:] = 1e12 * decline
    run(max(4, sweeps // 20), 0.0, 0.0, 1.0, 1.0)
    plan[order] = np.where(choice == nodes, UNPLACED, choice)
    return plan


@njit(cache=True, nogil=True)
def _search(
    cost: Floats,
    toll: Floats,
    liked: Ints,
    size: Floats,
    span: Ints,
    choice: Ints,
    excess: Floats,
    price: Floats,
    fine: Floats,
    luck: Floats,
    begin: int,
    end: int,
    blend: float,
    up: float,
    down: float,
    floor: float,
    random: int,
) -> None:
    """Try one change for each request in turn, from try `begin` to try `end`.

    The last node stands for declining, and the last size and span for nobody: a move is a swap with nobody.
    """
    nobody, nodes = cost.shape
    members = np.empty(nobody, np.int64)
    start, cursor, overflows = (
        np.empty(nodes + 1, np.int64),
        np.empty(nodes, np.int64),
        np.empty(nodes, np.int64),
    )
    one = begin % nobody
    for attempt in range(begin, end):
        if one == 0 or attempt == begin:
            # List each node's requests, and adjust the fines.
            for node in range(nodes + 1):
                start[node] = 0
            for request in range(nobody):
                start[choice[request] + 1] += 1
            for node in range(nodes):
                start[node + 1] += start[node]
                cursor[node], overflows[node] = start[node], 0
                for resource in range(2):
                    for at in range(excess.shape[2]):
                        over = excess[node, resource, at] > 0
                        overflows[node] += over
                        if one == 0:
                            changed = fine[node, resource, at] * (up if over else down)
                            fine[node, resource, at] = changed if changed > floor else floor
            for request in range(nobody):
                members[cursor[choice[request]]] = request
                cursor[choice[request]] += 1
            for node in range(nodes):
                cursor[node] = start[node] + (start[node + 1] - start[node]) * one // nobody
        random = random * 6364136223846793005 + 1442695040888963407
        source = choice[one]
        cursor[source] += 1
        draw = (random >> 54) & 1023
        target = liked[one, draw * draw * liked.shape[1] >> 20]
        if (random >> 50) & 15 == 0:
            target = nodes - 1 if (random >> 14) & 3 == 0 else ((random >> 26) & 0xFFFFFF) % nodes
        other = nobody
        if (random >> 48) & 3 and start[target + 1] > start[target]:
            reach = 2 << ((random >> 46) & 3)
            offset = ((random >> 40) & (2 * reach - 1)) - reach
            other = members[
                start[target]
                + (cursor[target] - start[target] + offset) % (start[target + 1] - start[target])
            ]
            target = choice[other]
        if target != source:
            change = cost[one, target] - cost[one, source] + blend * (toll[one, target] - toll[one, source])
            if other != nobody:
                change += cost[other, source] - cost[other, target]
                change += blend * (toll[other, source] - toll[other, target])
            change -= luck[(random >> 30) & 1023]
            if change < 0 or (overflows[source] + overflows[target] > 0 and change < np.inf):
                first = span[one, 0] if span[one, 0] < span[other, 0] else span[other, 0]
                last = span[one, 1] if span[one, 1] > span[other, 1] else span[other, 1]
                for booking in range(2):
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
                                    weight = (1 - blend) * price[node, resource, at] + fine[
                                        node, resource, at
                                    ]
                                    change += weight * (
                                        (after if after > 0 else 0) - (before if before > 0 else 0)
                                    )
                    if change >= 0:
                        break
                    choice[one] = target
                    if other != nobody:
                        choice[other] = source
        one = one + 1 if one + 1 < nobody else 0
