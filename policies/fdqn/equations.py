"""Eqs. 6-12 of the FDQN paper, and our formulas for W^f and the capacity shares, for which it has none."""

import numpy as np

from policies.fdqn.settings import PaperSettings
from scenarios.model import Floats, Ints, Topology
from scenarios.model.tables import UNLIMITED
from scenarios.simulation.jit import inner_kernel

FULL = 2.0
"""What the largest node's CPU and memory each count as in Eq. 9, so that its best is log5(2 + 2 + 1) = 1."""


@inner_kernel
def capacity_reward(left: Floats, weight: float) -> float:
    """Eq. 9, from what Eqs. 6-7 would leave of each resource. The exponent is clipped at 1."""
    spare = lacking = 0.0
    for amount in left:
        spare, lacking = spare + amount, lacking - min(amount, 0.0)
    # lambda_cap x log5(the sum of what is left + 1) if it fits, and otherwise -1 - exp(what is lacking)
    return -1 - np.exp(min(lacking, 1.0)) if lacking else weight * np.log(spare + 1) / np.log(5)


def largest(topology: Topology) -> Floats:
    """Per resource, the most that any node has; 1 if none has any."""
    most = topology.capacity.max(axis=1)
    return np.where(most > 0, most, 1)


def energy_reward(topology: Topology) -> Floats:
    """Eq. 10 per node, with the energy cost in units of the cheapest node's."""
    return 1 / _positive(topology.cpu_cost)


def path_reward(topology: Topology) -> Floats:
    """Eq. 11, gateways x nodes, in units of the best path's; 0 with no route, and 1 with no travel."""
    route = topology.route & (topology.bandwidth < UNLIMITED)
    reward = np.zeros(route.shape)
    proximity = _positive(topology.hops[route]) * _positive(topology.distance[route])
    reward[route] = topology.bandwidth[route] / proximity
    return np.where(topology.route & ~route, 1, reward / (reward.max() or 1))


def latency_reward(topology: Topology, reward: float, penalty: float) -> Floats:
    """Eq. 12, gateways x tiers x nodes. A node with no route is no match."""
    return np.where(topology.eligible, reward, -penalty)


def standing_reward(topology: Topology, attraction: Floats, settings: PaperSettings) -> Floats:
    """Eq. 8 without Eq. 9, gateways x tiers x nodes: the terms that stay the same throughout a round."""
    per_node = settings.attraction_weight * attraction + settings.energy_weight * energy_reward(topology)
    per_path = per_node + settings.path_weight * path_reward(topology)
    return per_path[:, None] + latency_reward(topology, settings.latency_weight, settings.latency_penalty)


def next_attraction(attraction: Floats, load: Floats, step: float) -> Floats:
    """W^f, from -1 to 0: it falls while a node is asked for more than it has, and recovers otherwise.

    `load` is gateways x nodes x resources: what was asked for in the round, over the node's capacity.
    """
    excess = np.minimum(load.sum(axis=0).max(axis=1) - 1, 1)
    return np.clip(attraction - step * excess, -1, 0)


def next_shares(load: Floats, traffic: Floats) -> Floats:
    """C_g^f and M_g^f as shares of the node: what each gateway asked for, cut in proportion if too much.

    What nobody asked for is divided by `traffic`, each gateway's share of all requests.
    """
    total = load.sum(axis=0)
    return load / np.maximum(total, 1) + np.maximum(1 - total, 0) * traffic[:, None, None]


def state_of(sizes: Floats, tier: Ints | int, typical: Floats) -> np.ndarray:
    """The state <c, m, b, l>, with the sizes on a log scale against the `typical` request's."""
    state = np.empty((*np.shape(tier), len(typical) + 1), np.float32)
    state[..., :-1], state[..., -1] = np.log1p(sizes / typical), tier - 1
    return state


def _positive(values: Floats) -> Floats:
    """Divisors in units of the least. A zero counts as half the least value above zero."""
    above = values[values > 0]
    values = np.maximum(values, above.min() / 2 if len(above) else 1)
    return values / values.min(initial=np.inf)
