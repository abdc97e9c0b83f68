"""The agents' networks as torch modules. Their tensors are views of the arrays that are saved."""

import copy
from itertools import chain, pairwise
from typing import Any

import numpy as np
import torch
from torch import nn

from policies.fdqn.threads import one_thread
from policies.learning.network import Networks, Singles
from scenarios.errors import PolicyError


class OwnNetwork:
    """What a user's `q_network` gave. Each agent acts through a copy of it."""

    def __init__(self, module: Any, inputs: int, outputs: int) -> None:
        if not isinstance(module, nn.Module):
            raise PolicyError(f"q_network gave {str(module)[:60]!r}; expected a torch.nn.Module")
        self.module, self._actors = module.float().cpu().eval(), list[nn.Module]()
        expected = f"q_network's module must turn a tensor of shape (n, {inputs}) into one of (n, {outputs})"
        try:
            with torch.no_grad():
                shape = tuple(module(torch.zeros(3, inputs, dtype=torch.float32)).shape)
        except (RuntimeError, AttributeError) as error:
            raise PolicyError(f"{expected}: {error}") from error
        if shape != (3, outputs):
            raise PolicyError(f"{expected}, but for n = 3 it gave {shape}")
        if not any(parameter.requires_grad for parameter in module.parameters()):
            raise PolicyError("q_network's module has no parameter to train")

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        return [tuple(tensor.shape) for tensor in tensors_of(self.module)]

    def vector(self) -> Singles:
        return np.concatenate([tensor.detach().numpy().ravel() for tensor in tensors_of(self.module)])

    def act_for(self, networks: Networks) -> None:
        self._actors = [
            bound(self.module, networks, networks.flat, agent) for agent in range(networks.agents)
        ]

    def silence(self, outputs: int) -> None:
        """Zero each agent's last linear layer of that width, if it has one."""
        for actor in self._actors:
            layers = [each for each in actor.modules() if isinstance(each, nn.Linear)]
            if layers and layers[-1].out_features == outputs:
                for parameter in layers[-1].parameters():
                    nn.init.zeros_(parameter)

    def __call__(self, agent: int, states: Singles) -> Singles:
        with one_thread(), torch.no_grad():
            return self._actors[agent](torch.from_numpy(states)).numpy()


def perceptron(sizes: list[int]) -> nn.Module:
    """The built-in network's shape. Drawing its weights must not move the generator that users draw from."""
    with torch.random.fork_rng(devices=[]):
        layers = [layer for pair in pairwise(sizes) for layer in (nn.Linear(*pair), nn.ReLU())]
    return nn.Sequential(*layers[:-1])


def tensors_of(module: nn.Module) -> list[torch.Tensor]:
    """The parameters, and buffers such as a batch norm's running means."""
    return [tensor for tensor in chain(module.parameters(), module.buffers()) if tensor.is_floating_point()]


def views(module: nn.Module, networks: Networks, flat: Singles, agent: int) -> list[torch.Tensor]:
    """One agent's part of an array laid out like `networks.flat`, shaped like the module's tensors."""
    parts, tensors = [torch.from_numpy(view[agent]) for view in networks.split(flat)], tensors_of(module)
    if not networks.callback:
        return [part.T if tensor.ndim == 2 else part[0] for part, tensor in zip(parts, tensors, strict=True)]
    pieces = parts[0][0].split([tensor.numel() for tensor in tensors])
    return [piece.view(tensor.shape) for piece, tensor in zip(pieces, tensors, strict=True)]


def bound(module: nn.Module, networks: Networks, flat: Singles, agent: int) -> nn.Module:
    """A copy of the module that reads and writes those views."""
    module = copy.deepcopy(module)
    for tensor, view in zip(tensors_of(module), views(module, networks, flat, agent), strict=True):
        tensor.data = view
    return module
