"""The `response_time` objective: every node bids for a request, and the lowest bid wins.

A bid is the delay that the request would suffer and cause now, plus what the node's added backlog forgoes
later. Each node learns the latter in a decision process of its own: its state is its backlog, it takes or
passes each request, and taking earns the time saved over the best other bid.
"""

import numpy as np
from numba import njit

from policies.rollout import Rollout, book, show
from policies.wodrl.problem import Placer, Plays, reopened
from policies.wodrl.tables import ACTION, Lesson, estimate, explore, update
from scenarios import clock
from scenarios.model import TIERS, UNPLACED, Bools, Floats, Ints, Requests, Topology
from scenarios.timing import travel
from scenarios.view import Nodes, Request

_KNOTS = 12  # backlog levels; values between them are interpolated
_SPEEDS, _PER_HALVING = 24, 2  # speed classes, in geometric steps down from the tier's fastest node
_TRAVEL, _OWN, _CROWD, _BACKLOG, _FUTURE, _TILT, _WAIT = range(7)  # a whale's coordinates

# Per node: its first cell, its tier's mean length and size, and the seconds in which its values are held.
_SITE = np.dtype(
    [
        ("cell", "i8"),
        ("tier", "i8"),
        *((name, "f8") for name in ("mips", "slowness", "length", "peers", "unit")),
    ]
)
_travel = njit(cache=True)(travel)


class Balancing:
    dimensions = 7
    cells = len(TIERS) * _SPEEDS * _KNOTS

    def __init__(self, topology: Topology, expected: Requests) -> None:
        self._topology = topology
        self._sites = sites = np.empty(len(topology), _SITE)
        sites["mips"], sites["tier"] = topology.mips, topology.tier
        for tier in np.unique(topology.tier):
            own, lengths = topology.tier == tier, expected.length[expected.tier == tier]
            fastest = topology.mips[own].max()
            length = (lengths if len(lengths) else expected.length).mean() or fastest
            sites["slowness"][own], sites["peers"][own] = fastest / topology.mips[own], own.sum()
            sites["length"][own], sites["unit"][own] = length, length / fastest
        speed = np.minimum(np.rint(np.log2(sites["slowness"]) * _PER_HALVING), _SPEEDS - 1).astype(np.int64)
        self.layout = sites["cell"] = (topology.tier * _SPEEDS + speed) * _KNOTS
        self._kinds = sites[np.unique(self.layout, return_index=True)[1]]

    def misfit(self, layout: Ints) -> str | None:
        for node in np.flatnonzero(~np.isin(self.layout, layout)):
            name, tier = self._topology.names[node], TIERS[self._topology.tier[node]]
            speed = f"{1 / self._sites[node]['slowness']:.0%} of the tier's best speed"
            return f"node {name} is unlike any that it was trained on: in the {tier} tier, with {speed}"
        return None

    def practise(self, requests: Requests, tables: Floats, lesson: Lesson, draws: Floats) -> None:
        self._play(requests, estimate(tables), np.zeros((1, self.dimensions)), tables, lesson, draws)

    def play(self, requests: Requests, table: Floats, whales: Floats) -> Plays:
        return self._play(
            requests, table, whales, np.empty((0, 0, 2)), Lesson(0.0, 0.0, 0.0), np.empty((0, 3))
        )

    def placer(self, table: Floats, whale: Floats) -> Placer:
        sites = self._sites
        (weights,), (paces,) = self._decode(whale[None])

        def place(request: Request, nodes: Nodes) -> int:
            live = nodes.fits, nodes.running, nodes.backlog, nodes.latency, nodes.bandwidth
            return _auction(sites, table, weights, paces, request.length, request.response_size, *live)[0]

        return place

    def _decode(self, whales: Floats) -> tuple[Floats, Floats]:
        """Per whale, the weights of a bid's terms, and the seconds per MI that it reckons for each node."""
        weights = 4.0**whales
        weights[:, _WAIT] = whales[:, _WAIT] / 2
        return weights, self._sites["slowness"] ** (whales[:, _TILT, None] / 2) / self._sites["mips"]

    def _play(self, requests: Requests, table: Floats, whales: Floats, *learning: Floats | Lesson) -> Plays:
        topology = self._topology
        world = Rollout.of(topology, requests), topology.mips, topology.latency, topology.bandwidth
        return Plays(*_play(*world, self._sites, self._kinds, table, *self._decode(whales), *learning))


@njit(cache=True, error_model="numpy")
def _auction(
    sites: np.ndarray,
    table: Floats,
    weights: Floats,
    paces: Floats,
    length: float,
    response_size: float,
    fits: Bools,
    running: Ints,
    backlog: Floats,
    latency: Floats,
    bandwidth: Floats,
) -> tuple[int, float]:
    """The lowest bidder among the nodes that fit, and its bid without the travel."""
    winner, lowest, price = UNPLACED, np.inf, np.inf
    for node in range(len(sites)):
        if fits[node]:
            site, waiting = sites[node], backlog[node]
            forgone = _worth(table, site, waiting) - _worth(table, site, waiting + length)
            bid = paces[node] * _delay(weights, length, running[node], waiting)
            bid += weights[_FUTURE] * site.unit * forgone
            whole = bid + weights[_TRAVEL] * _travel(latency[node], bandwidth[node], response_size)
            if whole < lowest or winner == UNPLACED:
                winner, lowest, price = node, whole, bid
    return winner, price


