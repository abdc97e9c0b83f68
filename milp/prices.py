"""What capacity is worth to a given demand: the duals of the LP relaxation."""

from dataclasses import dataclass, replace

import numpy as np

from milp.budget import Budget
from milp.dual import solve_dual
from milp.tier import split
from scenarios.model import TIERS, Floats, Requests, Topology


@dataclass(frozen=True, eq=False)
class Prices:
    """In units of Eq. 1. With leases, a price is that of holding one unit for the whole run."""

    cpu: Floats  # per node
    memory: Floats  # per node
    admission: Floats  # per tier: a request whose cost and toll exceed this on every node is best declined


def capacity_prices(
    topology: Topology, requests: Requests, cpu: Floats | None = None, memory: Floats | None = None
) -> Prices:
    """The prices at which `requests` share the nodes, which have `cpu` and `memory` left if those are given."""
    left = {"cpu": cpu, "memory": memory}
    topology = replace(topology, **{name: np.array(each) for name, each in left.items() if each is not None})
    prices, admission = np.zeros((len(topology), 2)), np.zeros(len(TIERS))
    for tier in split(topology, requests):
        dual = solve_dual(tier, tier.cost, Budget(), decline=tier.admission_value)
        prices[tier.nodes], admission[tier.index] = dual.prices.sum(axis=2), dual.decline
    return Prices(prices[:, 0], prices[:, 1], admission)
