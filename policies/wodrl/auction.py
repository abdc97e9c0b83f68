"""How nodes bid for a request on `response_time`, and how they learn what a backlog costs them.

A bid is the delay that the request would suffer and cause now, plus what the added backlog forgoes later.
The latter comes from a node's own decision process: its state is its backlog, it takes or passes each
request, and taking earns the time saved against the going price. Nodes of one kind share their values.
"""

import numpy as np

from policies.wodrl.tables import Schedule, update
from scenarios.model import UNPLACED, Bools, Floats, Ints
from scenarios.simulation.jit import kernel
from scenarios.simulation.timing import travel

LEVELS = 12
"""Backlogs at which values are held, from idle to infinite. Those between them are interpolated."""

SITE = np.dtype(
    [(name, "i8") for name in ("tier", "cell", "peers")]
    + [(name, "f8") for name in ("mips", "slowness", "length", "unit")]
)
"""A node. `slowness` is against its tier's fastest, which does the tier's mean `length` in one `unit`."""

TRAVEL, CROWD, BACKLOG, WAIT, FUTURE, TILT = range(6)
"""The coordinates of a whale, and of the weights that it stands for."""

# The going price passes on only this share of what the winner forgoes. Values rise with the price and the
# price with the values, and near full load the whole of it makes both run away.
_PASSED_ON = 0.35


@kernel(error_model="numpy")
def auction(
    sites: np.ndarray,
    table: Floats,
    weights: Floats,
    paces: Floats,
    length: float,
    size: float,
    fits: Bools,
    running: Ints,
    backlog: Floats,
    latency: Floats,
    throughput: Floats,
) -> tuple[int, float]:
    """The lowest bidder among the nodes that fit, and the going price in seconds, travel aside."""
    winner, lowest, price = UNPLACED, np.inf, np.inf
    for node in range(len(sites)):
        if fits[node]:
            # bid = delay now / speed + travel + (W(backlog) - W(backlog + length)), each with its weight
            now = paces[node] * _delay(weights, length, running[node], backlog[node])
            bid = now + weights[TRAVEL] * travel(latency[node], throughput[node], size)
            if bid < lowest:
                site = sites[node]
                lost = _worth(table, site, backlog[node]) - _worth(table, site, backlog[node] + length)
                forgone = weights[FUTURE] * site.unit * max(lost, 0.0)
                if bid + forgone < lowest:
                    winner, lowest, price = node, bid + forgone, now + _PASSED_ON * forgone
    return winner, price


@kernel(error_model="numpy")
def learn(
    tables: Floats,
    schedule: Schedule,
    coin: float,
    site: np.record,
    weights: Floats,
    elapsed: float,
    length: float,
    price: float,
    actions: np.ndarray,
) -> None:
    """One step of a node like `site` from every backlog level: it works for a while, then takes or passes.

    Starting from every level, rather than from where real nodes are, keeps a node's state apart from the
    price: a real node is idle mostly when prices are low, which would make idleness look worthless.
    """
    # `discount` applies over as many steps as the tier has nodes, so that it means the same at any size.
    schedule = Schedule(schedule.exploration, schedule.discount ** (1 / site.peers), schedule.patience)
    taken, following = actions[0], actions[1:]
    for level in range(LEVELS - 1):
        taken.cell, taken.first = site.cell + level, 1.0
        backlog = max(2 * site.length * level / (LEVELS - 1 - level) - elapsed * site.mips, 0.0)
        saved = price - _delay(weights, length, max(backlog / site.length, 1.0), backlog) / site.mips
        _describe(following[0], site, backlog, 0.0, 1 - 1 / site.peers)
        _describe(following[1], site, backlog + length, saved / site.unit, 1 / site.peers)
        update(tables, schedule, coin, taken, 0.0, following)


@kernel
def _delay(weights: Floats, length: float, running: float, backlog: float) -> float:
    """The MI of waiting that a job adds. Jobs that share a processor each wait for the shorter one's work."""
    # delay = length + 2 x min(running x length, backlog)
    overlap = min(weights[CROWD] * running * length, weights[BACKLOG] * backlog)
    return length + 2 * overlap + weights[WAIT] * backlog


@kernel(error_model="numpy")
def _level(site: np.record, backlog: float) -> tuple[int, float]:
    """The cell at or below a backlog, and how far the backlog lies towards the next."""
    level = (LEVELS - 1) * backlog / (backlog + 2 * site.length)
    below = min(int(level), LEVELS - 2)
    return site.cell + below, level - below


@kernel
def _worth(table: Floats, site: np.record, backlog: float) -> float:
    cell, beyond = _level(site, backlog)
    return table[cell] + beyond * (table[cell + 1] - table[cell])


@kernel
def _describe(action: np.record, site: np.record, backlog: float, known: float, chance: float) -> None:
    action.cell, action.second = _level(site, backlog)
    action.first, action.known, action.chance = 1 - action.second, known, chance
