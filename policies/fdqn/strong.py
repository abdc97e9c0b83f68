"""`fdqn`: each gateway's DQN scores the nodes that fit from their features, under congestion prices."""

import sys
from typing import NamedTuple

import numpy as np

from policies.fdqn import released
from policies.fdqn.actions import COST, INPUTS, Offer, describe, greedy
from policies.fdqn.federation import Federated, fingerprint
from policies.fdqn.replay import successors
from policies.fdqn.rollout import Trajectory, remember, rewards, rollout
from policies.fdqn.settings import StrongSettings
from policies.fdqn.trials import Practice
from policies.interface import Task
from policies.learning.critic import FEATURES
from policies.learning.episodes import resample
from policies.pricing.market import Market, opened, settled
from policies.pricing.pacing import quote
from scenarios.model import UNPLACED, Floats, Ints, Topology
from scenarios.request import Request
from scenarios.simulation.stepper import Stepper
from scenarios.view import Nodes

_EXPLORED = 5000  # the most requests in a round that are played for experience
_SETTLING = 10  # rounds in which the prices settle on a scenario that the model was not trained on


class _Episode(NamedTuple):
    """One round's traffic, and a market that has not been used."""

    topology: Topology
    stepper: Stepper
    market: Market


class FDQN(Federated[StrongSettings]):
    name = "fdqn"
    Settings = StrongSettings
    kept = ("base", "home")
    attributes = (*Federated.attributes, *kept, "_market", "_offer", "_rates", "_agent", "_timed", "_placer")

    base: Floats  # nodes x resources: W^f, the prices with which a run starts
    home: np.ndarray  # a digest of the task that it was trained on

    def initialise(self, task: Task) -> None:
        if "waiting_weight" in self._given:
            print("fdqn no longer uses waiting_weight: trials measure the harm of waiting.", file=sys.stderr)
        self._enrol(task, FEATURES if task.objective.timed else INPUTS, 1, self.settings.memory)
        for last in (
            self.agents.networks.split(self.agents.networks.flat)[-2:] if task.objective.timed else ()
        ):
            last[:] = 0  # so that training starts from the plain estimate
        self.base, self.home = np.zeros(task.topology.capacity.T.shape), _home(task)

    def train_round(self, task: Task, index: int) -> dict[str, float]:
        settings, rng, agent_of = self.settings, task.rng(index), self._agent_of(task)
        if self._released(task):
            raise self._cannot_train()
        if task.objective.timed:
            return self._round_of_trials(task, index, rng)
        episode = self._episode(task, rng)
        agent = agent_of[episode.stepper.rows["gateway"]]

        # Gather experience, under prices that are stirred so that the agents learn to weigh any.
        stirred = self.base + rng.exponential(settings.epsilon, self.base.shape)
        draws = rng.random((min(len(agent), _EXPLORED), 4))
        _, trajectory, reward = self._play(episode, stirred, agent_of, settings.epsilon, draws)
        if len(turns := np.flatnonzero(trajectory.decided)):
            following = trajectory.best[turns[successors(agent[turns])]]
            remember(self.agents.replay, agent[turns], trajectory.taken[turns], reward[turns], following)

        self._update(index, rng, settings.discount)

        # Play without exploring, for the scores and for the volumes that set the prices.
        market, _, reward = self._play(episode, self.base, agent_of, 0.0, np.ones((len(agent), 4)))
        self.base = settled(self.base, market, index)
        count = self.agents.networks.agents
        scores = np.bincount(agent, reward, count).astype(float)
        point = self.federate(index, scores, np.bincount(agent, minlength=count))
        return point | {"admitted": (episode.stepper.books.plan != UNPLACED).mean()}

    def begin(self, task: Task) -> None:
        agent_of, base = self._agent_of(task), self.base
        # Elsewhere, every gateway gets the most experienced agent's network, and prices are found anew.
        if elsewhere := not np.array_equal(self.home, _home(task)):
            agent_of = np.full_like(agent_of, self.agents.replay.stored.argmax())
        by_trials = task.objective.timed and not self._released(task)
        self._placer = Practice(task, self.agents.networks, agent_of).placer() if by_trials else None
        if self._placer:
            return
        if elsewhere:
            base = np.zeros(task.topology.capacity.T.shape)
            for index in range(0 if task.objective.timed else _SETTLING):
                episode = self._episode(task, task.rng(index))
                draws = np.ones((len(episode.stepper.rows), 4))
                base = settled(base, self._play(episode, base, agent_of, 0.0, draws)[0], index)
        self._market = opened(Market.of(task.topology, task.requests, task.horizon), base)
        self._offer, self._rates = Offer.empty(task.topology, self.agents.networks), self.settings.rates
        self._agent, self._timed = agent_of.tolist(), task.objective.timed

    def place(self, request: Request, nodes: Nodes) -> int | None:
        if self._placer:
            return None if (node := self._placer(request, nodes)) == UNPLACED else node
        offer, gateway, displaces = self._offer, request.gateway_index, 0.0
        offer.fits[:], offer.cost[:] = nodes.fits, nodes.cost
        if self.settings.prices:
            asked = gateway, request.tier_index, np.array(request.demand), request.duration
            displaces = quote(self._market, self._rates, *asked, nodes.free.copy(), offer.charge)
        count = describe(offer, displaces)
        if not count:
            return None
        if self._timed:
            offer.features[: nodes.fits.sum(), COST:] = released.features(request, nodes)
        node = int(offer.actions[greedy(offer, count, self.agents.networks, self._agent[gateway])])
        return None if node == UNPLACED else node

    def _released(self, task: Task) -> bool:
        return task.objective.timed and self.agents.networks.sizes[0] == released.INPUTS

    def _round_of_trials(self, task: Task, index: int, rng: np.random.Generator) -> dict[str, float]:
        agents, most = self.agents, self.settings.episode
        practice = Practice(task, agents.networks, self._agent_of(task))
        practice.gather(agents, most, rng)
        self._update(index, rng, discount=0.0)  # a trial spans the future itself
        outcome, agent = practice.examine(most)
        scores = -np.bincount(agent, outcome.values, agents.networks.agents).astype(float)
        point = self.federate(index, scores, np.bincount(agent, minlength=len(scores)))
        return point | {"admitted": outcome.admitted / len(agent), str(task.objective): outcome.objective}

    def _update(self, index: int, rng: np.random.Generator, discount: float) -> None:
        settings = self.settings
        now = {"learning_rate": settings.learning_rate / (1 + (index / 8) ** 2), "discount": discount}
        with self._training(settings.model_copy(update=now), rng) as trainer:
            for _ in range(settings.updates):
                trainer.update()

    def _episode(self, task: Task, rng: np.random.Generator) -> _Episode:
        topology, requests = resample(task, rng, self.settings.episode)
        stepper = Stepper.of(topology, requests, timed=False)
        return _Episode(topology, stepper, Market.of(topology, requests, len(requests)))

    def _play(
        self, episode: _Episode, base: Floats, agent_of: Ints, epsilon: float, draws: Floats
    ) -> tuple[Market, Trajectory, Floats]:
        """The market after one pass, what the agents did, and their rewards."""
        networks, settings, market = self.agents.networks, self.settings, opened(episode.market, base)
        trajectory, offer = (
            Trajectory.empty(len(draws), networks.sizes[0]),
            Offer.empty(episode.topology, networks),
        )
        world = episode.stepper, market, settings.rates, settings.prices
        rollout(*world, offer, networks, agent_of, epsilon, draws, trajectory)
        return market, trajectory, rewards(trajectory)


def _home(task: Task) -> np.ndarray:
    return fingerprint(task.topology.digest, task.requests.digest, task.horizon)
