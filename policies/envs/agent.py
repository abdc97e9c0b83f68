"""A trained RL agent as a policy, so that it runs on any engine and gets its gaps."""

import inspect
from typing import Any

from policies.envs.encoding import Encoding, Observe
from policies.envs.observations import VECTORS
from scenarios.errors import InputError
from scenarios.model import Topology
from scenarios.request import Request
from scenarios.view import Nodes


class AgentPolicy:
    """`agent` has Stable-Baselines3's `predict`. It is given the action mask if it takes one.

    `observation`, `actions` and `decline` are those of the environment that it learnt in.
    """

    trained_elsewhere = True  # so whether it has seen the graded requests is not known

    def __init__(
        self,
        agent: Any,
        observation: str | Observe | None = None,
        actions: str = "all",
        decline: bool | None = None,
    ) -> None:
        self.name, self.agent = type(agent).__name__, agent
        self._observation, self._actions, self._decline = observation, actions, decline
        self._masked = "action_masks" in inspect.signature(agent.predict).parameters
        self._topology: Topology | None = None

    def place(self, request: Request, nodes: Nodes) -> int | None:
        if (topology := nodes._views.topology) is not self._topology:
            self._encoding, self._topology = self._encoding_for(topology), topology
        actions = self._encoding.actions
        mask = {"action_masks": actions.mask(request, nodes)} if self._masked else {}
        action, _ = self.agent.predict(self._encoding.observe(request, nodes), deterministic=True, **mask)
        return actions.node(int(action), request, nodes)

    def _encoding_for(self, topology: Topology) -> Encoding:
        """Unless it was named, the vector is the one of the agent's size: the usual one, if that is."""
        space = getattr(self.agent, "observation_space", None)
        choices = [None, *VECTORS] if self._observation is None else [self._observation]
        encodings = [Encoding(topology, each, self._actions, self._decline) for each in choices]
        advice = "Give AgentPolicy the `actions` and `observation` of its environment, and as many nodes"
        width = encodings[0].actions.width
        if (count := getattr(getattr(self.agent, "action_space", None), "n", width + 1)) != width + 1:
            raise InputError(f"{self.name} has {count} actions, but here there are {width + 1}. {advice}")
        for encoding in encodings:
            if space is None or encoding.size is None or space.shape == (encoding.size,):
                encoding.space = space
                return encoding
        raise InputError(
            f"{self.name} takes observations of shape {space and space.shape}, "
            f"but here they have {encodings[0].size} entries. {advice}"
        )
