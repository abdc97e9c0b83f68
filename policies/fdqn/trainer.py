"""The DQN update, for all agents at once. The tests hold it equal to a plain loop with torch's Adam."""

from abc import ABC, abstractmethod

import numpy as np
import torch

from policies.fdqn.agents import Agents
from policies.fdqn.replay import Batch, sample
from policies.fdqn.settings import Shared
from policies.learning.network import Singles
from scenarios.simulation.jit import kernel

_BETAS, _EPSILON = (0.9, 0.999), 1e-8  # the defaults of `torch.optim.Adam`
Layers = list[tuple[torch.Tensor, torch.Tensor]]


class Trainer(ABC):
    """Updates the agents in place: its tensors are views of their arrays."""

    def __init__(self, agents: Agents, settings: Shared, rng: np.random.Generator) -> None:
        self._agents, self._settings, self._rng = agents, settings, rng
        self.batch = Batch.empty(agents.networks.agents, settings.batch, agents.networks.sizes[0])
        self._batch = [torch.from_numpy(array) for array in self.batch]
        self._gradient = np.zeros_like(agents.networks.flat)

    def update(self) -> None:
        """Algorithm 1, lines 10-13: each agent takes one step on a minibatch from its own memory."""
        agents, settings = self._agents, self._settings
        sample(agents.replay, self._rng.random(self.batch.state.shape[:2]), self.batch)
        self._differentiate()
        agents.updates[0] = step = int(agents.updates[0]) + 1
        _adam(agents.networks.flat, self._gradient, agents.moments, step, settings.learning_rate)
        if step % settings.target_every == 0:
            agents.target[:] = agents.networks.flat

    @abstractmethod
    def _differentiate(self) -> None:
        """Fill in the gradient of each agent's loss on its minibatch."""


class BatchedTrainer(Trainer):
    """For the built-in network and loss. Each matrix product serves every agent.

    The networks are so small that autograd's bookkeeping would cost more than their arithmetic, so the
    backward pass is written out.
    """

    def __init__(self, agents: Agents, settings: Shared, rng: np.random.Generator) -> None:
        super().__init__(agents, settings, rng)
        flat, sizes, count, _ = agents.networks
        self._online, self._target, self._gradients = map(self._layers, (flat, agents.target, self._gradient))
        self._outputs, self._errors = (
            [torch.zeros(count, settings.batch, width, dtype=torch.float32) for width in sizes[1:]]
            for _ in range(2)
        )
        self._inputs_across = [tensor.mT for tensor in (self._batch[0], *self._outputs[:-1])]
        self._weights_across = [weights.mT for weights, _ in self._online]

    def _differentiate(self) -> None:
        state, action, reward, following, weight = self._batch
        # The loss is half the mean square of Q(s, a) - (r + discount * max Q_target(s', .)).
        best = self._forward(self._target, following).amax(2, keepdim=True)
        error = self._forward(self._online, state).gather(2, action)
        error.sub_(reward).sub_(best, alpha=self._settings.discount).mul_(weight)
        self._errors[-1].zero_().scatter_(2, action, error)
        self._backward()

    def _forward(self, layers: Layers, signal: torch.Tensor) -> torch.Tensor:
        for (weights, biases), output in zip(layers, self._outputs, strict=True):
            signal = torch.baddbmm(biases, signal, weights, out=output)
            if output is not self._outputs[-1]:
                signal.relu_()
        return signal

    def _backward(self) -> None:
        for layer in reversed(range(len(self._online))):
            error, (weights, biases) = self._errors[layer], self._gradients[layer]
            torch.bmm(self._inputs_across[layer], error, out=weights)
            torch.sum(error, 1, keepdim=True, out=biases)
            if layer:
                below = torch.bmm(error, self._weights_across[layer], out=self._errors[layer - 1])
                below.mul_(self._outputs[layer - 1].sign_())  # the slope of ReLU

    def _layers(self, flat: Singles) -> Layers:
        views = [torch.from_numpy(view) for view in self._agents.networks.split(flat)]
        return list(zip(views[::2], views[1::2], strict=True))


@kernel(error_model="numpy")
def _adam(weights: Singles, gradient: Singles, moments: Singles, step: int, learning_rate: float) -> None:
    """One step of Adam, in one pass over the parameters where torch's operations would take six."""
    first, second = _BETAS
    unbias = np.sqrt(1 - second**step)
    rate, floor = np.float32(learning_rate * unbias / (1 - first**step)), np.float32(_EPSILON * unbias)
    mean, square = moments[0], moments[1]
    for index in range(len(weights)):
        slope = gradient[index]
        mean[index] += np.float32(1 - first) * (slope - mean[index])
        square[index] += np.float32(1 - second) * (slope * slope - square[index])
        weights[index] -= rate * mean[index] / (np.sqrt(square[index]) + floor)
