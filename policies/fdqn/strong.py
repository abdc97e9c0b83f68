"""`fdqn`: each gateway's DQN scores the nodes that fit from their features, under congestion prices."""

from typing import NamedTuple

import numpy as np

from policies.congestion import Market, opened, quote
from policies.fdqn.actions import FEATURES, Offer, describe, greedy
from policies.fdqn.federation import Federated, fingerprint
from policies.fdqn.practice import Diary, practise, remember, rewards
from policies.fdqn.replay import successors
from policies.fdqn.settings import StrongSettings
from policies.interface import Task
from policies.rollout import Rollout, rehearsal
from scenarios.model import UNPLACED, Floats, Ints, Topology
from scenarios.view import Nodes, Request

_EXPLORED = 5000  # the most requests in a round that are played for experience
_SETTLING = 10  # rounds in which the prices settle on a scenario that the model was not trained on


class _Stage(NamedTuple):
    """One round's traffic, unplayed."""

    topology: Topology
    rollout: Rollout
    market: Market


class FDQN(Federated[StrongSettings]):
    name = "fdqn"
    Settings = StrongSettings
    kept = ("base", "home")
    attributes = (*Federated.attributes, *kept, "_market", "_offer", "_rates", "_agent", "_timed")

    base: Floats  # nodes x (CPU, memory): W^f, the prices with which a run starts
    home: np.ndarray  # a digest of the task that it was trained on

    def initialise(self, task: Task) -> None:
        self._enrol(task, FEATURES[task.objective], 1, self.settings.memory)
        self.base, self.home = np.zeros((len(task.topology), 2)), _home(task)

    def train_round(self, task: Task, index: int) -> dict[str, float]:
        settings, rng, agent_of = self.settings, task.rng(index), self._agent_of(task)
        stage = self._stage(task, rng)
        agent = agent_of[stage.rollout.rows["gateway"]]

        # Gather experience, under prices that are stirred so that the agents learn to weigh any.
        stirred = self.base + rng.exponential(settings.epsilon, self.base.shape)
        dice = rng.random((min(len(agent), _EXPLORED), 4))
        _, diary, reward = self._play(task, stage, stirred, agent_of, settings.epsilon, dice)
        if len(turns := np.flatnonzero(diary.decided)):
            following = diary.best[turns[successors(agent[turns])]]
            remember(self.agents.replay, agent[turns], diary.taken[turns], reward[turns], following)

        slower = settings.model_copy(
            update={"learning_rate": settings.learning_rate / (1 + (index / 8) ** 2)}
        )
        with self._training(slower, rng) as trainer:
            for _ in range(settings.updates):
                trainer.update()

        # Play without exploring, for the scores and for the volumes that set the prices.
        played, _, reward = self._play(task, stage, self.base, agent_of, 0.0, np.ones((len(agent), 4)))
        self.base = _settled(self.base, played.market, index)
        count = self.agents.networks.agents
        scores = np.bincount(agent, reward, count).astype(float)
        point = self.federate(index, scores, np.bincount(agent, minlength=count))
        return point | {"admitted": (played.rollout.plan != UNPLACED).mean()}

    def begin(self, task: Task) -> None:
        agent_of, base = self._agent_of(task), self.base
        if not np.array_equal(self.home, _home(task)):
            # Elsewhere, every gateway gets the most experienced agent's network, and prices are found anew.
            agent_of = np.full_like(agent_of, self.agents.replay.stored.argmax())
            base = np.zeros((len(task.topology), 2))
            for index in range(_SETTLING):
                stage = self._stage(task, task.rng(index))
                dice = np.ones((len(stage.rollout.rows), 4))
                base = _settled(base, self._play(task, stage, base, agent_of, 0.0, dice)[0].market, index)
        self._market = opened(Market.of(task.topology, task.requests, task.horizon), base)
        self._offer, self._rates = Offer.empty(task.topology, self.agents.networks), self.settings.rates
        self._agent, self._timed = agent_of.tolist(), task.objective == "response_time"

    def place(self, request: Request, nodes: Nodes) -> int | None:
        offer, gateway, toll = self._offer, request.gateway_index, 0.0
        offer.fits[:] = nodes.fits
        if self._timed:
            offer.running[:], offer.backlog[:], offer.travel[:] = nodes.running, nodes.backlog, nodes.travel
        else:
            offer.cost[:] = nodes.cost
        if self.settings.prices:
            asked = gateway, request.tier_index, request.cpu, request.memory, request.duration
            rooms = nodes.free_cpu.copy(), nodes.free_memory.copy()  # read-only arrays would compile anew
            toll = quote(self._market, self._rates, *asked, *rooms, offer.charge)
        count, _ = describe(offer, toll, request.length)
        if not count:
            return None
        node = int(offer.actions[greedy(offer, count, self.agents.networks, self._agent[gateway])])
        return None if node == UNPLACED else node

    def _stage(self, task: Task, rng: np.random.Generator) -> _Stage:
        topology, requests = rehearsal(task, rng, self.settings.episode)
        return _Stage(topology, Rollout.of(topology, requests), Market.of(topology, requests, len(requests)))

    def _play(
        self, task: Task, stage: _Stage, base: Floats, agent_of: Ints, epsilon: float, dice: Floats
    ) -> tuple[_Stage, Diary, Floats]:
        """The stage as it is after one pass, the agents' diary, and their rewards."""
        topology, networks, settings = stage.topology, self.agents.networks, self.settings
        rollout, market = stage.rollout.fresh(topology), opened(stage.market, base)
        diary, timed = Diary.empty(len(dice), networks.sizes[0]), task.objective == "response_time"
        world = (
            rollout,
            market,
            settings.rates,
            settings.prices,
            timed,
            (topology.latency, topology.bandwidth),
        )
        practise(*world, Offer.empty(topology, networks), networks, agent_of, epsilon, dice, diary)
        return (
            _Stage(topology, rollout, market),
            diary,
            rewards(diary, rollout, topology, timed, settings.waiting_weight),
        )


def _settled(base: Floats, market: Market, index: int) -> Floats:
    """The base prices moved towards those of the round, by less each time so that noise averages out."""
    return base + (market.learnt() - base) * min(1, 4 / (index + 1))


def _home(task: Task) -> np.ndarray:
    return fingerprint(task.topology.digest, task.requests.digest, task.horizon)
