"""`fdqn` on any objective: each gateway's network corrects a node's estimate by what trials have shown."""

import numpy as np

from policies.fdqn.agents import Agents
from policies.fdqn.rollout import remember
from policies.interface import Task
from policies.learning.belief import belief_of
from policies.learning.critic import KNOBS, Critic
from policies.learning.episodes import resample
from policies.learning.network import Networks
from policies.learning.outlook import Outlook
from policies.learning.placing import Placer, placer
from policies.learning.plays import Outcome, play, try_out
from policies.learning.trials import Trials
from scenarios.model import Ints
from scenarios.simulation.stepper import Stepper

_EPISODE = 4000
_DECISIONS = 35  # that trials play, for each request of an episode
_FORGETTING = 0.1  # only differences between values count, so this keeps them from drifting together


class Practice:
    """The agents on one task. `agent_of` gives each gateway's agent."""

    def __init__(self, task: Task, networks: Networks, agent_of: Ints) -> None:
        self._task, self._agent_of = task, agent_of
        self._outlook = Outlook.of(task.topology, task.requests, belief_of(task))
        self._critic = Critic.of(len(task.topology), np.zeros(KNOBS), agents=(networks, agent_of))

    def placer(self) -> Placer:
        return placer(self._outlook, self._critic)

    def gather(self, agents: Agents, most: int, rng: np.random.Generator) -> None:
        """Play an episode with trials. Each choice that was tried goes into its own gateway's memory."""
        stepper = self._episode(most, rng)
        trials = try_out(stepper, self._outlook, self._critic, _DECISIONS, rng)
        learnt, surprise = trials.choices["learnt"], trials.surprises()
        trial, slot = np.nonzero(~np.isnan(surprise))
        # return = the value that the network gave + how much better the choice turned out
        returns = (learnt + surprise - _FORGETTING * learnt[:, :1])[trial, slot]
        agent, features = (
            self._agent_of[stepper.rows["gateway"][trials.turns[trial]]],
            trials.features[trial, slot],
        )
        remember(agents.replay, agent, features, returns, features)

    def examine(self, most: int) -> tuple[Outcome, Ints]:
        """Play the one episode that no round trains on. Also gives each request's agent."""
        stepper = self._episode(most, self._task.rng(0, 2))
        outcome = play(stepper, self._outlook, self._critic, Trials.none(stepper))
        return outcome, self._agent_of[stepper.rows["gateway"]]

    def _episode(self, most: int, rng: np.random.Generator) -> Stepper:
        return Stepper.of(*resample(self._task, rng, min(most, _EPISODE)), timed=True)