@njit(cache=True)
def _delay(weights: Floats, length: float, running: float, backlog: float) -> float:
    """The MI of waiting that a job adds. Jobs that share a processor each wait for the shorter one's work."""
    overlap = min(weights[_CROWD] * running * length, weights[_BACKLOG] * backlog)
    return weights[_OWN] * length + 2 * overlap + weights[_WAIT] * backlog


@njit(cache=True, error_model="numpy")
def _level(site: np.record, backlog: float) -> tuple[int, float]:
    """The cell at or below a backlog, and how far it lies towards the next. The last cell is infinity."""
    level = (_KNOTS - 1) * backlog / (backlog + 2 * site.length)
    below = min(int(level), _KNOTS - 2)
    return site.cell + below, level - below


@njit(cache=True)
def _worth(table: Floats, site: np.record, backlog: float) -> float:
    cell, beyond = _level(site, backlog)
    return table[cell] + beyond * (table[cell + 1] - table[cell])


@njit(cache=True)
def _describe(action: np.record, site: np.record, backlog: float, known: float, chance: float) -> None:
    action.cell, action.second = _level(site, backlog)
    action.first, action.known, action.chance = 1 - action.second, known, chance


@njit(cache=True, error_model="numpy")
def _learn(
    tables: Floats,
    lesson: Lesson,
    coin: float,
    site: np.record,
    weights: Floats,
    elapsed: float,
    length: float,
    price: float,
    actions: np.ndarray,
) -> None:
    """One step of a node like `site` from each backlog level: it works for a while, then takes or passes."""
    # `discount` applies over as many steps as the tier has nodes, so that it means the same at any size.
    lesson = Lesson(lesson.exploration, lesson.discount ** (1 / site.peers), lesson.patience)
    following = actions[1:]
    for level in range(_KNOTS - 1):
        actions[0].cell, actions[0].first = site.cell + level, 1.0
        backlog = max(2 * site.length * level / (_KNOTS - 1 - level) - elapsed * site.mips, 0.0)
        saved = price - _delay(weights, length, max(backlog / site.length, 1.0), backlog) / site.mips
        _describe(following[0], site, backlog, 0.0, 1 - 1 / site.peers)
        _describe(following[1], site, backlog + length, saved / site.unit, 1 / site.peers)
        update(tables, lesson, coin, actions[0], 0.0, following)


@njit(cache=True, nogil=True)
def _play(
    rollout: Rollout,
    mips: Floats,
    latency: Floats,
    bandwidth: Floats,
    sites: np.ndarray,
    kinds: np.ndarray,
    table: Floats,
    weights: Floats,
    paces: Floats,
    tables: Floats,
    lesson: Lesson,
    draws: Floats,
) -> tuple[Ints, Floats]:
    """Each whale's plan and summed response time. With `draws` it explores, and `tables` learn."""
    rows, count = rollout.rows, len(sites)
    plans, totals = np.empty((len(weights), len(rows)), np.int64), np.zeros(len(weights))
    fits, running, actions = np.empty(count, np.bool_), np.empty(count, np.int64), np.zeros(3, ACTION)
    cost, backlog, since = np.empty(count), np.empty(count), np.zeros(len(TIERS))
    for whale in range(len(weights)):
        ledger = reopened(rollout, plans[whale])
        jobs, servers = clock.new_clock(len(rows), mips)
        policy = sites, table, weights[whale], paces[whale]
        for turn, row in enumerate(rows):
            show(ledger, turn, fits, cost)
            clock.look(jobs, servers, row.arrival, running, backlog)
            live = fits, running, backlog, latency[row.gateway], bandwidth[row.gateway]
            node, price = _auction(*policy, row.length, row.response_size, *live)
            if len(draws) and node != UNPLACED:
                node = explore(fits, draws[turn, 1]) if draws[turn, 0] < lesson.exploration else node
                step = row.arrival - since[row.tier], row.length, price
                for kind in kinds:
                    if kind.tier == row.tier:
                        _learn(tables, lesson, draws[turn, 2], kind, weights[whale], *step, actions)
                since[row.tier] = row.arrival
            if book(ledger, turn, node) != UNPLACED:
                clock.submit(jobs, servers, turn, node, row.arrival + latency[row.gateway, node], row.length)
        clock.drain(jobs, servers)
        for turn, row in enumerate(rows):
            node = ledger.plan[turn]
            if node != UNPLACED:
                there = latency[row.gateway, node]
                back = _travel(there, bandwidth[row.gateway, node], row.response_size) - there
                totals[whale] += jobs[turn].done + back - row.arrival
    return plans, totals
