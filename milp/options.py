"""Each request's choice of nodes, and what it would add to the objective on each if it were alone there."""

import hashlib
from functools import partial
from typing import NamedTuple

import numpy as np

from milp.budget import Budget
from milp.group import Costs
from milp.pairs import origins
from scenarios.model import Bools, Floats, Ints, Requests, Topology
from scenarios.model.objective import Weights
from scenarios.simulation.clock import advance, forget, send
from scenarios.simulation.jit import outer_kernel, subroutine
from scenarios.simulation.ledger import has_room
from scenarios.simulation.scoring import cost_of, outcome_value, time_taken
from scenarios.simulation.stepper import Stepper

OPTION = np.dtype(
    [("node", "i8"), *((name, "f8") for name in ("cost", "time", "done", "alone", "dropped", "least"))]
)
"""Alone, it has a response `time`, and its node is `done` at that clock time. The others are weighted parts
of the objective's sum: the `cost`; all of it when `alone`; the least if it is `dropped`, infinite if it
cannot be; and the `least` in any plan."""

_MOST = 4_000_000  # options in all; a request with more than its share keeps the best
_BLOCK = 250_000


class Options(NamedTuple):
    """The options of a turn are `table[first[turn] : first[turn + 1]]`, the best first."""

    first: Ints
    table: np.ndarray
    rest: Floats  # per turn, the `least` of those that were left out

    @classmethod
    def of(
        cls, topology: Topology, requests: Requests, among: Bools, budget: Budget | None = None
    ) -> "Options":
        """`among` says which turns are to be placed. Those that there is no time for get no options."""
        stepper = Stepper.of(topology.under(delay=0), requests, timed=True)
        share = max(_MOST // max(int(among.sum()), 1), 5)
        reach, ends = _reach(topology)
        which = origins(topology, requests)[requests.order]
        tables, counts, rest = list[np.ndarray](), [], np.full(len(requests), np.inf)
        sizes = np.diff(ends)[which] * among
        for turns in np.array_split(np.arange(len(requests)), min(sizes.sum() // _BLOCK + 1, len(requests))):
            turn = np.repeat(turns, sizes[turns] * (not (tables and budget and budget.spent)))
            table = np.zeros(len(turn), OPTION)
            table["node"] = reach[ends[which[turn]] + np.arange(len(turn)) - np.searchsorted(turn, turn)]
            _fill(stepper, topology.conditions.objective.vector, turn, table)
            # Equal options are in another order for each request, so that they do not all keep the same few.
            rotated = (table["node"] + turn * share) % len(topology)
            order = np.lexsort((rotated, table["time"], table["least"], turn))
            table, rank = table[order], np.arange(len(turn)) - np.searchsorted(turn, turn)
            rest[turn[rank == share]] = table["least"][rank == share]
            kept = (rank < share) & np.isfinite(table["least"])
            tables.append(table[kept])
            counts.append(np.bincount(turn[kept] - turns[0], minlength=len(turns)))
        return cls(np.cumsum(np.concatenate([[0], *counts])), np.concatenate(tables), rest)

    @property
    def counts(self) -> Ints:
        return np.diff(self.first)

    @property
    def complete(self) -> Bools:
        """Per turn: it has options, and none was left out."""
        return (self.counts > 0) & np.isinf(self.rest)

    @property
    def turns(self) -> Ints:
        """Per option, its turn."""
        return np.repeat(np.arange(len(self.rest)), self.counts)

    def smallest(self, field: str) -> Floats:
        """Per turn, over its options; 0 if it has none."""
        values, has = np.zeros(len(self.rest)), self.counts > 0
        if has.any():
            values[has] = np.minimum.reduceat(self.table[field], self.first[:-1][has])
        return values


def least_costs(topology: Topology) -> Costs:
    """The options' `least`, for the solver of Eqs. 1-5. They sum to a separable objective."""
    conditions = topology.conditions
    digest = hashlib.sha256(repr((topology.digest, conditions.objective, conditions.drops)).encode())
    return Costs(digest.hexdigest(), partial(_least_matrix, topology))


def _least_matrix(topology: Topology, requests: Requests, nodes: Ints) -> Floats:
    matrix = np.zeros((len(requests), len(nodes)))
    if not matrix.size:
        return matrix
    stepper = Stepper.of(topology.under(delay=0), requests, timed=True)
    for rows in np.array_split(np.arange(len(requests)), min(matrix.size // _BLOCK + 1, len(requests))):
        eligible = topology.eligible[requests.gateway[rows, None], requests.tier[rows, None], nodes]
        row, column = eligible.nonzero()
        table = np.zeros(len(row), OPTION)
        table["node"] = nodes[column]
        _fill(stepper, topology.conditions.objective.vector, requests.turn[rows[row]], table)
        matrix[rows[row], column] = table["least"]
    return matrix


def _reach(topology: Topology) -> tuple[Ints, Ints]:
    """The eligible nodes of each gateway and tier in a row, and where each list begins."""
    eligible = topology.eligible.reshape(-1, len(topology))
    return eligible.nonzero()[1], np.cumsum(np.append(0, eligible.sum(axis=1)))


@outer_kernel
def _fill(stepper: Stepper, weights: Weights, turns: Ints, table: np.ndarray) -> None:
    for index in range(len(turns)):
        option = table[index]
        option.least = np.inf
        if has_room(stepper.books.demand[turns[index]], stepper.capacity[:, option.node]):
            _run_alone(stepper, weights, turns[index], option)


@subroutine
def _run_alone(stepper: Stepper, weights: Weights, turn: int, option: np.record) -> None:
    clock = stepper.clock
    row, job = clock.rows[turn], clock.jobs[turn]
    send(clock, turn, option.node)
    advance(clock, np.inf)
    forget(clock, turn)
    option.cost, option.time = weights.cost * cost_of(stepper, turn, option.node), time_taken(row, job)
    option.done = job.done
    option.alone, option.dropped = option.cost + outcome_value(weights, row, job), np.inf
    if clock.state[0].drops and row.deadline < np.inf:  # it may wait until then, and use no energy
        option.dropped = option.cost + weights.response_time * row.deadline + weights.late
    option.least = min(option.alone, option.dropped)
