"""The `response_time` objective: the lowest bidder gets the request, and none that fits is declined."""

import numpy as np

from policies.learning.placing import Placer
from policies.wodrl.auction import FUTURE, LEVELS, SITE, TILT, WAIT, auction, learn
from policies.wodrl.problem import Learning, Plays, Problem
from policies.wodrl.tables import ACTION, Schedule, explore
from scenarios.model import UNPLACED, Bools, Floats, Ints, Requests, Topology
from scenarios.request import Request
from scenarios.simulation.jit import kernel
from scenarios.simulation.stepper import Stepper, finish, look, reset, show, step
from scenarios.view import Nodes

_SPEEDS, _PER_HALVING = 24, 2  # speed classes, in geometric steps down from the tier's fastest node
_SWAMPED = 5  # mean lengths of backlog; if even the winner has more, the price says nothing of normal times


class Balancing(Problem):
    dimensions = 6
    work, overhead, practice = 3.2e6, 30, 0.6

    def __init__(self, topology: Topology, expected: Requests, horizon: int | None) -> None:
        self._topology, self.cells = topology, len(topology.tiers) * _SPEEDS * LEVELS
        self._sites = sites = np.empty(len(topology), SITE)
        sites["mips"], sites["tier"] = topology.mips, topology.tier
        for tier in np.unique(topology.tier):
            own, lengths = topology.tier == tier, expected.length[topology.covers[expected.tier, tier]]
            fastest = topology.mips[own].max()
            length = (lengths if len(lengths) else expected.length).mean() or fastest
            sites["slowness"][own], sites["peers"][own] = fastest / topology.mips[own], own.sum()
            sites["length"][own], sites["unit"][own] = length, length / fastest
        speed = np.minimum(np.rint(np.log2(sites["slowness"]) * _PER_HALVING), _SPEEDS - 1).astype(np.int64)
        self.layout = sites["cell"] = (topology.tier * _SPEEDS + speed) * LEVELS
        self._kinds = sites[np.unique(self.layout, return_index=True)[1]]

    def misfit(self, layout: Ints) -> str | None:
        for node in np.flatnonzero(~np.isin(self.layout, layout)):
            name, tier = self._topology.names[node], self._topology.tiers[self._topology.tier[node]]
            speed = f"{1 / self._sites[node]['slowness']:.0%} of the tier's best speed"
            return f"it was trained on no node like {name}: in the {tier} tier, with {speed}"
        return None

    def placer(self, table: Floats, whale: Floats) -> Placer:
        (weights,), (paces,) = self._decode(whale[None])
        sites = self._sites

        def place(request: Request, nodes: Nodes) -> int:
            live = nodes.fits, nodes.running, nodes.backlog, nodes.latency, nodes.throughput
            return auction(
                sites,
                table,
                weights,
                paces,
                request.length,
                request.input_size + request.response_size,
                *live,
            )[0]

        return place

    def _decode(self, whales: Floats) -> tuple[Floats, Floats]:
        """Per whale, the weights of a bid's terms, and the seconds per MI that it reckons for each node."""
        weights = 4.0**whales
        weights[:, WAIT], weights[:, FUTURE] = whales[:, WAIT] ** 3 / 2, (1 + whales[:, FUTURE]) ** 2
        return weights, self._sites["slowness"] ** -whales[:, TILT, None] / self._sites["mips"]

    def _run(self, requests: Requests, table: Floats, whales: Floats, learning: Learning) -> Plays:
        stepper = Stepper.of(self._topology, requests, timed=True)
        weights, paces = self._decode(whales)
        return Plays(
            *_run(stepper, self._sites, self._kinds, self._topology.covers, table, weights, paces, *learning)
        )


@kernel(nogil=True)
def _run(
    stepper: Stepper,
    sites: np.ndarray,
    kinds: np.ndarray,
    covers: Bools,
    table: Floats,
    weights: Floats,
    paces: Floats,
    tables: Floats,
    schedule: Schedule,
    draws: Floats,
) -> tuple[Ints, Floats]:
    """Each whale's plan and summed response time. Given `draws` it explores, and `tables` learn."""
    clock, rows, count = stepper.clock, stepper.clock.rows, len(sites)
    plans, totals = np.empty((len(weights), len(rows)), np.int64), np.zeros(len(weights))
    fits, running, actions = np.empty(count, np.bool_), np.empty(count, np.int64), np.zeros(3, ACTION)
    cost, backlog, learnt_at = np.empty(count), np.empty(count), np.zeros(stepper.books.eligible.shape[1])
    coming = np.empty(count)
    for whale in range(len(weights)):
        reset(stepper)
        own_weights, own_paces = weights[whale], paces[whale]
        for turn, row in enumerate(rows):
            show(stepper, turn, fits, cost)
            look(clock, stepper.past, stepper.books.plan, turn, running, backlog, coming)
            live = fits, running, backlog, stepper.latency[row.gateway], stepper.throughput[row.gateway]
            node, price = auction(
                sites, table, own_weights, own_paces, row.length, row.input_size + row.response_size, *live
            )
            if len(draws) and node != UNPLACED:
                seen = row.arrival - learnt_at[row.tier], row.length, price
                learnt_at[row.tier] = row.arrival
                for kind in kinds:
                    if covers[row.tier, kind.tier] and backlog[node] < _SWAMPED * kind.length:
                        learn(tables, schedule, draws[turn, 2], kind, own_weights, *seen, actions)
                node = explore(fits, draws[turn, 1]) if draws[turn, 0] < schedule.exploration else node
            plans[whale, turn] = step(stepper, turn, node)
        finish(clock, plans[whale])
        for turn, row in enumerate(rows):
            if plans[whale, turn] != UNPLACED:
                totals[whale] += clock.jobs[turn].back - row.arrival
    return plans, totals
