"""`fdqn`: each gateway's DQN scores the nodes that fit from their features."""

import math
import sys
from collections.abc import Callable

import numpy as np

from policies.fdqn import released
from policies.fdqn.actions import INPUTS
from policies.fdqn.federation import Federated
from policies.fdqn.fills import FILLS
from policies.fdqn.lookahead import Lookahead
from policies.fdqn.priced import PricedPractice
from policies.fdqn.settings import StrongSettings
from policies.fdqn.trials import TRUSTS, Practice
from policies.interface import Task
from policies.learning.baseline import starting_rule
from policies.learning.critic import FEATURES
from policies.learning.modelfile import Arrays, home_of
from policies.pricing.market import settled
from policies.pricing.rule import Pass, examination
from policies.pricing.traffic import Traffic
from scenarios.model import UNPLACED, Floats
from scenarios.request import Request
from scenarios.view import Nodes


class FDQN(Federated[StrongSettings]):
    name = "fdqn"
    Settings = StrongSettings
    kept = ("base", "home", "watchful", "rule", "record")
    attributes = (*Federated.attributes, *kept, "_placer")

    base: Floats  # nodes x resources: W^f, the prices with which a run starts
    home: np.ndarray  # a digest of the task that it was trained on
    watchful: np.ndarray  # whether a run settles its prices anew when demand moves
    rule: Floats  # on a timed objective, the knobs of the rule that the networks correct
    record: Floats  # and the merit of each weight that they may be given

    def initialise(self, task: Task) -> None:
        if "waiting_weight" in self._given:
            print("fdqn no longer uses waiting_weight: trials measure the harm of waiting.", file=sys.stderr)
        inputs = FEATURES if task.objective.timed else INPUTS if self.settings.prices else FILLS
        self._enrol(task, inputs, 1, self.settings.memory)
        if inputs != INPUTS:
            self.agents.silence()  # so that training starts from the plain estimate
        self.base, self.home = np.zeros(task.topology.capacity.T.shape), home_of(task)
        self.watchful = np.ones(1, bool)
        self.rule, self.record = starting_rule(task, self.settings.start, self.rounds), np.zeros(len(TRUSTS))

    def train_round(self, task: Task, index: int) -> dict[str, float]:
        if self._released(task):
            raise self._cannot_train()
        on_cost = self._round_with_prices if self.settings.prices else self._round_without_prices
        one_round = self._round_of_trials if task.objective.timed else on_cost
        return one_round(task, index, task.rng(index))

    def restore(self, arrays: Arrays) -> None:
        # A model of version 0.1.0 lacks these.
        lacking = {"watchful": np.zeros(1, bool), "rule": np.zeros(0), "record": np.zeros(0)}
        super().restore(lacking | arrays)
        self.record = self.record.copy()

    def begin(self, task: Task) -> None:
        networks, agent_of = self.agents.networks, self._agent_of(task)
        # Elsewhere, every gateway gets the most experienced agent's network, and prices are found anew.
        if elsewhere := not np.array_equal(self.home, home_of(task)):
            agent_of = np.full_like(agent_of, self.agents.replay.stored.argmax())
        priced = PricedPractice(task, networks, agent_of, self.settings)
        if self._released(task):
            features = released.features if task.objective.timed else None
            self._placer = priced.placer(np.zeros(task.topology.capacity.T.shape), False, features)
        elif task.objective.timed:
            self._placer = Practice(task, networks, agent_of, self.rule, self.record).placer()
        elif not self.settings.prices:
            self._placer = Lookahead(task, networks, agent_of).placer()
        else:
            self._placer = priced.placer(
                priced.opening_prices() if elsewhere else self.base, self.watchful.item()
            )

    def place(self, request: Request, nodes: Nodes) -> int | None:
        return None if (node := self._placer(request, nodes)) == UNPLACED else node

    def _released(self, task: Task) -> bool:
        """Whether it is a model of version 0.1.0 whose way of training is gone."""
        inputs = self.agents.networks.sizes[0]
        if task.objective.timed:
            return inputs == released.INPUTS
        return inputs == INPUTS and not self.settings.prices

    def _round_with_prices(self, task: Task, index: int, rng: np.random.Generator) -> dict[str, float]:
        practice = PricedPractice(task, self.agents.networks, self._agent_of(task), self.settings)
        practice.gather(self.agents, episode := practice.episode(rng), self.base, rng)
        self._update(index, rng, self.settings.discount)
        (traffic, market), rewards = practice.play(episode, self.base)
        self.base = settled(self.base, market, index)
        return self._end_round(
            task, index, traffic, rewards, lambda each: practice.play(each, self.base)[0].traffic
        )

    def _round_without_prices(self, task: Task, index: int, rng: np.random.Generator) -> dict[str, float]:
        practice = Lookahead(task, self.agents.networks, self._agent_of(task))
        episode = practice.gather(self.agents, self.settings.episode, rng)
        # Trials are few, and more updates would learn their noise.
        self._update(index, rng, discount=0.0, share=0.2)
        traffic = practice.play(episode)
        return self._end_round(task, index, traffic, -traffic.paid, practice.play)

    def _end_round(
        self, task: Task, index: int, traffic: Traffic, rewards: Floats, play: Callable[[Pass], Traffic]
    ) -> dict[str, float]:
        """Federate by the rewards on `traffic`, and then `play` the held-out episode for the curve."""
        agent, count = self._agent_of(task)[traffic.books.gateway], self.agents.networks.agents
        scores = np.bincount(agent, rewards, count).astype(float)
        point = self.federate(index, scores, np.bincount(agent, minlength=count))
        held_out, best_rule = examination(task)
        own = play(held_out).objective(task.objective)
        return point | {"admitted": traffic.admitted.mean(), "held_out": own, "best_rule": best_rule}

    def _round_of_trials(self, task: Task, index: int, rng: np.random.Generator) -> dict[str, float]:
        agents, most = self.agents, self.settings.episode
        practice = Practice(task, agents.networks, self._agent_of(task), self.rule, self.record)
        practice.gather(agents, practice.episode(most, rng), rng)
        self._update(index, rng, discount=0.0)  # a trial spans the future itself
        point = self.federate(index, *practice.scores(unseen := practice.episode(most, rng)))
        practice.weigh(unseen)
        return point | practice.examine()

    def _update(self, index: int, rng: np.random.Generator, discount: float, share: float = 1) -> None:
        settings = self.settings
        now = {"learning_rate": settings.learning_rate / (1 + (index / 8) ** 2), "discount": discount}
        with self._training(settings.model_copy(update=now), rng) as trainer:
            for _ in range(math.ceil(share * settings.updates)):
                trainer.update()
