"""A trained RL agent as a policy, so that it runs on any engine and gets its gaps."""

import inspect
from typing import Any

from policies.envs import encoding
from scenarios.model import UNPLACED
from scenarios.request import Request
from scenarios.view import Nodes


class AgentPolicy:
    """`agent` has Stable-Baselines3's `predict`. It is given the action mask if it takes one."""

    trained_elsewhere = True  # so whether it has seen the graded requests is not known

    def __init__(self, agent: Any) -> None:
        self.name = type(agent).__name__
        self._predict = agent.predict
        self._masked = "action_masks" in inspect.signature(agent.predict).parameters

    def place(self, request: Request, nodes: Nodes) -> int | None:
        mask = {"action_masks": encoding.action_mask(nodes)} if self._masked else {}
        action, _ = self._predict(encoding.observe(request, nodes), deterministic=True, **mask)
        node = encoding.node_of_action(int(action), len(nodes))
        return None if node == UNPLACED else node
