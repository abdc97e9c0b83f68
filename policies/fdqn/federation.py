"""Algorithm 2, and all else that the two learners have in common."""

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, ClassVar, NamedTuple, TypeVar

import numpy as np

from policies.fdqn.agents import Agents
from policies.fdqn.settings import Shared
from policies.interface import Task
from policies.learning.learner import Learner
from policies.learning.modelfile import Arrays
from policies.learning.network import Singles
from scenarios.errors import InputError, RunError
from scenarios.model import Floats, Ints

if TYPE_CHECKING:
    from policies.fdqn.trainer import Trainer

S = TypeVar("S", bound=Shared)


class Reports(NamedTuple):
    """What the aggregation function is given after a round, with a row for each agent that had requests."""

    weights: Singles  # agents x parameters
    scores: Floats  # the sum of the agent's rewards
    requests: Ints  # how many it decided


class Federated(Learner[S]):
    """A DQN at each gateway, and an aggregator that sees only their reports."""

    kept: ClassVar[tuple[str, ...]]  # the attributes, all arrays, that a subclass adds to the model file
    attributes = (*Learner.attributes, "agents", "best_score")
    agents: Agents
    best_score: Floats  # one number: Algorithm 2's R_best

    @property
    def rounds(self) -> int:
        return self.settings.rounds

    def aggregate(self, reports: Reports) -> np.ndarray:
        """The global model, as one row of parameters. Override this to federate in another way."""
        if self.settings.aggregation == "median":
            return np.median(reports.weights, axis=0)
        shares = reports.requests if self.settings.aggregation == "weighted" else None
        return np.average(reports.weights, axis=0, weights=shares)

    def federate(self, index: int, scores: Floats, requests: Ints) -> dict[str, float]:
        """Algorithm 2, lines 6-11, from each agent's score and request count. Returns the curve's point."""
        if not np.isfinite(self.agents.networks.flat).all():
            raise RunError(f"{self.name} diverged in round {index + 1}: lower its learning_rate")
        active = requests > 0
        score = scores[active].mean()
        improved = index > 0 and score > self.best_score[0]
        if improved:
            self.best_score[0] = score
        merged = self.settings.federation == "federated" and (improved or not self.settings.gated)
        if merged:
            reports = Reports(self.agents.networks.vectors()[active], scores[active], requests[active])
            model = np.asarray(self.aggregate(reports), np.float32)
            if model.shape != reports.weights.shape[1:] or not np.isfinite(model).all():
                raise RunError(f"aggregate must return one row of {reports.weights.shape[1]} finite numbers")
            self.agents.adopt(model)
        return {"score": scores.sum() / requests.sum(), "aggregated": merged}

    def arrays(self) -> Arrays:
        return self.agents.arrays() | {name: getattr(self, name) for name in ("best_score", *self.kept)}

    def restore(self, arrays: Arrays) -> None:
        try:
            self.agents = Agents.of(arrays)
            for name in ("best_score", *self.kept):
                setattr(self, name, arrays[name])
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{self._source}: not the arrays of a model of {self.name}: {error}") from None

    def _enrol(self, task: Task, inputs: int, outputs: int, memory: int) -> None:
        """Make the untrained agents."""
        count = int(self._agent_of(task).max()) + 1
        sizes = [inputs, *self.settings.hidden, outputs]
        self.agents = Agents.new(count, sizes, memory, task.rng())
        self.best_score = np.array([-np.inf])

    def _agent_of(self, task: Task) -> Ints:
        """Per gateway, the agent that decides for it."""
        return np.arange(len(task.topology.gateways)) * (self.settings.federation != "central")

    def _training(self, settings: Shared, rng: np.random.Generator) -> "AbstractContextManager[Trainer]":
        from policies.fdqn.trainer import training

        return training(self.agents, settings, rng)
