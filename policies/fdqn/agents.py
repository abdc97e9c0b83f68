"""All that the agents carry from one round to the next."""

from dataclasses import dataclass

import numpy as np

from policies.fdqn.replay import ReplayBuffer
from policies.learning.modelfile import Arrays
from policies.learning.network import Networks, Singles
from scenarios.model import Ints


@dataclass(frozen=True, eq=False)
class Agents:
    networks: Networks
    target: Singles  # the target networks, laid out like `networks.flat`
    moments: Singles  # Adam's two, likewise
    updates: Ints  # one number: the gradient steps so far
    replay: ReplayBuffer

    @classmethod
    def new(cls, count: int, sizes: list[int], memory: int, rng: np.random.Generator) -> "Agents":
        networks = Networks.new(count, sizes, rng)
        moments = np.zeros((2, len(networks.flat)), np.float32)
        replay = ReplayBuffer.empty(count, memory, sizes[0])
        return cls(networks, networks.flat.copy(), moments, np.zeros(1, np.int64), replay)

    @classmethod
    def of(cls, arrays: Arrays) -> "Agents":
        """Take back what `arrays` gave. Copying refuses shapes that the kernels would overrun."""
        (count, memory, _), sizes = arrays["replay"].shape, arrays["sizes"].tolist()
        agents = cls.new(count, sizes, memory, np.random.default_rng(0))
        for name, array in agents.arrays().items():
            np.copyto(array, arrays[name])
        return agents

    def arrays(self) -> Arrays:
        return {
            "weights": self.networks.flat,
            "sizes": self.networks.sizes,
            "target": self.target,
            "moments": self.moments,
            "updates": self.updates,
            "replay": self.replay.rows,
            "stored": self.replay.stored,
        }

    def adopt(self, vector: Singles) -> None:
        """Replace every agent's network and target network with the global model."""
        self.networks.broadcast(vector)
        self.target[:] = self.networks.flat
