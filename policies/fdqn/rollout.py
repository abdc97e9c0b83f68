"""One pass of `fdqn`'s agents through a table of training requests, and the rewards that they earn."""

from typing import NamedTuple

import numpy as np

from policies.fdqn.actions import CHARGE, COST, DECLINE, DISPLACEMENT, Offer, describe, greedy
from policies.fdqn.replay import ReplayBuffer, store
from policies.learning.network import Networks, Singles
from policies.pricing.market import Market, Rates
from policies.pricing.rule import quote_turn
from policies.pricing.traffic import Traffic, pay, show
from scenarios.model import UNPLACED, Bools, Floats, Ints
from scenarios.simulation.jit import inner_kernel, outer_kernel

_RELIEF = 8.0  # the reward for declining, per unit of displacement above 1


class Trajectory(NamedTuple):
    """What the agents saw and did, by turn."""

    decided: Bools  # some node fitted
    taken: Singles  # the features of the action taken
    best: Singles  # and those of the greedy action

    @classmethod
    def empty(cls, turns: int, features: int) -> "Trajectory":
        taken, best = np.zeros((2, turns, features), np.float32)
        return cls(np.zeros(turns, bool), taken, best)


@outer_kernel
def rollout(
    traffic: Traffic,
    market: Market,
    rates: Rates,
    offer: Offer,
    networks: Networks,
    agent_of: Ints,
    epsilon: float,
    draws: Floats,
    trajectory: Trajectory,
) -> None:
    """Decide as many turns as `draws` has rows, each of four numbers in [0, 1)."""
    for turn in range(len(draws)):
        dearest, node = show(traffic, turn, offer.fits, offer.cost), int(UNPLACED)
        displaces = quote_turn(traffic, market, rates, turn, offer.charge)
        agent = agent_of[traffic.books.gateway[turn]]
        # Exploring covers displacement too: a run may meet scarcity that the training requests do not have.
        made_up = draws[turn, 0] < epsilon
        count = describe(offer, 0.5 + 1.5 * draws[turn, 1] if made_up else displaces)
        if count:
            taken = best = greedy(offer, count, networks, agent)
            if draws[turn, 2] < epsilon:
                taken = int(draws[turn, 3] * count)
            for feature in range(offer.features.shape[1]):
                trajectory.taken[turn, feature] = offer.features[taken, feature]
                trajectory.best[turn, feature] = offer.features[best, feature]
            trajectory.decided[turn], node = True, offer.actions[taken]
            if made_up and node == UNPLACED:  # the request is served all the same
                node = offer.actions[greedy(offer, count - 1, networks, agent)]
        pay(traffic, turn, node, offer.cost, dearest)


def rewards(trajectory: Trajectory) -> Floats:
    """Per turn. Declining earns the displacement above 1, and a node costs its price."""
    taken = trajectory.taken.astype(float)
    # loss = cost + charge, standardised among the nodes that fit
    loss = taken[:, COST] + taken[:, CHARGE]
    return np.where(taken[:, DECLINE], _RELIEF * taken[:, DISPLACEMENT], -loss) * trajectory.decided


@inner_kernel
def remember(replay: ReplayBuffer, agent: Ints, taken: Singles, reward: Floats, following: Singles) -> None:
    """Store each transition in its own agent's memory."""
    for turn in range(len(agent)):
        store(replay, agent[turn], taken[turn], 0, reward[turn], following[turn])
