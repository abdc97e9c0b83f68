"""Every agent's Q-network in one array, and the forward pass that acts on it without torch."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from policies.learning.callback import call_back
from scenarios.model import Floats, Ints
from scenarios.simulation.jit import inner_kernel, kernel

Singles = NDArray[np.float32]


class Networks(NamedTuple):
    """One multilayer perceptron per agent, with ReLU between its layers.

    With a `callback`, Python runs the networks: `flat` is agent by agent, and `sizes` has only its ends.
    """

    flat: Singles  # layer by layer: all agents' weights (inputs x outputs), then all agents' biases
    sizes: Ints  # the widths, from the input to the output
    agents: int
    callback: int = 0  # its key, if there is one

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
        if self.callback:
            return [flat.reshape(self.agents, 1, -1)]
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

    def scratch(self, states: int = 1) -> Singles:
        """Working space for so many states at once."""
        return np.zeros((len(self.sizes), states * self.sizes.max()), np.float32)


@inner_kernel
def rate(networks: Networks, agent: int, rows: Singles, values: Floats, scratch: Singles) -> None:
    """Fill in the first of `values` with the Q-value of each row, by a network that has one output."""
    if networks.callback:
        call_back(networks.callback, agent, rows, values[: len(rows)])
    else:
        for row in range(len(rows)):
            values[row] = _propagate(networks, agent, rows[row], scratch)


@kernel(_nrt=True)
def forward(networks: Networks, agent: int, states: Singles, scratch: Singles) -> Singles:
    """One agent's Q-values, state by state, as a view of `scratch`."""
    values = scratch[-1, : len(states) * networks.sizes[-1]]
    if networks.callback:
        call_back(networks.callback, agent, states, values)
    elif len(states) == 1:
        _propagate(networks, agent, states[0], scratch)
    else:
        _multiply(networks, agent, states, scratch)
    return values


@kernel(_nrt=True)
def _multiply(networks: Networks, agent: int, states: Singles, scratch: Singles) -> None:
    """As `_propagate` for many states. For dozens, matrix products are three times as fast."""
    flat, sizes, agents, _ = networks
    start, signal = 0, states
    for layer in range(1, len(sizes)):
        inputs, outputs = sizes[layer - 1], sizes[layer]
        weights = flat[start + agent * inputs * outputs :][: inputs * outputs].reshape(inputs, outputs)
        biases = flat[start + (agents * inputs + agent) * outputs :]
        signal = np.dot(
            signal, weights, scratch[layer, : len(states) * outputs].reshape(len(states), outputs)
        )
        floor = np.float32(0 if layer < len(sizes) - 1 else -np.inf)
        for row in range(len(states)):
            for unit in range(outputs):
                signal[row, unit] = max(signal[row, unit] + biases[unit], floor)
        start += agents * (inputs + 1) * outputs


@kernel(fastmath={"contract"}, _nrt=False)
def _propagate(networks: Networks, agent: int, state: Singles, scratch: Singles) -> float:
    """Fill in each layer's row of `scratch`. Returns the first output."""
    flat, sizes, agents, _ = networks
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
