"""Section IV-B: an action is a node, described as <C, M, E, B, D, d, W>, and the network rates each."""

import heapq
from typing import NamedTuple

import numpy as np

from policies.learning.network import Networks, Singles, forward
from scenarios.model import Bools, Floats, Topology
from scenarios.model.tables import UNLIMITED, lease_end
from scenarios.request import Request
from scenarios.simulation.jit import kernel
from scenarios.view import Nodes

_STANDING = 5  # E, B, D, d and W, which stay the same throughout a round


def input_count(resources: int) -> int:
    """The state; two figures for what is left of each resource; the standing ones; the match of tiers."""
    return (resources + 2) + 2 * resources + _STANDING + 1


class Sight(NamedTuple):
    """What the gateways know of the nodes. For blind agents `rows` is empty."""

    standing: Singles  # gateways x nodes x _STANDING
    eligible: Bools  # as in `Topology`
    units: Floats  # agents x resources: how much counts as 1 in Eq. 9
    typical: Floats  # the mean demands
    rows: Singles  # filled in for each request: the network's input for each node
    scratch: Singles

    @classmethod
    def of(
        cls, topology: Topology, attraction: Floats, units: Floats, typical: Floats, networks: Networks
    ) -> "Sight":
        paths = (
            np.where(topology.route, each, 0)
            for each in (topology.bandwidth, topology.distance, topology.hops)
        )
        figures = np.broadcast_arrays(*map(_on_log_scale, (topology.cpu_cost, *paths)), attraction)
        count = len(topology) * (networks.sizes[0] == input_count(units.shape[1]))
        rows = np.zeros((count, networks.sizes[0]), np.float32)
        standing = np.stack(figures, axis=2, dtype=np.float32)
        return cls(standing, topology.eligible, units, typical, rows, networks.scratch(max(count, 1)))


@kernel
def best_node(
    sight: Sight,
    networks: Networks,
    agent: int,
    gateway: int,
    tier: int,
    state: Singles,
    demand: Floats,
    available: Floats,
) -> int:
    """Algorithm 1, line 6: argmax over the nodes of Q(s, a). `available` is resources x nodes."""
    rows = sight.rows
    if not len(rows):
        return int(forward(networks, agent, state.reshape(1, -1), sight.scratch).argmax())
    for node in range(len(rows)):
        for index in range(len(state)):
            rows[node, index] = state[index]
        at = len(state)
        for resource in range(len(demand)):
            # Eqs. 6-7, against a typical request, which shows whether this one fits, and in Eq. 9's units
            left = available[resource, node] - demand[resource]
            rows[node, at] = left / (abs(left) + sight.typical[resource])
            rows[node, at + 1] = min(max(left / sight.units[agent, resource], -1), 4)
            at += 2
        for index in range(_STANDING):
            rows[node, at + index] = sight.standing[gateway, node, index]
        rows[node, at + _STANDING] = sight.eligible[gateway, tier, node]
    return int(forward(networks, agent, rows, sight.scratch).argmax())


class Allowances:
    """Eqs. 6-7 in a run: what each agent has left of its shares. `room` is agents x resources x nodes."""

    def __init__(self, room: Floats) -> None:
        self._room = room
        self._leases: list[tuple[float, int, int, tuple[float, ...]]] = []

    def available(self, agent: int, request: Request, nodes: Nodes) -> Floats:
        """resources x nodes. The ledger lets an agent overdraw its share, so a node may have less than it."""
        while self._leases and self._leases[0][0] <= request.arrival:
            _, holder, node, demand = heapq.heappop(self._leases)
            self._room[holder, :, node] += demand
        return np.minimum(np.maximum(self._room[agent], 0), nodes.free)

    def take(self, agent: int, request: Request, node: int) -> None:
        self._room[agent, :, node] -= request.demand
        if (end := lease_end(request.arrival, request.duration)) < np.inf:
            heapq.heappush(self._leases, (end, agent, node, request.demand))


def _on_log_scale(values: Floats) -> Floats:
    """From 0 for the least value above zero to 1 for the greatest that is not unlimited."""
    usual = values[(values > 0) & (values < UNLIMITED)]
    least, most = (usual.min(), usual.max()) if len(usual) else (1, 1)
    return np.log(np.clip(values, least, most) / least) / (np.log(most / least) or 1)
