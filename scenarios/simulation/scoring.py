"""The objective of whole plans, played on the stepper in one compiled call."""

import numpy as np

from scenarios.model import UNPLACED, Floats, Ints, Requests, Topology
from scenarios.model.objective import Weights
from scenarios.simulation.jit import outer_kernel, subroutine
from scenarios.simulation.ledger import eq1
from scenarios.simulation.stepper import Stepper, finish, reset, step
from scenarios.simulation.timing import is_late


class Scorer:
    """Plays plans for one table of requests. It has one stepper, so each thread needs a scorer of its own."""

    def __init__(self, topology: Topology, requests: Requests) -> None:
        objective = topology.conditions.objective
        self.stepper = Stepper.of(topology.under(delay=0), requests, objective.timed)
        self.weights, self.start = objective.vector, topology.start_of(requests)

    def __call__(self, plans: Ints) -> tuple[Ints, Floats]:
        """Per plan, by turn: how many the ledger admits, and their objective (0 if there are none)."""
        admitted, values = np.empty(len(plans), np.int64), np.empty(len(plans))
        plans = np.require(plans, np.int64, ["C", "W"])
        _score(self.stepper, self.weights, self.start, plans, admitted, values)
        return admitted, values


@subroutine
def time_taken(row: np.record, job: np.record) -> float:
    return row.deadline if job.dropped else job.back - row.arrival


@subroutine
def outcome_value(weights: Weights, row: np.record, job: np.record) -> float:
    """What a request that has ended adds to the objective's sum, its cost aside."""
    taken = time_taken(row, job)
    value = weights.response_time * taken + weights.late * is_late(taken, row.deadline, job.dropped > 0)
    return value + weights.energy * job.energy + weights.device_energy * job.device_energy


@subroutine
def cost_of(stepper: Stepper, turn: int, node: int) -> float:
    row = stepper.clock.rows[turn]
    size, network_cost = row.input_size + row.response_size, stepper.network_cost[row.gateway, node]
    return eq1(stepper.books.demand[turn], stepper.prices[:, node], size, network_cost)


@outer_kernel
def _score(
    stepper: Stepper, weights: Weights, start: float, plans: Ints, admitted: Ints, values: Floats
) -> None:
    clock, booked = stepper.clock, stepper.books.plan
    for index in range(len(plans)):
        reset(stepper)
        count, total, end = 0, 0.0, clock.rows[len(booked) - 1].arrival
        for turn in range(len(booked)):
            if step(stepper, turn, plans[index, turn]) != UNPLACED:
                count += 1
                total += weights.cost * cost_of(stepper, turn, booked[turn]) if weights.cost else 0.0
        if len(clock.jobs):
            finish(clock, booked)
        for turn in range(len(clock.jobs)):
            if booked[turn] != UNPLACED:
                total += outcome_value(weights, clock.rows[turn], clock.jobs[turn])
                end = max(end, clock.jobs[turn].back)
        # objective = the mean of the requests' values + its weight x makespan
        admitted[index], values[index] = count, total / max(count, 1) + weights.makespan * (end - start)
