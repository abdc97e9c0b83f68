"""Algorithm 1, lines 2-9: the gateways decide their requests, each within its own shares of the nodes."""

from typing import NamedTuple

from policies.fdqn.equations import capacity_reward
from policies.fdqn.replay import ReplayBuffer, store
from policies.learning.network import Networks, Singles, forward
from scenarios.model import Floats, Ints
from scenarios.simulation.jit import kernel
from scenarios.simulation.ledger import Books, book


class Round(NamedTuple):
    """One round of `fdqn-paper`. Arrays over requests are in the order of decision."""

    states: Singles
    following: Ints  # the turn of the same agent's next request
    held: Floats  # how much of a request counts towards a volume: 1, or less with leases
    agent_of: Ints
    draws: Floats  # requests x 2: whether to explore, and where
    standing: Floats  # gateways x tiers x nodes
    units: Floats  # agents x resources: how much counts as 1 in Eq. 9
    asked: Floats  # agents x nodes x resources: the volumes for the aggregator
    scores: Floats  # per agent
    scratch: Singles
    capacity_weight: float
    epsilon_decay: float
    epsilon_min: float


@kernel
def play(now: Round, books: Books, networks: Networks, replay: ReplayBuffer, first: int, last: int) -> None:
    """Take the turns `[first, last)`. The books hold each agent's shares of the nodes: C_g^f, M_g^f."""
    nodes, left = now.asked.shape[1], books.room[:, 0].copy()
    for turn in range(first, last):
        gateway, tier, state = books.gateway[turn], books.tier[turn], now.states[turn]
        agent = now.agent_of[gateway]
        if now.draws[turn, 0] < max(1 - now.epsilon_decay * replay.stored[agent], now.epsilon_min):
            node = int(now.draws[turn, 1] * nodes)
        else:
            node = int(forward(networks, agent, state, now.scratch).argmax())
        for resource in range(len(left)):
            # Eqs. 6-7: what is left = the agent's share - the demand
            demand = books.demand[turn, resource]
            left[resource] = (books.room[resource, agent * nodes + node] - demand) / now.units[
                agent, resource
            ]
            if books.eligible[gateway, tier, node]:
                now.asked[agent, node, resource] += demand * now.held[turn]
        book(books, turn, node, agent * nodes)
        # Eq. 8: reward = Eq. 9 + the terms that stand throughout the round
        reward = capacity_reward(left, now.capacity_weight) + now.standing[gateway, tier, node]
        now.scores[agent] += reward
        store(replay, agent, state, node, reward, now.states[now.following[turn]])
