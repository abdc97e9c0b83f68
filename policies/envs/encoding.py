"""What an RL agent sees and earns. All of it is free of units, and between 0 and 1."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from scenarios.model import TIERS, UNPLACED, Floats, Objective
from scenarios.view import Nodes, Request

NODE_FEATURES = ("fits", "cost", "time", "free_cpu", "free_memory", "cpu_needed", "memory_needed", "running")
Observation = NDArray[np.float32]
Reward = Callable[[Request, Nodes], Floats]
"""Gives, for each node, the reward if that node admits the request. A request that fails earns 0."""


def observation_size(node_count: int) -> int:
    return len(NODE_FEATURES) * node_count + len(TIERS)


def observe(request: Request, nodes: Nodes) -> Observation:
    """`NODE_FEATURES`, in turn, with an entry for each node, and then the request's tier, one-hot."""
    observation = np.zeros(observation_size(len(nodes)), np.float32)
    features = observation[: -len(TIERS)].reshape(len(NODE_FEATURES), len(nodes))
    features[0] = nodes.fits
    features[1] = _merit(nodes.cost, nodes)
    features[2] = _merit(nodes.response_time, nodes)
    features[3] = nodes.free_cpu / nodes.cpu
    features[4] = nodes.free_memory / nodes.memory
    features[5] = request.cpu / nodes.cpu
    features[6] = request.memory / nodes.memory
    features[7] = nodes.running / (nodes.running + 1)
    observation[request.tier_index - len(TIERS)] = 1
    return np.minimum(observation, 1, out=observation)


def action_mask(nodes: Nodes) -> NDArray[np.bool_]:
    """The nodes that fit, and last the action that declines, which is always allowed."""
    return np.append(nodes.fits, True)


def default_reward(objective: Objective) -> Reward:
    """A half for admitting, and up to a half more for being near the best node that the request may use."""

    def reward(request: Request, nodes: Nodes) -> Floats:
        return 0.5 + 0.5 * _merit(nodes.cost if objective == "cost" else nodes.response_time, nodes)

    return reward


def node_of_action(action: int, node_count: int) -> int:
    if not 0 <= action <= node_count:
        raise ValueError(
            f"action {action} is neither a node (0 to {node_count - 1}) nor {node_count}, to decline"
        )
    return UNPLACED if action == node_count else int(action)


def _merit(score: Floats, nodes: Nodes) -> Floats:
    """The best eligible score over each node's: 1 for the best, and 0 for a node that is not eligible."""
    eligible = nodes.eligible
    best = score[eligible].min(initial=np.inf)
    return np.divide(best, score, out=eligible.astype(float), where=eligible & (score > 0))
