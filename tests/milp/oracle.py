"""Answers to check the solver against, found by trying every plan. Nothing here comes from `milp`."""

import itertools

import numpy as np

from scenarios.model import UNPLACED
from scenarios.simulation.ledger import replay
from tests.helpers import build


def feasible_bookings(scenario):
    topology, requests = scenario.topology, scenario.requests
    choices = [
        [UNPLACED, *np.flatnonzero(topology.eligible[gateway, tier])]
        for gateway, tier in zip(requests.gateway, requests.tier, strict=True)
    ]
    bookings = ((plan, replay(topology, requests, np.array(plan))) for plan in itertools.product(*choices))
    return [booking for plan, booking in bookings if tuple(booking.plan) == plan]


def exhaustive(scenario):
    return min(feasible_bookings(scenario), key=lambda booking: (-booking.admitted, booking.cost))


def edge(nodes, requests):
    """One tier from `(cpu, cpu_cost)` per node and a CPU size, or more columns, per request."""
    free = {"tier": "edge", "memory": 100, "memory_cost": 0}
    return build(
        [
            {"name": f"n{index}", "cpu": cpu, "cpu_cost": cost, **free}
            for index, (cpu, cost) in enumerate(nodes)
        ],
        [
            {
                "tier": "edge",
                "memory": 0,
                "response_size": 0,
                **(row if isinstance(row, dict) else {"cpu": row}),
            }
            for row in requests
        ],
    )
