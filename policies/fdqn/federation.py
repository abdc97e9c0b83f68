"""Algorithm 2, and all else that the two learners have in common."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeVar

import numpy as np

from policies.fdqn.agents import Agents
from policies.fdqn.settings import Shared
from policies.interface import Task
from policies.learning.learner import Learner
from policies.learning.modelfile import Arrays
from policies.learning.network import Singles
from scenarios.errors import InputError, RunError
from scenarios.model import Floats, Ints, stream

if TYPE_CHECKING:
    import torch

    from policies.fdqn.autograd import LocalStep
    from policies.fdqn.trainer import Trainer

S = TypeVar("S", bound=Shared)
_BYTES = "bytes_exchanged"


class Reports(NamedTuple):
    """What `aggregate` is given after a round. The first four have a row for each agent that took part."""

    weights: Singles  # agents x parameters
    scores: Floats  # the sum of the agent's rewards
    requests: Ints  # how many it decided
    gateways: tuple[str, ...]
    round: int  # from 1
    previous: Singles  # the latest global model; before the first, the weights that all started from


class Federated(Learner[S]):
    """A DQN at each gateway, and an aggregator that sees only their reports."""

    kept: ClassVar[tuple[str, ...]]  # the attributes, all arrays, that a subclass adds to the model file
    attributes = (*Learner.attributes, "agents", "best_score", "_gateways", "_seed")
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

    def local_loss(self, step: "LocalStep") -> "torch.Tensor":
        """What an agent minimises on one minibatch. Override this to add a term or to replace it."""
        return step.loss

    def q_network(self, inputs: int, outputs: int) -> "torch.nn.Module | None":
        """Override this to give a new module from (n, inputs) to (n, outputs), in place of the built-in."""
        return None

    def metrics(self, result: Any) -> dict[str, float]:
        return {_BYTES: sent} if (sent := self._exchanged()) is not None else {}

    def train(self, task: Task) -> None:
        central = self.settings.federation == "central"
        self._gateways = ("central",) if central else tuple(task.topology.gateways)
        self._seed = task.seed
        super().train(task)

    def federate(self, index: int, scores: Floats, requests: Ints) -> dict[str, float]:
        """Algorithm 2, lines 6-11, from each agent's score and request count. Returns the curve's point."""
        agents, federated = self.agents, self.settings.federation == "federated"
        if not np.isfinite(agents.networks.flat).all():
            raise RunError(f"{self.name} diverged in round {index + 1}: lower its learning_rate")
        taking_part = self._taking_part(index, requests)
        score = scores[taking_part].mean()
        improved = index > 0 and score > self.best_score[0]
        if improved:
            self.best_score[0] = score
        if merged := federated and (improved or not self.settings.gated):
            rows = agents.networks.vectors()[taking_part], scores[taking_part], requests[taking_part]
            gateways = tuple(self._gateways[agent] for agent in taking_part)
            reports = Reports(*rows, gateways, index + 1, agents.global_model.copy())
            model = np.asarray(self.aggregate(reports), np.float32)
            if model.shape != agents.global_model.shape or not np.isfinite(model).all():
                raise RunError(f"aggregate must return one row of {len(agents.global_model)} finite numbers")
            agents.adopt(model)
        point = {"score": scores.sum() / requests.sum(), "aggregated": merged}
        if (sent := self._exchanged()) is not None:
            # Those that take part send their model up, and a new global model goes down to every agent.
            models = federated * len(taking_part) + merged * agents.networks.agents
            point[_BYTES] = sent + models * agents.global_model.nbytes
        return point

    def arrays(self) -> Arrays:
        return self.agents.arrays() | {name: getattr(self, name) for name in ("best_score", *self.kept)}

    def restore(self, arrays: Arrays) -> None:
        sizes = arrays.get("sizes", np.zeros(0)).tolist()
        module = self.q_network(sizes[0], sizes[-1]) if sizes else None
        try:
            self.agents = Agents.of(arrays, module)
            for name in ("best_score", *self.kept):
                setattr(self, name, arrays[name])
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{self._source}: not the arrays of a model of {self.name}: {error}") from None

    def _enrol(self, task: Task, inputs: int, outputs: int, memory: int) -> None:
        """Make the untrained agents."""
        count, module = int(self._agent_of(task).max()) + 1, self.q_network(inputs, outputs)
        self.agents = Agents.new(count, [inputs, *self.settings.hidden, outputs], memory, task.rng(), module)
        self.best_score = np.array([-np.inf])

    def _agent_of(self, task: Task) -> Ints:
        """Per gateway, the agent that decides for it."""
        return np.arange(len(task.topology.gateways)) * (self.settings.federation != "central")

    def _taking_part(self, index: int, requests: Ints) -> Ints:
        """A random share of the agents that had requests, and at least one."""
        active = np.flatnonzero(requests)
        count = max(int(self.settings.participation * len(active) + 0.5), 1)
        return np.sort(stream(self._seed, "participation", index).permutation(active)[:count])

    def _exchanged(self) -> float | None:
        """The bytes of all rounds so far. A model from before format 3 did not count them."""
        return self.curve[-1].get(_BYTES) if self.curve else 0

    @contextmanager
    def _training(self, settings: Shared, rng: np.random.Generator) -> "Iterator[Trainer]":
        import torch  # a saved model runs without it

        from policies.fdqn.autograd import AutogradTrainer
        from policies.fdqn.threads import no_denormals, one_thread
        from policies.fdqn.trainer import BatchedTrainer

        with one_thread(), no_denormals():
            if self.agents.own or getattr(self.local_loss, "__func__", None) is not Federated.local_loss:
                about = self._gateways, len(self.curve) + 1
                yield AutogradTrainer(self.agents, settings, rng, self.local_loss, *about)
            else:
                with torch.inference_mode():
                    yield BatchedTrainer(self.agents, settings, rng)
