"""A plan, and random small changes to it, for the local searches. Everything here is by turn."""

from typing import NamedTuple

import numpy as np

from milp.options import Options
from policies.planners.batches import MaxMin, MinMin
from policies.planners.problem import Problem
from scenarios.model import UNPLACED, Ints, Objective, Topology
from scenarios.simulation.scoring import Scorer

_TIE_BREAK = 1e-7
Rank = tuple[int, float]
"""The requests that a plan turns away, and its objective. Less is better."""


class Neighbour(NamedTuple):
    rank: Rank
    plan: Ints  # as the ledger booked it
    moves: dict[int, int]  # the new node of each turn that was moved
    pressing: Ints  # the turns that are most worth moving next


class Neighbourhood:
    def __init__(self, problem: Problem) -> None:
        topology, requests = problem.topology, problem.requests
        self._problem, self._rng, weights = problem, problem.rng(), problem.objective.vector

        def with_response_time(more: float) -> Topology:
            changed = weights._replace(response_time=weights.response_time + more)
            return topology.under(objective=Objective(changed._asdict()))

        # Most moves leave `makespan` and `late` as they are. Shorter responses then show the way.
        self._scorer = Scorer(with_response_time(_TIE_BREAK * (weights.makespan + weights.late)), requests)
        options = Options.of(
            with_response_time(_TIE_BREAK * sum(weights)), requests, np.ones(len(requests), bool)
        )
        self._first, self._counts, self._nodes = options.first, options.counts, options.table["node"]
        self._movable = np.flatnonzero(self._counts > 0)
        arrival = requests.arrival[requests.order]
        self._together = np.searchsorted(arrival, arrival), np.searchsorted(arrival, arrival, side="right")

    def start(self) -> Neighbour:
        """The better of min-min's plan and max-min's."""
        plans = (
            planner.plan(self._problem)[self._problem.requests.order] for planner in (MinMin(), MaxMin())
        )
        return min((self._judge(plan, {}) for plan in plans), key=lambda each: each.rank)

    def near(self, centre: Neighbour) -> Neighbour:
        """One request moves, and half of the time another that was on its new node moves on."""
        plan, draw = centre.plan, self._rng.random
        if not len(self._movable):
            return centre
        turns = centre.pressing if len(centre.pressing) and draw() < 0.5 else self._movable
        turn = int(turns[int(draw() * len(turns))])
        moves = {turn: self._other_node(turn, plan[turn])}
        if draw() < 0.5 and (other := self._partner(plan, turn, moves[turn])) != turn:
            moves[other] = int(plan[turn]) if draw() < 0.7 else self._other_node(other, plan[other])
        changed = plan.copy()
        changed[list(moves)] = list(moves.values())
        return self._judge(changed, moves)

    def _other_node(self, turn: int, present: int) -> int:
        """Those on which the request would do better alone are drawn more often."""
        nodes = self._nodes[self._first[turn] : self._first[turn + 1]]
        others = nodes[nodes != present]
        return int(others[int(self._rng.random() ** 2 * len(others))] if len(others) else present)

    def _partner(self, plan: Ints, turn: int, node: int) -> int:
        """A request on the node that competes with the turn; if there is none, the turn itself."""
        there, problem = np.flatnonzero(plan == node), self._problem
        if problem.objective.timed or problem.requests.leased:  # it arrives with it, or just before or after
            first, end = np.searchsorted(there, (self._together[0][turn], self._together[1][turn]))
            there = there[max(first - 2, 0) : end + 2]
        return int(there[int(self._rng.random() * len(there))]) if len(there) else turn

    def _judge(self, plan: Ints, moves: dict[int, int]) -> Neighbour:
        (admitted,), (value,) = self._scorer(plan[None])
        stepper = self._scorer.stepper
        booked = stepper.books.plan.copy()
        pressing = self._movable[booked[self._movable] == UNPLACED]
        if self._scorer.weights.makespan and admitted:
            last = np.where(booked == UNPLACED, -np.inf, stepper.clock.jobs["back"]).argmax()
            pressing = np.append(pressing, np.flatnonzero(booked == booked[last]))
        return Neighbour((len(plan) - int(admitted), float(value)), booked, moves, pressing)
