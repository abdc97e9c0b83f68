"""All that the agents carry from one round to the next."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from policies.fdqn.replay import ReplayBuffer
from policies.learning.callback import key_of
from policies.learning.modelfile import Arrays, fingerprint
from policies.learning.network import Networks, Singles
from scenarios.model import Ints

if TYPE_CHECKING:
    from policies.fdqn.modules import OwnNetwork


@dataclass(frozen=True, eq=False)
class Agents:
    networks: Networks
    target: Singles  # the target networks, laid out like `networks.flat`
    moments: Singles  # Adam's two, likewise
    updates: Ints  # one number: the gradient steps so far
    replay: ReplayBuffer
    global_model: Singles  # the latest, or else the common start; laid out like a row of `networks.vectors()`
    own: "OwnNetwork | None"

    @classmethod
    def new(
        cls, count: int, sizes: list[int], memory: int, rng: np.random.Generator, module: Any = None
    ) -> "Agents":
        """With a torch `module`, each agent starts as a copy of it, and the hidden `sizes` play no part."""
        if module is None:
            own, networks = None, Networks.new(count, sizes, rng)
        else:
            from policies.fdqn.modules import OwnNetwork  # which loads torch

            own = OwnNetwork(module, sizes[0], sizes[-1])
            networks = Networks(
                np.tile(own.vector(), count), np.array([sizes[0], sizes[-1]]), count, key_of(own)
            )
            own.act_for(networks)
        moments = np.zeros((2, len(networks.flat)), np.float32)
        replay, start = ReplayBuffer.empty(count, memory, sizes[0]), networks.vectors()[0].copy()
        return cls(networks, networks.flat.copy(), moments, np.zeros(1, np.int64), replay, start, own)

    @classmethod
    def of(cls, arrays: Arrays, module: Any = None) -> "Agents":
        """Take back what `arrays` gave. Copying refuses shapes that the kernels would overrun."""
        (count, memory, _), sizes = arrays["replay"].shape, arrays["sizes"].tolist()
        agents = cls.new(count, sizes, memory, np.random.default_rng(0), module)
        own = agents.arrays()
        if not np.array_equal(own.get("module", ()), arrays.get("module", ())):
            raise ValueError("it was trained with another q_network; give the policy that trained it")
        for name, array in own.items():
            if name in arrays or name != "global_model":
                np.copyto(array, arrays[name])
        if "global_model" not in arrays:  # before format 3; this is exact if the last round aggregated
            agents.global_model[:] = np.median(agents.networks.vectors(), axis=0)
        return agents

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy needs views and a callback of its own."""
        return Agents.of, (self.arrays(), self.own and self.own.module)

    def arrays(self) -> Arrays:
        arrays: Arrays = {
            "weights": self.networks.flat,
            "sizes": self.networks.sizes,
            "target": self.target,
            "moments": self.moments,
            "updates": self.updates,
            "replay": self.replay.rows,
            "stored": self.replay.stored,
            "global_model": self.global_model,
        }
        return arrays | ({"module": fingerprint(self.own.shapes)} if self.own else {})

    def adopt(self, vector: Singles) -> None:
        """Replace every agent's network and target network with the global model."""
        self.global_model[:] = vector
        self.networks.broadcast(vector)
        self.target[:] = self.networks.flat

    def silence(self) -> None:
        """Zero the untrained networks' last layer, so that every Q-value starts at 0."""
        if self.own:
            self.own.silence(self.networks.sizes[-1])
        else:
            for last in self.networks.split(self.networks.flat)[-2:]:
                last[:] = 0
        self.adopt(self.networks.vectors()[0])
