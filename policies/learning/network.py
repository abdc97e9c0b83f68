"""Every agent's Q-network in one array, and the forward pass that acts on it without torch."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scenarios.model import Ints
from scenarios.simulation.jit import kernel

Singles = NDArray[np.float32]


class Networks(NamedTuple):
    """One multilayer perceptron per agent, with ReLU between its layers."""

    flat: Singles  # layer by layer: all agents' weights (inputs x outputs), then all agents' biases
    sizes: Ints  # the widths, from the input to the output
    agents: int

    @classmethod
    def new(cls, agents: int, sizes: list[int], rng: np.random.Generator) -> "Networks":
        """Equal networks, drawn as `torch.nn.Linear` draws its own. Averaging needs a common start."""
        parts = [
            np.tile(rng.uniform(-1, 1, count) / np.sqrt(inputs), agents)
            for inputs, outputs in pairwise(sizes)
            for count in (inputs * outputs, outputs)
        ]
        return cls(np.concatenate(parts).astype(np.float32), np.array(sizes, np.int64), agents)

    def split(self, flat: Singles) -> list[Singles]:
        """Views of an array laid out like `flat`: each layer's weights, then its biases, agents first."""
        views, start = [], 0
        for inputs, outputs in pairwise(self.sizes.tolist()):
            for rows in (inputs, 1):
                end = start + self.agents * rows * outputs
                views.append(flat[start:end].reshape(self.agents, rows, outputs))
                start = end
        return views

    def vectors(self) -> Singles:
        """agents x parameters: a copy of the weights, as the aggregator receives them."""
        return np.hstack([view.reshape(self.agents, -1) for view in self.split(self.flat)])

    def broadcast(self, vector: Singles) -> None:
        """Give every agent the same weights, laid out like a row of `vectors`."""
        start = 0
        for view in self.split(self.flat):
            view[:] = vector[start : start + view[0].size].reshape(view[0].shape)
            start += view[0].size

    def scratch(self) -> Singles:
        """Working space for `forward`."""
        return np.zeros((len(self.sizes), self.sizes.max()), np.float32)


@kernel(_nrt=True)
def forward(networks: Networks, agent: int, state: Singles, scratch: Singles) -> Singles:
    """One agent's Q-values for one state, as a view of `scratch`."""
    propagate(networks, agent, state, scratch)
    return scratch[len(networks.sizes) - 1, : networks.sizes[-1]]


@kernel(fastmath={"contract"}, _nrt=False)
def propagate(networks: Networks, agent: int, state: Singles, scratch: Singles) -> float:
    """Fill in each layer's row of `scratch`. Returns the first output."""
    flat, sizes, agents = networks
    # Unsigned indices spare the test for negative ones, which would keep the loops from being vectorised.
    index = np.uint64
    for unit in range(len(state)):
        scratch[0, unit] = state[unit]
    start = 0
    for layer in range(1, len(sizes)):
        inputs, outputs = sizes[layer - 1], sizes[layer]
        weights, biases = start + agent * inputs * outputs, start + (agents * inputs + agent) * outputs
        for unit in range(outputs):
            scratch[layer, unit] = flat[index(biases + unit)]
        for source in range(inputs):
            signal = scratch[layer - 1, source]
            if layer == 1 or signal > 0:
                row = weights + source * outputs
                for unit in range(outputs):
                    scratch[layer, unit] += signal * flat[index(row + unit)]
        start += agents * (inputs + 1) * outputs
    return scratch[len(sizes) - 1, 0]
