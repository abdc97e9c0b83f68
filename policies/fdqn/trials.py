"""`fdqn` on a timed objective: each gateway's network corrects a rule by what trials have shown."""

import numpy as np

from policies.fdqn.agents import Agents
from policies.fdqn.rollout import remember
from policies.interface import Task
from policies.learning.arena import Arena
from policies.learning.baseline import best_rule
from policies.learning.belief import belief_of
from policies.learning.critic import Critic
from policies.learning.episodes import Episode, held_out, resample
from policies.learning.network import Networks
from policies.learning.placing import Placer, placer
from policies.learning.plays import play, try_out
from policies.learning.trials import Trials
from scenarios.model import Floats, Ints
from scenarios.simulation.stepper import Stepper

TRUSTS = (1.0, 0.6, 0.3, 0.0)
"""The weights that the networks may be given. Where returns are too noisy to learn from, less is better."""
_EPISODE = 4000
_EFFORT = 45  # decisions that trials play, for each request of an episode
_FORGETTING = 0.1  # only differences between values count, so this keeps them from drifting together
_FADING = 0.8  # the weight of earlier rounds in a trust's record


class Practice:
    """The agents on one task. `agent_of` gives each gateway's agent, and `record` each trust's merit."""

    def __init__(self, task: Task, networks: Networks, agent_of: Ints, rule: Floats, record: Floats) -> None:
        self._arena, self._agent_of, self._record = Arena(task, belief_of(task)), agent_of, record
        self._outlook = self._arena.outlook()
        self._critics = [
            Critic.of(len(task.topology), rule, agents=(networks, agent_of), trust=trust) for trust in TRUSTS
        ]

    def placer(self) -> Placer:
        return placer(self._outlook, self._critic)

    def episode(self, most: int, rng: np.random.Generator) -> Episode:
        return resample(self._arena.task, rng, min(most, _EPISODE))

    def gather(self, agents: Agents, episode: Episode, rng: np.random.Generator) -> None:
        """Play an episode with trials. Each choice that was tried goes into its own gateway's memory."""
        stepper = Stepper.of(*episode, timed=True)
        trials = try_out(stepper, self._outlook, self._critic, _EFFORT, rng)
        learnt, surprise = trials.choices["learnt"], trials.surprises()
        trial, slot = np.nonzero(~np.isnan(surprise))
        # return = the value that the network gave + how much better the choice turned out
        returns = (learnt + surprise - _FORGETTING * learnt[:, :1])[trial, slot]
        agent = self._agent_of[stepper.rows["gateway"][trials.turns[trial]]]
        features = trials.features[trial, slot]
        remember(agents.replay, agent, features, returns, features)

    def scores(self, episode: Episode) -> tuple[Floats, Ints]:
        """Per agent, minus its requests' part of the objective's sum, and how many they are."""
        stepper, count = Stepper.of(*episode, timed=True), self._critic.networks.agents
        values = play(stepper, self._outlook, self._critic, Trials.none(stepper)).values
        agent = self._agent_of[stepper.rows["gateway"]]
        return -np.bincount(agent, values, count).astype(float), np.bincount(agent, minlength=count)

    def weigh(self, episode: Episode) -> None:
        """Add to the record how each trust does, on an episode that the networks have not learnt from."""
        merits = self._arena.merits(self._critics, [episode])
        self._record[:] = _FADING * self._record + merits - merits[-1]

    def examine(self) -> dict[str, float]:
        """The curve's point."""
        task = self._arena.task
        (admitted,), (objective,) = self._arena.results([self._critic], [held_out(task)])
        return {
            "admitted": admitted,
            "held_out": objective,
            "best_rule": best_rule(task),
            "trust": self._critic.trust,
        }

    @property
    def _critic(self) -> Critic:
        return self._critics[self._record.argmax()]
