"""Algorithm 1, lines 2-9: the gateways decide their requests, each within its own shares of the nodes."""

from typing import NamedTuple

from policies.fdqn.equations import capacity_reward
from policies.fdqn.network import Networks, Singles, forward
from policies.fdqn.replay import Replay, store
from policies.rollout import Rollout
from scenarios.jit import kernel
from scenarios.ledger import has_room
from scenarios.model import UNPLACED, Floats, Ints


class Round(NamedTuple):
    """One round of `fdqn-paper`. Arrays over requests are in the order of decision."""

    states: Singles
    following: Ints  # the turn of the same agent's next request
    held: Floats  # how much of a request counts towards a volume: 1, or less with leases
    agent_of: Ints
    dice: Floats  # requests x 2: whether to explore, and where
    standing: Floats  # gateways x tiers x nodes
    units: Floats  # agents x 2: the CPU and the memory that count as 1 in Eq. 9
    room: Floats  # agents x nodes x 2: C_g^f and M_g^f
    asked: Floats  # agents x nodes x 2: the volumes for the aggregator
    scores: Floats  # per agent
    scratch: Singles
    capacity_weight: float
    epsilon_decay: float
    epsilon_min: float


@kernel
def play(now: Round, rollout: Rollout, networks: Networks, replay: Replay, first: int, last: int) -> None:
    """Take the turns `[first, last)`."""
    rows, plan, room = rollout.rows, rollout.plan, now.room
    for turn in range(first, last):
        for ended in rollout.expiring[rollout.start[turn] : rollout.start[turn + 1]]:
            if plan[ended] != UNPLACED:
                room[now.agent_of[rows[ended].gateway], plan[ended], 0] += rows[ended].cpu
                room[now.agent_of[rows[ended].gateway], plan[ended], 1] += rows[ended].memory
        row, state = rows[turn], now.states[turn]
        agent = now.agent_of[row.gateway]
        if now.dice[turn, 0] < max(1 - now.epsilon_decay * replay.stored[agent], now.epsilon_min):
            node = int(now.dice[turn, 1] * room.shape[1])
        else:
            node = int(forward(networks, agent, state, now.scratch).argmax())

        cpu, memory = room[agent, node, 0] - row.cpu, room[agent, node, 1] - row.memory  # Eqs. 6-7
        reward = capacity_reward(cpu / now.units[agent, 0], memory / now.units[agent, 1], now.capacity_weight)
        reward += now.standing[row.gateway, row.tier, node]  # Eq. 8
        if rollout.eligible[row.gateway, row.tier, node]:
            now.asked[agent, node, 0] += row.cpu * now.held[turn]
            now.asked[agent, node, 1] += row.memory * now.held[turn]
            if has_room(row.cpu, row.memory, room[agent, node, 0], room[agent, node, 1]):
                room[agent, node, 0], room[agent, node, 1], plan[turn] = cpu, memory, node
        now.scores[agent] += reward
        store(replay, agent, state, node, reward, now.states[now.following[turn]])
