"""`fdqn` on `cost` without prices: each gateway's network learns what taking a node's room costs others.

Its return comes from a trial. From one request on, the episode is played twice: as it is, and with more
requests like that one on some node. The later requests that those push elsewhere pay the difference.
"""

import itertools

import numpy as np

from milp.splitting import by_tier
from policies.fdqn.agents import Agents
from policies.fdqn.fills import FILLS, Judge, ask_of, choose, decide, describe
from policies.fdqn.rollout import remember
from policies.interface import Task
from policies.learning.episodes import resample
from policies.learning.network import Networks
from policies.learning.placing import Placer
from policies.pricing.market import Market
from policies.pricing.rule import Pass
from policies.pricing.traffic import Traffic, show
from scenarios.model import UNPLACED, Ints, Requests, Topology
from scenarios.request import Request
from scenarios.simulation.jit import entry_point
from scenarios.view import Nodes

_EPISODE, _TRIALS = 5000, 300  # in a round
_TAKEN = 0.15  # the share of a node's free room that a trial takes: one request's effect is lost in the noise
_CLIP = 10.0


class Lookahead:
    """The agents on one task. `agent_of` gives each gateway's agent."""

    def __init__(self, task: Task, networks: Networks, agent_of: Ints) -> None:
        self._task, self._networks, self._agent_of = task, networks, agent_of

    def placer(self) -> Placer:
        task, turns = self._task, itertools.count()
        judge, horizon = (
            self._judge(Market.of(task.topology, task.requests)),
            task.horizon or len(task.requests),
        )
        best = entry_point(choose, judge, (0, 0, np.zeros(0), 0.0, 0.0), np.zeros((0, 0)))

        def place(request: Request, nodes: Nodes) -> int:
            judge.fits[:], judge.cost[:] = nodes.fits, nodes.cost
            asked = request.gateway_index, request.tier_index, np.array(request.demand), request.duration
            return best(judge, (*asked, min(next(turns) / horizon, 1.0)), nodes.free.copy())

        return place

    def gather(self, agents: Agents, most: int, rng: np.random.Generator) -> Pass:
        """Put a fresh episode's trials into their own gateways' memories. Returns the episode, unused."""
        topology, requests = resample(self._task, rng, min(most, _EPISODE))
        episode = Pass.of(topology, requests)
        # Tiers that share no node are played apart, and get trials by how much their nodes differ in cost.
        stakes = episode.market.tiers["spread"][requests.tier]
        for _, group in by_tier(topology, requests):
            turns = rng.integers(len(group), size=round(_TRIALS * stakes[group.rows].sum() / stakes.sum()))
            self._try(
                agents, topology, requests.take(group.rows), self._judge(episode.market), np.sort(turns), rng
            )
        return episode

    def play(self, episode: Pass) -> Traffic:
        traffic = episode.traffic.copy()
        decide(traffic, self._judge(episode.market), 0, len(traffic.paid))
        return traffic

    def _judge(self, units: Market) -> Judge:
        return Judge.of(self._networks, self._agent_of, units)

    def _try(
        self,
        agents: Agents,
        topology: Topology,
        requests: Requests,
        judge: Judge,
        turns: Ints,
        rng: np.random.Generator,
    ) -> None:
        traffic, end = Traffic.of(topology, requests), len(requests)
        room, release = traffic.books.room, requests.release[requests.order]
        features, (paid, volumes) = np.zeros((len(turns), FILLS), np.float32), np.zeros((2, len(turns)))
        for index, (last, turn) in enumerate(itertools.pairwise([0, *turns])):
            decide(traffic, judge, last, turn)
            show(traffic, turn, judge.fits, judge.cost)
            ask, demand = ask_of(traffic, turn), traffic.books.demand[turn]
            if (node := choose(judge, ask, room)) == UNPLACED or not demand.any():
                continue
            node = node if rng.random() < 0.5 else rng.choice(np.flatnonzero(judge.fits))
            copies = max(_TAKEN * (room[demand > 0, node] / demand[demand > 0]).min(), 1)
            volumes[index] = copies * describe(judge.units, ask, room, node, features[index])
            trial = traffic.copy()
            trial.books.room[:, node] -= copies * demand
            decide(trial, judge, turn, release[turn])
            trial.books.room[:, node] += copies * demand
            decide(trial, judge, release[turn], end)
            paid[index] = trial.paid.sum()
        decide(traffic, judge, turns.max(initial=0), end)
        # return = (what all requests paid without the copies - what they paid with them) / the copies' volume
        tried = volumes > 0
        returns = ((traffic.paid.sum() - paid[tried]) / volumes[tried]).clip(-_CLIP, _CLIP)
        agent = self._agent_of[traffic.books.gateway[turns[tried]]]
        remember(agents.replay, agent, features[tried], returns, features[tried])
