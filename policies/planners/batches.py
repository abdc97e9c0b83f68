"""Min-min and max-min: list scheduling of one batch of requests after another.

Each waiting request finds its best node, given those placed already. Min-min places the request whose best is
least, max-min the one whose best is greatest, and the others look again. For `makespan`, "best" is the
classic completion time; for any other objective it is what the request would add to that.
"""

from typing import NamedTuple

import numpy as np
from pydantic import Field

from policies.planners.problem import Problem
from scenarios.files.validation import Block, validated
from scenarios.model import UNPLACED, Floats, Ints
from scenarios.model.objective import Weights
from scenarios.simulation.clock import route, stop
from scenarios.simulation.forecast import DEVICE_ENERGY, ENERGY, TIME, Chart, forecast
from scenarios.simulation.jit import outer_kernel, subroutine
from scenarios.simulation.scoring import cost_of, outcome_value
from scenarios.simulation.stepper import Stepper, step
from scenarios.simulation.timing import is_late

_WINDOW = 0.25  # of a typical request's stay
BID = np.dtype([("turn", "i8"), ("node", "i8"), ("value", "f8"), ("end", "f8")])
"""A request's best node so far, its value there, and when it would end, which settles ties."""


class Board(NamedTuple):
    """What the requests that have been placed have taken."""

    free: Floats  # when each core is next free. Each station's are in ascending order.
    first: Ints  # per station, its first core
    reserved: Floats  # resources x nodes: the room of those that the ledger has not reached yet
    chart: Chart
    idle: tuple[Ints, Floats, Floats]  # a load of nothing
    alone: Floats  # scratch for a forecast


class BatchSettings(Block):
    window: float | None = Field(None, ge=0)
    """A batch is the requests that arrive within this many seconds of its first."""


class MinMin:
    sign = 1

    def __init__(self, window: float | None = None) -> None:
        name = "min-min" if self.sign > 0 else "max-min"
        self.settings = validated(BatchSettings, {"window": window}, f"settings of {name}")

    def plan(self, problem: Problem) -> Ints:
        topology, requests, window = problem.topology, problem.requests, self.settings.window
        stepper = Stepper.of(topology.under(delay=0), requests, timed=True)
        cores = np.minimum(stepper.clock.stations["cores"], len(requests)).astype(np.int64)
        idle = np.zeros(len(cores), np.int64), np.zeros(len(cores)), np.zeros(len(cores))
        taken = np.zeros(cores.sum()), np.cumsum(np.append(0, cores)), np.zeros(topology.capacity.shape)
        board = Board(*taken, Chart.of(topology), idle, np.zeros((3, len(topology))))
        window = _WINDOW * _typical_stay(problem) if window is None else window
        arrival, bids, turn = requests.arrival[requests.order], np.zeros(len(requests), BID), 0
        weights, chosen = problem.objective.vector, np.full(len(requests), UNPLACED)
        queues = not problem.objective.is_separable(topology.conditions.drops)
        while turn < len(requests):
            end = int(np.searchsorted(arrival, arrival[turn] + window, side="right"))
            _place_batch(stepper, board, weights, self.sign, queues, turn, bids[turn:end], chosen)
            turn = end
        return stepper.books.plan[requests.turn]


class MaxMin(MinMin):
    sign = -1


def _typical_stay(problem: Problem) -> float:
    """How long requests compete: the median run time on an average node, or else the median lease."""
    topology, requests = problem.topology, problem.requests
    if problem.objective.is_separable(topology.conditions.drops):
        return float(np.median(requests.duration))
    speed = (topology.mips / topology.slowdown).mean(axis=1)
    return float(np.median(requests.length / speed[requests.kind]))


