"""The gradient by autograd, one agent after another: for a user's own network or local loss."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from policies.fdqn.agents import Agents
from policies.fdqn.modules import bound, perceptron, tensors_of, views
from policies.fdqn.settings import Shared
from policies.fdqn.trainer import Trainer
from scenarios.errors import PolicyError


class LocalStep(NamedTuple):
    """What `local_loss` is given: one agent's minibatch."""

    loss: torch.Tensor  # the usual one: half the mean square of `values - targets`
    states: torch.Tensor  # batch x inputs
    values: torch.Tensor  # Q(s, a), one for each row of `states`
    targets: torch.Tensor  # r + discount * max Q_target(s', .)
    network: nn.Module  # the agent's own, which is being trained
    global_network: nn.Module  # the latest global model, frozen
    gateway: str
    round: int  # from 1


class AutogradTrainer(Trainer):
    def __init__(
        self,
        agents: Agents,
        settings: Shared,
        rng: np.random.Generator,
        local_loss: Callable[[LocalStep], torch.Tensor],
        gateways: Sequence[str],
        round_number: int,
    ) -> None:
        super().__init__(agents, settings, rng)
        self._local_loss, self._gateways, self._round = local_loss, gateways, round_number
        networks, each = agents.networks, range(agents.networks.agents)
        module = agents.own.module if agents.own else perceptron(networks.sizes.tolist())
        self._online = [bound(module, networks, networks.flat, agent).train() for agent in each]
        self._target = [bound(module, networks, agents.target, agent) for agent in each]
        shared = agents.global_model.copy()
        self._global = bound(module, networks._replace(agents=1), shared, 0).requires_grad_(False)
        for agent, network in enumerate(self._online):  # `backward` then adds to the trainer's own array
            for tensor, view in zip(
                tensors_of(network), views(module, networks, self._gradient, agent), strict=True
            ):
                tensor.grad = view

    def _differentiate(self) -> None:
        self._gradient[:] = 0
        with torch.enable_grad():
            losses = [self._loss(agent) for agent in np.flatnonzero(self._agents.replay.stored).tolist()]
        if losses:
            torch.autograd.backward(losses)

    def _loss(self, agent: int) -> torch.Tensor:
        state, action, reward, following, _ = (tensor[agent] for tensor in self._batch)
        network, targets = self._online[agent], reward[:, 0].clone()
        if discount := self._settings.discount:
            with torch.no_grad():
                targets += discount * self._target[agent](following).amax(1)
        values = network(state).gather(1, action)[:, 0]
        usual = nn.functional.mse_loss(values, targets) / 2
        about = self._global, self._gateways[agent], self._round
        loss = self._local_loss(LocalStep(usual, state, values, targets, network, *about))
        if not (isinstance(loss, torch.Tensor) and loss.numel() == 1 and loss.requires_grad):
            raise PolicyError(
                f"local_loss gave {str(loss)[:60]!r}; expected a tensor of one number, with a gradient"
            )
        return loss
