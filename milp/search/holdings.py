"""Whether a node has room for a request that a search moves there, at any turn and not only the next."""

from typing import NamedTuple

import numpy as np

from scenarios.model import UNPLACED, Floats, Ints, Requests, Topology
from scenarios.simulation.jit import subroutine
from scenarios.simulation.ledger import TOLERANCE


class Holdings(NamedTuple):
    """By turn. With leases the room is worked out when asked; without, `left` is kept up to date."""

    demand: Floats  # turns x resources
    left: Floats  # resources x nodes
    release: Ints
    earliest: Ints  # the first turn that still holds its room at this one; empty without leases
    change: Floats  # scratch

    @classmethod
    def of(cls, topology: Topology, requests: Requests, plan: Ints) -> "Holdings":
        demand, release = requests.demand(topology).T[requests.order].copy(), requests.release[requests.order]
        # Half the ledger's tolerance, so that an exact fit is taken and rounding cannot spoil it.
        left, earliest = topology.capacity * (1 + TOLERANCE / 2), np.empty(0, np.int64)
        if requests.leased and (demand.sum(axis=0) > left.T).any():
            earliest = np.searchsorted(np.maximum.accumulate(release), np.arange(len(release)), side="right")
        else:
            np.subtract.at(left.T, plan[plan != UNPLACED], demand[plan != UNPLACED])
        return cls(demand, left, release, earliest, np.zeros(len(release) + 1))


@subroutine
def move(holdings: Holdings, plan: Ints, turn: int, node: int) -> None:
    """Change the plan, whether or not there is room."""
    for resource in range(0 if len(holdings.earliest) else len(holdings.left)):
        holdings.left[resource, plan[turn]] += holdings.demand[turn, resource]
        holdings.left[resource, node] -= holdings.demand[turn, resource]
    plan[turn] = node


@subroutine
def is_held(holdings: Holdings, plan: Ints, turn: int) -> bool:
    """Whether a turn's node is within its capacity for as long as the request holds its room."""
    node, end, change = plan[turn], holdings.release[turn], holdings.change
    for resource in range(len(holdings.left)):
        peak = held = 0.0
        if len(holdings.earliest) and holdings.demand[turn, resource]:
            for other in range(turn, end):
                change[other] = 0.0
            for other in range(holdings.earliest[turn], end):
                held -= change[other] if other > turn else 0.0
                if plan[other] == node and holdings.release[other] > turn:
                    held += holdings.demand[other, resource]
                    change[holdings.release[other]] += holdings.demand[other, resource]
                    peak = max(peak, held)
        if holdings.demand[turn, resource] and peak > holdings.left[resource, node]:
            return False
    return True


@subroutine
def effort_of_check(holdings: Holdings, turn: int) -> int:
    return (holdings.release[turn] - holdings.earliest[turn]) // 16 if len(holdings.earliest) else 0
