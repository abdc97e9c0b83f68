"""Experience replay: one ring of transitions per agent, which no other agent reads."""

from typing import NamedTuple

import numpy as np

from policies.learning.network import Singles
from scenarios.model import Floats, Ints
from scenarios.simulation.jit import kernel


class ReplayBuffer(NamedTuple):
    rows: Singles  # agents x capacity x (action, reward, state..., next state...)
    stored: Ints  # per agent, the transitions ever stored

    @classmethod
    def empty(cls, agents: int, capacity: int, inputs: int) -> "ReplayBuffer":
        return cls(np.zeros((agents, capacity, 2 + 2 * inputs), np.float32), np.zeros(agents, np.int64))


class Batch(NamedTuple):
    """One minibatch for every agent. Each array starts with agents x batch."""

    state: Singles
    action: Ints
    reward: Singles
    following: Singles
    weight: Singles  # of the transition in its agent's loss: 0 while the agent has no experience

    @classmethod
    def empty(cls, agents: int, size: int, inputs: int) -> "Batch":
        state, reward, following, weight = (
            np.zeros((agents, size, width), np.float32) for width in (inputs, 1, inputs, 1)
        )
        return cls(state, np.zeros((agents, size, 1), np.int64), reward, following, weight)


@kernel
def store(
    replay: ReplayBuffer, agent: int, state: Singles, action: int, reward: float, following: Singles
) -> None:
    """Remember a transition, in place of the agent's oldest once its ring is full."""
    row = replay.rows[agent, replay.stored[agent] % replay.rows.shape[1]]
    row[0], row[1] = action, reward
    for index in range(len(state)):
        row[2 + index], row[2 + len(state) + index] = state[index], following[index]
    replay.stored[agent] += 1


@kernel
def follow(replay: ReplayBuffer, agent: int, following: Singles) -> None:
    """Set what follows the agent's latest transition, for an agent that learns it only at its next turn."""
    if replay.stored[agent]:
        row = replay.rows[agent, (replay.stored[agent] - 1) % replay.rows.shape[1]]
        for index in range(len(following)):
            row[2 + len(following) + index] = following[index]


@kernel
def sample(replay: ReplayBuffer, draws: Floats, batch: Batch) -> None:
    """Fill the batch with the transitions that `draws` (agents x batch, in [0, 1)) pick."""
    state, action, reward, following, weight = batch
    agents, size, inputs = state.shape
    rows = replay.rows
    for agent in range(agents):
        held = min(replay.stored[agent], rows.shape[1])
        for slot in range(size):
            row = int(draws[agent, slot] * held)
            action[agent, slot, 0], reward[agent, slot, 0] = int(rows[agent, row, 0]), rows[agent, row, 1]
            weight[agent, slot, 0] = 1 / size if held else 0
            for index in range(inputs):
                state[agent, slot, index] = rows[agent, row, 2 + index]
                following[agent, slot, index] = rows[agent, row, 2 + inputs + index]


def successors(agent: Ints) -> Ints:
    """Per turn, the same agent's next turn. Its last turn leads to its first, as the next round does."""
    order = np.argsort(agent, kind="stable")
    following = np.roll(order, -1)
    last = np.append(np.diff(agent[order]) != 0, True)
    following[last] = order[np.roll(last, 1)]
    return following[np.argsort(order)]
