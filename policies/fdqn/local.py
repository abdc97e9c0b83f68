"""Algorithm 1, lines 2-9: the gateways decide their requests, each within its own shares of the nodes."""

from typing import NamedTuple

from policies.fdqn.availability import Sight, best_node
from policies.fdqn.equations import capacity_reward
from policies.fdqn.replay import ReplayBuffer, follow, store
from policies.learning.network import Networks, Singles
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
    sight: Sight
    asked: Floats  # agents x nodes x resources: the volumes for the aggregator
    scores: Floats  # per agent
    capacity_weight: float
    epsilon_decay: float
    epsilon_min: float


@kernel
def play(now: Round, books: Books, networks: Networks, replay: ReplayBuffer, first: int, last: int) -> None:
    """Take the turns `[first, last)`. The books hold each agent's shares of the nodes: C_g^f, M_g^f."""
    nodes, sight, left = now.asked.shape[1], now.sight, books.room[:, 0].copy()
    for turn in range(first, last):
        gateway, tier, state = books.gateway[turn], books.tier[turn], now.states[turn]
        agent = now.agent_of[gateway]
        available = books.room[:, agent * nodes : (agent + 1) * nodes]
        node = best = best_node(sight, networks, agent, gateway, tier, state, books.demand[turn], available)
        if now.draws[turn, 0] < max(1 - now.epsilon_decay * replay.stored[agent], now.epsilon_min):
            node = int(now.draws[turn, 1] * nodes)
        for resource in range(len(left)):
            # Eqs. 6-7: what is left = the agent's share - the demand
            demand = books.demand[turn, resource]
            left[resource] = (available[resource, node] - demand) / sight.units[agent, resource]
            if books.eligible[gateway, tier, node]:
                now.asked[agent, node, resource] += demand * now.held[turn]
        book(books, turn, node, agent * nodes)
        # Eq. 8: reward = Eq. 9 + the terms that stand throughout the round
        reward = capacity_reward(left, now.capacity_weight) + now.standing[gateway, tier, node]
        now.scores[agent] += reward
        if len(sight.rows):
            # The target's max over the next actions is taken at the one that is greedy when its turn comes.
            follow(replay, agent, sight.rows[best])
            store(replay, agent, sight.rows[node], 0, reward, sight.rows[best])
        else:
            store(replay, agent, state, node, reward, now.states[now.following[turn]])
