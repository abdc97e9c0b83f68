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

    `left` is the nodes x 2 CPU and memory that remain, if not all. Each request stands for `copies` like it,
    and uses only its entry in `shares` of its size. `start` is an earlier answer to begin from.
    """
    prices, admission = np.zeros((len(topology), 2)), np.zeros(len(TIERS))
    for tier in split(topology, requests):
        admission[tier.index] = worth = tier.admission_value
        room = tier.capacity[:, :, 0] if left is None else left[tier.nodes]
        cost = np.where((tier.size <= room[:, :, None]).all(axis=1), tier.cost, np.inf)
        cpu, memory = np.maximum(room, 1e-6 * tier.capacity[:, :, 0]).T / copies
        size = tier.size if shares is None else tier.size * shares[tier.rows]
        scaled = replace(
            tier,
            topology=replace(tier.topology, cpu=cpu, memory=memory),
            requests=replace(tier.requests, cpu=size[0], memory=size[1]),
        )
        begin, hottest = None, 1.0
        if start is not None:
            earlier = np.stack([start.cpu, start.memory], axis=1)[tier.nodes, :, None]
            begin, hottest = np.broadcast_to(earlier / len(tier.instants), tier.shape), 0.03
        dual = solve_dual(
            scaled,
            cost,
            Budget(),
            decline=worth,
            start=begin,
            temperatures=(hottest, 5e-4),
            evaluations=evaluations,
        )
        prices[tier.nodes] = dual.prices.sum(axis=2)
    return Prices(prices[:, 0], prices[:, 1], admission)
