"""A scenario in an agent's terms. The environments and `AgentPolicy` share it, and so stay in step."""

from collections.abc import Callable
from typing import Any

from policies.envs.actions import Actions
from policies.envs.observations import VECTORS, Basic, conformed
from scenarios.errors import InputError, suggest
from scenarios.model import Topology
from scenarios.request import Request
from scenarios.view import Nodes

Observe = Callable[[Request, Nodes], Any]


class Encoding:
    """`observation` is a name in `VECTORS` or the user's function, whose `space` may be set later."""

    def __init__(
        self, topology: Topology, observation: str | Observe | None, actions: str, decline: bool | None
    ) -> None:
        if observation is None:
            observation = "basic" if Basic.suits(topology) else "full"
        if decline is None:  # beside outcomes, a penalty that is tried at random drowns all else
            decline = observation == "basic" or Basic.suits(topology)
        self.actions = Actions(topology, actions, decline)
        self.space: Any = None
        self.size: int | None = None  # of our vector
        if callable(observation):
            self._observe: Observe = observation
        elif isinstance(observation, str) and observation in VECTORS:
            self._observe = vector = VECTORS[observation](topology, self.actions)
            self.size = vector.size
        else:
            raise InputError(
                f"observation: {observation!r} is no function of (request, nodes), and no vector's name; "
                + suggest(str(observation), VECTORS)
            )

    def observe(self, request: Request, nodes: Nodes) -> Any:
        seen = self._observe(request, nodes)
        return seen if self.size else conformed(seen, self.space)
