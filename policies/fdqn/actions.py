"""What `fdqn` chooses among: a row of features for each node that fits, and one for declining.

Every feature is a ratio among the nodes on offer, so a model depends on neither units nor topology.
"""

from typing import NamedTuple

import numpy as np

from policies.learning.network import Networks, Singles, forward
from scenarios.model import UNPLACED, Bools, Floats, Ints, Objective, Topology
from scenarios.simulation.jit import kernel

DECLINE, DISPLACEMENT = 0, 1  # the features of declining; those of a node follow
COST, CHARGE = 2, 3
SOONEST, RUNNING, BACKLOG, TRAVEL, SPEED, CROWD = range(2, 8)
TINY = 1e-300


def feature_count(objective: Objective) -> int:
    return 1 + (CROWD if objective.timed else CHARGE)


class Offer(NamedTuple):
    """One request's view of the nodes, and the actions made from it."""

    fits: Bools
    cost: Floats
    charge: Floats
    running: Ints
    backlog: Floats
    travel: Floats
    mips: Floats
    actions: Ints  # nodes, then perhaps UNPLACED
    features: Singles  # a row per action
    scratch: Singles

    @classmethod
    def empty(cls, topology: Topology, networks: Networks) -> "Offer":
        count = len(topology)
        cost, charge, backlog, travel = np.zeros((4, count))
        features = np.zeros((count + 1, networks.sizes[0]), np.float32)
        view = np.zeros(count, bool), cost, charge, np.zeros(count, np.int64), backlog, travel
        return cls(*view, topology.mips, np.zeros(count + 1, np.int64), features, networks.scratch())


@kernel
def describe(offer: Offer, displacement: float, length: float) -> tuple[int, float]:
    """List the actions. Returns their number, and the scale of the features in cost or in seconds."""
    count = 0
    for node in range(len(offer.fits)):
        if offer.fits[node]:
            offer.actions[count] = node
            count += 1
    if not count:
        return 0, 1.0
    nodes, features = offer.actions[:count], offer.features
    for action in range(count + 1):
        for feature in range(features.shape[1]):
            features[action, feature] = 0
    scale = _by_time(offer, nodes, length) if features.shape[1] > CROWD else _by_cost(offer, nodes)
    if displacement > 0.5:  # far below 1 there is no scarcity that would excuse declining
        offer.actions[count], features[count, DECLINE], features[count, DISPLACEMENT] = (
            UNPLACED,
            1,
            min(displacement - 1, 1),
        )
        count += 1
    return count, scale


@kernel
def greedy(offer: Offer, count: int, networks: Networks, agent: int) -> int:
    """The action, by its row, with the highest Q-value."""
    best, highest = 0, -np.inf
    for action in range(count if count > 1 else 0):
        value = forward(networks, agent, offer.features[action], offer.scratch)[0]
        if value > highest:
            best, highest = action, value
    return best


@kernel
def _by_cost(offer: Offer, nodes: Ints) -> float:
    """Cost and charge, less their means, over the root of the sum of their variances."""
    cost = charge = variance = 0.0
    for node in nodes:
        cost += offer.cost[node] / len(nodes)
        charge += offer.charge[node] / len(nodes)
    for node in nodes:
        variance += ((offer.cost[node] - cost) ** 2 + (offer.charge[node] - charge) ** 2) / len(nodes)
    scale = np.sqrt(variance) + 1e-9 * (cost + charge) + TINY
    for action, node in enumerate(nodes):
        offer.features[action, COST] = (offer.cost[node] - cost) / scale
        offer.features[action, CHARGE] = (offer.charge[node] - charge) / scale
    return scale


@kernel
def _by_time(offer: Offer, nodes: Ints, length: float) -> float:
    """Load, speed and travel, against the soonest response that any of the nodes promises."""
    soonest, fastest, crowd = np.inf, 0.0, 0.0
    for node in nodes:
        soonest = min(soonest, _promise(offer, node, length))
        fastest = max(fastest, offer.mips[node])
        crowd += offer.running[node] / len(nodes)
    for action, node in enumerate(nodes):
        row, promise = offer.features[action], _promise(offer, node, length)
        row[SOONEST] = min(np.log(promise / soonest), 5)
        row[RUNNING] = np.log1p(offer.running[node])
        row[BACKLOG] = min(np.log1p(offer.backlog[node] / ((offer.running[node] + 1) * length + TINY)), 5)
        row[TRAVEL] = offer.travel[node] / promise
        row[SPEED] = max(np.log(offer.mips[node] / fastest), -5)
        row[CROWD] = np.log1p(crowd)
    return soonest


@kernel
def _promise(offer: Offer, node: int, length: float) -> float:
    return (offer.running[node] + 1) * length / offer.mips[node] + offer.travel[node] + TINY
