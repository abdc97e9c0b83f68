"""What `fdqn` chooses among: a row of features for each node that fits, and one for declining.

Every feature is a ratio among the nodes on offer, so a model depends on neither units nor topology.
"""

from typing import NamedTuple

import numpy as np

from policies.learning.network import Networks, Singles, rate
from scenarios.model import UNPLACED, Bools, Floats, Ints, Topology
from scenarios.simulation.jit import inner_kernel, subroutine

DECLINE, DISPLACEMENT = 0, 1  # the features of declining; those of a node follow
COST, CHARGE, INPUTS = 2, 3, 4
TINY = 1e-300


class Offer(NamedTuple):
    """One request's view of the nodes, and the actions made from it."""

    fits: Bools
    cost: Floats
    charge: Floats
    actions: Ints  # nodes, then perhaps UNPLACED
    features: Singles  # a row per action
    values: Floats  # and its Q-value
    scratch: Singles

    @classmethod
    def empty(cls, topology: Topology, networks: Networks) -> "Offer":
        count = len(topology)
        cost, charge = np.zeros((2, count))
        actions, features = (
            np.zeros(count + 1, np.int64),
            np.zeros((count + 1, networks.sizes[0]), np.float32),
        )
        return cls(
            np.zeros(count, bool), cost, charge, actions, features, np.zeros(count + 1), networks.scratch()
        )


@inner_kernel
def describe(offer: Offer, displacement: float) -> int:
    """List the actions. Returns their number."""
    count = 0
    for node in range(len(offer.fits)):
        if offer.fits[node]:
            offer.actions[count] = node
            count += 1
    if not count:
        return 0
    nodes, features = offer.actions[:count], offer.features
    for action in range(count + 1):
        for feature in range(features.shape[1]):
            features[action, feature] = 0
    _by_cost(offer, nodes)
    if displacement > 0.5:  # far below 1 there is no scarcity that would excuse declining
        offer.actions[count], features[count, DECLINE], features[count, DISPLACEMENT] = (
            UNPLACED,
            1,
            min(displacement - 1, 1),
        )
        count += 1
    return count


@inner_kernel
def greedy(offer: Offer, count: int, networks: Networks, agent: int) -> int:
    """The action, by its row, with the highest Q-value."""
    if count > 1:
        rate(networks, agent, offer.features[:count], offer.values, offer.scratch)
    best = 0
    for action in range(1, count):
        if offer.values[action] > offer.values[best]:
            best = action
    return best


@subroutine
def _by_cost(offer: Offer, nodes: Ints) -> None:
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
