"""What capacity is worth to a given demand: the duals of the LP relaxation."""

from dataclasses import dataclass, replace

import numpy as np

from milp.bounds.dual import solve_dual
from milp.budget import Budget
from milp.splitting import by_tier
from scenarios.model import Floats, Requests, Topology


@dataclass(frozen=True, eq=False)
class Prices:
    """In units of Eq. 1. With leases, a price is that of holding one unit for the whole run."""

    capacity: Floats  # resources x nodes
    admission: Floats  # per tier: a request whose cost and charge exceed this on every node is best declined


def capacity_prices(
    topology: Topology,
    requests: Requests,
    left: Floats | None = None,
    *,
    copies: float = 1,
    shares: Floats | None = None,
    start: Prices | None = None,
    evaluations: int = 200,
) -> Prices:
    """The prices at which `requests` share the nodes.

    `left` is the nodes x resources room that remains, if not all. Each request stands for `copies` like it,
    and uses only its entry in `shares` of its size. `start` is an earlier answer to begin from.
    """
    prices, admission = np.zeros(topology.capacity.T.shape), np.zeros(len(topology.tiers))
    for tiers, group in by_tier(topology, requests):
        admission[tiers] = worth = group.admission_value
        room = group.topology.capacity.T if left is None else left[group.nodes]
        cost = np.where((group.size <= room[:, :, None]).all(axis=1), group.cost, np.inf)
        capacity = np.maximum(room, 1e-6 * group.topology.capacity.T).T / copies
        size = group.size if shares is None else group.size * shares[group.rows]
        scaled = replace(
            group,
            topology=group.topology.with_capacity(capacity),
            requests=group.requests.with_demand(size),
        )
        begin, hottest = None, 1.0
        if start is not None:
            earlier = start.capacity.T[group.nodes, :, None]
            begin, hottest = np.broadcast_to(earlier / len(group.instants), group.shape), 0.03
        dual = solve_dual(
            scaled,
            cost,
            Budget(),
            decline=worth,
            start=begin,
            temperatures=(hottest, 5e-4),
            evaluations=evaluations,
        )
        prices[group.nodes] = dual.prices.sum(axis=2)
    return Prices(prices.T.copy(), admission)