@outer_kernel
def _place_batch(
    stepper: Stepper,
    board: Board,
    weights: Weights,
    sign: int,
    queues: bool,
    first: int,
    bids: np.ndarray,
    chosen: Ints,
) -> None:
    """Place the turns from `first` on, one for each of the `bids`, and book them."""
    linked, waiting, last = stepper.clock.state[0].linked > 0, len(bids), int(UNPLACED)
    for index in range(len(bids)):
        bids[index].turn = first + index
        _bid(stepper, board, weights, bids[index])
    while waiting:
        winner = -1
        for index in range(waiting):
            bid = bids[index]
            # Other nodes have only become worse, so a bid stands unless its own node or links were taken.
            if last != UNPLACED and bid.node != UNPLACED:
                touched = bid.node == last and (queues or not _fits(stepper, board, bid.turn, last))
                if touched or (linked and queues):
                    _bid(stepper, board, weights, bid)
            if bid.node != UNPLACED and (winner < 0 or _comes_first(bid, bids[winner], sign)):
                winner = index
        if winner < 0:
            break
        turn, last, waiting = bids[winner].turn, bids[winner].node, waiting - 1
        chosen[turn], bids[winner] = last, bids[waiting]
        _wait(stepper, board, turn, last, True)
        _reserve(stepper, board, turn, last, 1)
    for turn in range(first, first + len(bids)):
        if chosen[turn] != UNPLACED:
            _reserve(stepper, board, turn, chosen[turn], -1)
        else:  # a lease may have ended since the batch began
            bids[0].turn = turn
            _bid(stepper, board, weights, bids[0])
            chosen[turn] = bids[0].node
            if chosen[turn] != UNPLACED:
                _wait(stepper, board, turn, chosen[turn], True)
        step(stepper, turn, chosen[turn])


@subroutine
def _comes_first(bid: np.record, other: np.record, sign: int) -> bool:
    return (sign * bid.value, sign * bid.end, bid.turn) < (sign * other.value, sign * other.end, other.turn)


@subroutine
def _bid(stepper: Stepper, board: Board, weights: Weights, bid: np.record) -> None:
    clock, alone, turn = stepper.clock, board.alone, bid.turn
    row, job, drops = clock.rows[turn], clock.jobs[turn], clock.state[0].drops > 0
    longest, sizes = row.deadline if drops else np.inf, (row.length, row.input_size, row.response_size)
    forecast(board.chart, row.gateway, row.kind, *sizes, longest, board.idle, alone)
    bid.node, bid.value, bid.end = UNPLACED, np.inf, np.inf
    for node in range(alone.shape[1]):
        if stepper.books.eligible[row.gateway, row.tier, node] and _fits(stepper, board, turn, node):
            time = alone[TIME, node] + _wait(stepper, board, turn, node, False)
            job.back, job.dropped = row.arrival + time, drops and is_late(time, row.deadline, False)
            job.energy, job.device_energy = alone[ENERGY, node], alone[DEVICE_ENERGY, node]
            # value = its own terms + the weight of makespan x its completion time
            value = outcome_value(weights, row, job) + weights.makespan * (row.arrival + min(time, longest))
            value += weights.cost * cost_of(stepper, turn, node) if weights.cost else 0.0
            if (value, job.back) < (bid.value, bid.end):
                bid.node, bid.value, bid.end = node, value, job.back


@subroutine
def _wait(stepper: Stepper, board: Board, turn: int, node: int, commit: bool) -> float:
    """The seconds that a request would queue, behind all that have been placed. With `commit`, it joins."""
    clock, free = stepper.clock, board.free
    row, time, waited = clock.rows[turn], clock.rows[turn].arrival + route(clock, turn, node), 0.0
    hops, gone = clock.jobs[turn].hops, row.arrival + row.deadline if clock.state[0].drops else np.inf
    for stage in range(2 * hops + 1):
        index, work = stop(clock, turn, stage)
        station, core = clock.stations[index], board.first[index]
        start, service = max(time, free[core]), work / station.speed
        if commit and start < gone:
            # Responses overtake one another, so a link on the way back is only charged with their sum.
            until = min((start if stage <= hops else max(free[core], row.arrival)) + service, gone)
            while core + 1 < board.first[index + 1] and free[core + 1] < until:
                free[core], core = free[core + 1], core + 1
            free[core] = until
        waited, time = waited + (start - time), start + service + station.latency
    return waited


@subroutine
def _fits(stepper: Stepper, board: Board, turn: int, node: int) -> bool:
    books, fits = stepper.books, True
    for resource in range(len(books.room)):
        left = books.room[resource, node] - board.reserved[resource, node]
        fits &= books.demand[turn, resource] <= max(left, 0.0)
    return fits


@subroutine
def _reserve(stepper: Stepper, board: Board, turn: int, node: int, sign: int) -> None:
    for resource in range(len(board.reserved)):
        board.reserved[resource, node] += sign * stepper.books.demand[turn, resource]
