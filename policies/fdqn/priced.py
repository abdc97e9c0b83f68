"""`fdqn` on `cost`: each gateway's network weighs a node's cost against its congestion charge."""

from collections.abc import Callable

import numpy as np

from policies.fdqn.actions import COST, Offer, describe, greedy
from policies.fdqn.agents import Agents
from policies.fdqn.replay import successors
from policies.fdqn.rollout import Trajectory, remember, rewards, rollout
from policies.fdqn.settings import StrongSettings
from policies.interface import Task
from policies.learning.episodes import resample
from policies.learning.network import Networks
from policies.learning.placing import Placer
from policies.pricing.live import LivePrices
from policies.pricing.market import settled
from policies.pricing.rule import Pass
from scenarios.model import UNPLACED, Floats, Ints
from scenarios.request import Request
from scenarios.view import Nodes

_EXPLORED = 5000  # the most requests in a round that are played for experience
_SETTLING = 10  # rounds in which the prices settle on a scenario that the model was not trained on

Features = Callable[[Request, Nodes], Floats]


class PricedPractice:
    """The agents on one task. `agent_of` gives each gateway's agent."""

    def __init__(self, task: Task, networks: Networks, agent_of: Ints, settings: StrongSettings) -> None:
        self._task, self._networks, self._agent_of, self._settings = task, networks, agent_of, settings

    def episode(self, rng: np.random.Generator) -> Pass:
        return Pass.of(*resample(self._task, rng, self._settings.episode))

    def gather(self, agents: Agents, episode: Pass, base: Floats, rng: np.random.Generator) -> None:
        """Explore, under prices that are stirred so that the agents learn to weigh any."""
        agent, epsilon = self._agent_of[episode.traffic.books.gateway], self._settings.epsilon
        stirred = base + rng.exponential(epsilon, base.shape)
        _, trajectory = self._rollout(episode, stirred, epsilon, rng.random((min(len(agent), _EXPLORED), 4)))
        if len(turns := np.flatnonzero(trajectory.decided)):
            following = trajectory.best[turns[successors(agent[turns])]]
            remember(
                agents.replay, agent[turns], trajectory.taken[turns], rewards(trajectory)[turns], following
            )

    def play(self, episode: Pass, base: Floats) -> tuple[Pass, Floats]:
        """Without exploring. Also gives each turn's reward."""
        played, trajectory = self._rollout(episode, base, 0.0, np.ones((len(episode.traffic.paid), 4)))
        return played, rewards(trajectory)

    def opening_prices(self) -> Floats:
        base = np.zeros(self._task.topology.capacity.T.shape)
        for index in range(_SETTLING):
            base = settled(base, self.play(self.episode(self._task.rng(index)), base)[0].market, index)
        return base

    def placer(self, base: Floats, watchful: bool, features: Features | None = None) -> Placer:
        """A model of version 0.1.0 may have other `features` than cost and charge, or no prices."""
        settings, networks, agent_of = self._settings, self._networks, self._agent_of.tolist()
        prices = LivePrices(self._task, base, settings.rates, watchful)
        offer = Offer.empty(self._task.topology, networks)._replace(charge=prices.charge)

        def place(request: Request, nodes: Nodes) -> int:
            offer.fits[:], offer.cost[:] = nodes.fits, nodes.cost
            if not (count := describe(offer, prices.quote(request, nodes) if settings.prices else 0.0)):
                return UNPLACED
            if features:
                offer.features[: nodes.fits.sum(), COST:] = features(request, nodes)
            return int(offer.actions[greedy(offer, count, networks, agent_of[request.gateway_index])])

        return place

    def _rollout(self, episode: Pass, base: Floats, epsilon: float, draws: Floats) -> tuple[Pass, Trajectory]:
        networks, played = self._networks, episode.opened(base)
        trajectory, offer = (
            Trajectory.empty(len(draws), networks.sizes[0]),
            Offer.empty(self._task.topology, networks),
        )
        world = *played, self._settings.rates
        rollout(*world, offer, networks, self._agent_of, epsilon, draws, trajectory)
        return played, trajectory
