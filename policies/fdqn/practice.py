"""One pass of `fdqn`'s agents through a table of training requests, and the rewards that they earn."""

from typing import NamedTuple

import numpy as np

from policies.congestion import Market, Rates, quote
from policies.fdqn.actions import CHARGE, COST, DECLINE, TINY, TOLL, Offer, describe, greedy
from policies.fdqn.network import Networks, Singles
from policies.fdqn.replay import Replay, store
from policies.rollout import Rollout, book, show
from scenarios import clock
from scenarios.jit import kernel
from scenarios.model import UNPLACED, Bools, Floats, Ints, Topology
from scenarios.timing import travel

_RELIEF = 8.0  # the reward for declining, per unit of toll above 1


class Diary(NamedTuple):
    """What the agents saw and did, by turn."""

    decided: Bools  # some node fitted
    taken: Singles  # the features of the action taken
    best: Singles  # and those of the greedy action
    scale: Floats
    done: Floats  # when the request's work ended, if the clock ran

    @classmethod
    def empty(cls, turns: int, features: int) -> "Diary":
        taken, best = np.zeros((2, turns, features), np.float32)
        return cls(np.zeros(turns, bool), taken, best, np.ones(turns), np.zeros(turns))


@kernel
def practise(
    rollout: Rollout,
    market: Market,
    rates: Rates,
    priced: bool,
    timed: bool,
    paths: tuple[Floats, Floats],
    offer: Offer,
    networks: Networks,
    agent_of: Ints,
    epsilon: float,
    dice: Floats,
    diary: Diary,
) -> None:
    """Decide as many turns as `dice` has rows, each of four numbers in [0, 1)."""
    latency, bandwidth = paths
    jobs, servers = clock.new_clock(len(dice), offer.mips)
    for turn in range(len(dice)):
        row, toll, node = rollout.rows[turn], 0.0, int(UNPLACED)
        show(rollout, turn, offer.fits, offer.cost)
        if priced:
            sizes, rooms = (row.cpu, row.memory, row.duration), (rollout.cpu_room, rollout.memory_room)
            toll = quote(market, rates, row.gateway, row.tier, *sizes, *rooms, offer.charge)
        # Exploring covers tolls too: a run may meet scarcity that the training requests do not have.
        drill = priced and dice[turn, 0] < epsilon
        if timed:
            clock.look(jobs, servers, row.arrival, offer.running, offer.backlog)
            for each in range(len(offer.travel)):
                path = latency[row.gateway, each], bandwidth[row.gateway, each]
                offer.travel[each] = travel(*path, row.response_size)
        count, diary.scale[turn] = describe(offer, 0.5 + 1.5 * dice[turn, 1] if drill else toll, row.length)
        if count:
            taken = best = greedy(offer, count, networks, agent_of[row.gateway])
            if dice[turn, 2] < epsilon:
                taken = int(dice[turn, 3] * count)
            for feature in range(offer.features.shape[1]):
                diary.taken[turn, feature] = offer.features[taken, feature]
                diary.best[turn, feature] = offer.features[best, feature]
            diary.decided[turn], node = True, offer.actions[taken]
            if drill and node == UNPLACED:  # the toll was made up, so the request is served all the same
                node = offer.actions[greedy(offer, count - 1, networks, agent_of[row.gateway])]
        if book(rollout, turn, node) != UNPLACED and timed:
            clock.submit(jobs, servers, turn, node, row.arrival + latency[row.gateway, node], row.length)
    clock.drain(jobs, servers)
    for turn in range(len(dice)):
        diary.done[turn] = jobs[turn].done


def rewards(diary: Diary, rollout: Rollout, topology: Topology, timed: bool, waiting_weight: float) -> Floats:
    """Per turn. Declining earns the toll above 1; a node costs its price, or the time that it adds."""
    taken = diary.taken.astype(float)
    loss = taken[:, COST] + taken[:, CHARGE]
    if timed:
        rows, node = rollout.rows[: len(taken)], rollout.plan[: len(taken)]
        latency, bandwidth = (
            topology.latency[rows["gateway"], node],
            topology.bandwidth[rows["gateway"], node],
        )
        alone = rows["length"] / topology.mips[node]
        waited = np.fmax(diary.done - rows["arrival"] - latency - alone, 0)
        # A request that waits also holds up those beside it, and drives later ones to worse nodes.
        added = alone + waiting_weight * waited + travel(latency, bandwidth, rows["response_size"])
        loss = np.clip(np.log(added + TINY) - np.log(diary.scale), -5, 5)
    return np.where(taken[:, DECLINE], _RELIEF * taken[:, TOLL], -loss) * diary.decided


@kernel
def remember(replay: Replay, agent: Ints, taken: Singles, reward: Floats, following: Singles) -> None:
    """Store each transition in its own agent's memory."""
    for turn in range(len(agent)):
        store(replay, agent[turn], taken[turn], 0, reward[turn], following[turn])
