"""`fdqn-paper`: FDQN as published. The state is the request, and every node is an action."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from policies.fdqn import equations
from policies.fdqn.availability import Allowances, Sight, best_node, input_count
from policies.fdqn.federation import Federated
from policies.fdqn.local import Round, play
from policies.fdqn.replay import successors
from policies.fdqn.settings import PaperSettings
from policies.interface import Task
from policies.learning.episodes import resample
from policies.learning.modelfile import Arrays, fingerprint
from policies.learning.network import Singles
from scenarios.model import UNPLACED, Floats, Ints, Requests, Topology
from scenarios.model.tables import UNLIMITED
from scenarios.request import Request
from scenarios.simulation.ledger import Books, room, share
from scenarios.view import Nodes

_UPDATES = 20_000  # the most that an agent makes in a round, unless `update_every` is given
_REMEMBERED = 8  # rounds, unless `memory` is given


class _Traffic(NamedTuple):
    """The requests that every round plays, in the order of decision."""

    topology: Topology
    requests: Requests
    states: Singles
    following: Ints
    held: Floats
    counts: Ints  # per agent


class PaperFDQN(Federated[PaperSettings]):
    name = "fdqn-paper"
    Settings = PaperSettings
    kept = ("attraction", "shares", "typical", "layout")
    attributes = (*Federated.attributes, *kept, "_traffic", "_agent", "_sight", "_allowances")

    attraction: Floats  # W^f
    shares: Floats  # agents x nodes x resources
    typical: Floats  # the mean demands and data size of the training requests
    layout: np.ndarray  # a digest of the names and tiers, which the networks' outputs stand for
    _traffic: _Traffic | None = None

    def initialise(self, task: Task) -> None:
        means = _sizes(task.topology, task.requests).mean(axis=0)
        self.typical, self.layout = np.where(means > 0, means, 1), _layout(task.topology)
        self.attraction = np.zeros(len(task.topology))
        counts = self._traffic_of(task).counts
        memory = self.settings.memory or math.ceil(_REMEMBERED * counts.mean())
        if self.settings.availability:
            self._enrol(task, input_count(len(task.topology.resources)), 1, memory)
        else:
            self._enrol(task, len(self.typical) + 1, len(task.topology), memory)
        unused = np.zeros((len(counts), *task.topology.capacity.T.shape))
        self.shares = equations.next_shares(unused, counts / counts.sum())

    def train_round(self, task: Task, index: int) -> dict[str, float]:
        settings, agents, rng = self.settings, self.agents, task.rng(index)
        topology, requests, states, following, held, counts = self._traffic_of(task)
        traffic, capacity = counts / counts.sum(), topology.capacity.T
        books = Books.of(topology, requests)._replace(room=np.hstack(list(self._room(topology))))
        now = Round(
            states=states,
            following=following,
            held=held,
            agent_of=self._agent_of(task),
            draws=rng.random((len(states), 2)),
            standing=equations.standing_reward(topology, self.attraction, settings),
            sight=self._sight_of(topology, counts),
            asked=np.zeros_like(self.shares),
            scores=np.zeros(len(counts)),
            capacity_weight=settings.capacity_weight,
            epsilon_decay=settings.epsilon_decay,
            epsilon_min=settings.epsilon_min,
        )
        steps = len(states) / np.count_nonzero(counts)
        updates = math.ceil(steps / (settings.update_every or math.ceil(steps / _UPDATES)))
        with self._training(settings, rng) as trainer:
            for first, last in pairwise((np.arange(updates + 1) * len(states) // updates).tolist()):
                play(now, books, agents.networks, agents.replay, first, last)
                trainer.update()

        load = share(now.asked, capacity)
        self.attraction = equations.next_attraction(self.attraction, load, settings.attraction_step)
        self.shares = equations.next_shares(load, traffic)
        return self.federate(index, now.scores, counts) | {"admitted": (books.plan != UNPLACED).mean()}

    def misfit(self, task: Task) -> str | None:
        if len(self.typical) != len(task.topology.resources) + 1:
            return "its state has an entry for each resource, and only one of the two scenarios has GPUs"
        if np.array_equal(self.layout, _layout(task.topology)):
            return None
        return "it has a network per gateway and an output per node, and the nodes or gateways differ"

    def begin(self, task: Task) -> None:
        self._agent, self._allowances = self._agent_of(task).tolist(), Allowances(self._room(task.topology))
        self._sight = self._sight_of(task.topology, self.agents.replay.stored)

    def place(self, request: Request, nodes: Nodes) -> int:
        sizes = np.array([*request.demand, request.input_size + request.response_size])
        state = equations.state_of(sizes, request.tier_index, self.typical)
        agent, asked = self._agent[request.gateway_index], (request.gateway_index, request.tier_index, state)
        available = self._allowances.available(agent, request, nodes)
        node = best_node(self._sight, self.agents.networks, agent, *asked, sizes[:-1], available)
        if nodes.fits[node]:
            self._allowances.take(agent, request, node)
        return node

    def restore(self, arrays: Arrays) -> None:
        super().restore(arrays)
        self._traffic = None

    def _room(self, topology: Topology) -> Floats:
        """C_g^f and M_g^f at the start, agents x resources x nodes."""
        shares = np.where(topology.capacity < UNLIMITED, self.shares.transpose(0, 2, 1), 1)
        return np.ascontiguousarray(room(shares * topology.capacity))

    def _sight_of(self, topology: Topology, counts: Ints) -> Sight:
        """`counts` are in proportion to each agent's requests."""
        traffic = np.maximum(counts, 1) / max(counts.sum(), 1)
        units = np.outer(traffic, equations.largest(topology)) / equations.FULL
        return Sight.of(topology, self.attraction, units, self.typical, self.agents.networks)

    def _traffic_of(self, task: Task) -> _Traffic:
        if self._traffic is None:
            topology, requests = task.topology, task.requests
            if len(requests) > self.settings.episode or task.horizon not in (None, len(requests)):
                topology, requests = resample(task, task.rng(0, 0), self.settings.episode)
            order, agent_of = requests.order, self._agent_of(task)
            agent = agent_of[requests.gateway[order]]
            states = equations.state_of(_sizes(topology, requests), requests.tier, self.typical)[order]
            # With leases, a volume is the room held on average over the run.
            held = (
                (requests.release - requests.turn) / len(requests) if requests.leased else np.ones(len(order))
            )
            counts = np.bincount(agent, minlength=agent_of.max() + 1)
            self._traffic = _Traffic(topology, requests, states, successors(agent), held[order], counts)
        return self._traffic


def _sizes(topology: Topology, requests: Requests) -> Floats:
    return np.stack([*requests.demand(topology), requests.size], axis=1)


def _layout(topology: Topology) -> np.ndarray:
    return fingerprint(topology.names, topology.gateways, topology.tier.tolist())
