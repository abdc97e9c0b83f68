"""The ledger as Numba kernels, so that a learner can play its training requests without leaving Numba."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from policies.interface import Task
from scenarios.jit import inner_kernel
from scenarios.ledger import eq1, expiries, has_room, room
from scenarios.model import UNPLACED, Bools, Floats, Ints, Requests, Topology

ROW = np.dtype(
    [(name, "i8") for name in ("gateway", "tier")]
    + [(name, "f8") for name in ("cpu", "memory", "response_size", "arrival", "length", "duration")]
)


class Rollout(NamedTuple):
    """One pass through a table of requests. `rows` and `plan` are in the order of decision."""

    rows: np.ndarray
    plan: Ints
    cpu_room: Floats
    memory_room: Floats
    eligible: Bools
    cpu_cost: Floats
    memory_cost: Floats
    network_cost: Floats
    expiring: Ints
    start: Ints

    @classmethod
    def of(cls, topology: Topology, requests: Requests) -> "Rollout":
        rows = np.empty(len(requests), ROW)
        for name in ROW.names or ():
            rows[name] = getattr(requests, name)[requests.order]
        expiring, start = expiries(requests)
        rooms = room(topology.cpu), room(topology.memory)
        costs = topology.cpu_cost, topology.memory_cost, topology.network_cost
        plan = np.full(len(requests), UNPLACED)
        return cls(rows, plan, *rooms, topology.eligible, *costs, requests.turn[expiring], start)

    def fresh(self, topology: Topology) -> "Rollout":
        """The same requests with nothing booked."""
        plan = np.full_like(self.plan, UNPLACED)
        return self._replace(plan=plan, cpu_room=room(topology.cpu), memory_room=room(topology.memory))


@inner_kernel
def show(rollout: Rollout, turn: int, fits: Bools, cost: Floats) -> None:
    """Fill in what `nodes.fits` and `nodes.cost` would be for the request of this turn."""
    row = rollout.rows[turn]
    eligible, network_cost = rollout.eligible[row.gateway, row.tier], rollout.network_cost[row.gateway]
    for node in range(len(fits)):
        rooms = rollout.cpu_room[node], rollout.memory_room[node]
        fits[node] = eligible[node] & has_room(row.cpu, row.memory, *rooms)
        prices = rollout.cpu_cost[node], rollout.memory_cost[node], network_cost[node]
        cost[node] = eq1(row.cpu, row.memory, row.response_size, *prices)


@inner_kernel
def book(rollout: Rollout, turn: int, node: int) -> int:
    """`Ledger.book`: decide this turn (`UNPLACED` declines), end leases, and return where it was admitted."""
    row, cpu_room, memory_room = rollout.rows[turn], rollout.cpu_room, rollout.memory_room
    allowed = node != UNPLACED and rollout.eligible[row.gateway, row.tier, node]
    if allowed and has_room(row.cpu, row.memory, cpu_room[node], memory_room[node]):
        rollout.plan[turn] = node
        cpu_room[node] -= row.cpu
        memory_room[node] -= row.memory
    if turn + 1 < len(rollout.rows):
        for index in range(rollout.start[turn + 1], rollout.start[turn + 2]):
            ended = rollout.expiring[index]
            holder = rollout.plan[ended]
            if holder != UNPLACED:
                cpu_room[holder] += rollout.rows[ended].cpu
                memory_room[holder] += rollout.rows[ended].memory
    return rollout.plan[turn]


def rehearsal(task: Task, rng: np.random.Generator, limit: int) -> tuple[Topology, Requests]:
    """At most `limit` rows like the training requests, at the load that the run will have.

    Arrivals keep their times and the other columns are drawn with replacement. A longer run is thinned, and
    capacities shrink with it. For `response_time` a stretch is cut out instead, which keeps the arrival rate.
    """
    topology, requests = task.topology, task.requests
    run = (
        len(requests) if requests.leased else task.horizon or len(requests)
    )  # leases set the load themselves
    if task.objective == "cost":
        count = min(limit, run)
        turns = np.sort(rng.choice(len(requests), count, replace=count > len(requests)))
        share = count / run
    else:
        count = min(limit, run, len(requests))
        turns = np.arange(count) + rng.integers(len(requests) - count + 1)
        share = 1.0 if requests.leased else count / run
    drawn = requests.take(rng.integers(len(requests), size=count))
    smaller = replace(topology, cpu=topology.cpu * share, memory=topology.memory * share)
    return smaller, replace(drawn, arrival=requests.arrival[requests.order[turns]])
