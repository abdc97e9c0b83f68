"""What an RL agent sees and earns. All of it is free of units, and between 0 and 1."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from scenarios.model import UNPLACED, Floats, Topology
from scenarios.model.objective import merit
from scenarios.request import Request
from scenarios.simulation.ledger import share
from scenarios.view import Nodes

Observation = NDArray[np.float32]
Reward = Callable[[Request, Nodes], Floats]
"""Gives, for each node, the reward if that node admits the request. A request that fails earns 0."""


def observation_size(topology: Topology) -> int:
    return (4 + 2 * len(topology.resources)) * len(topology) + len(topology.tiers)


def observe(request: Request, nodes: Nodes) -> Observation:
    """Blocks with an entry for each node, and then the request's tier, one-hot."""
    resources = len(nodes.resources)
    observation = np.zeros((4 + 2 * resources) * len(nodes) + len(nodes.tiers), np.float32)
    features = observation[: -len(nodes.tiers)].reshape(-1, len(nodes))
    features[0] = nodes.fits
    features[1] = merit(nodes.cost, nodes.eligible)
    features[2] = merit(nodes.response_time, nodes.eligible)
    features[3 : 3 + resources] = share(nodes.free, nodes.capacity)
    features[3 + resources : -1] = share(np.array(request.demand)[:, None], nodes.capacity)
    features[-1] = nodes.running / (nodes.running + 1)
    observation[request.tier_index - len(nodes.tiers)] = 1
    return np.minimum(observation, 1, out=observation)


def action_mask(nodes: Nodes) -> NDArray[np.bool_]:
    """The nodes that fit, and last the action that declines, which is always allowed."""
    return np.append(nodes.fits, True)


def node_of_action(action: int, node_count: int) -> int:
    if not 0 <= action <= node_count:
        raise ValueError(
            f"action {action} is neither a node (0 to {node_count - 1}) nor {node_count}, to decline"
        )
    return UNPLACED if action == node_count else int(action)
