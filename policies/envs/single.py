"""A Gymnasium environment in which one agent decides every request."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from policies.envs import encoding
from policies.envs.encoding import Observation
from policies.envs.stepping import Episodes
from scenarios.model import Scenario


class PlacementEnv(gymnasium.Env[Observation, np.int64]):
    """A step is a request. Actions are the nodes, and last one that declines. Options go to `Episodes`."""

    def __init__(self, scenario: Scenario, **options: Any) -> None:
        node_count = len(scenario.topology)
        self.observation_space = spaces.Box(0, 1, (encoding.observation_size(scenario.topology),), np.float32)
        self.action_space = spaces.Discrete(node_count + 1)
        self._episodes = Episodes(scenario, **options)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self._episodes.reset(self.np_random)
        return self._episodes.observation(), {"action_mask": self.action_masks().view(np.int8)}

    def step(self, action: np.int64) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        reward, info = self._episodes.step(int(action))
        info["action_mask"] = self.action_masks().view(np.int8)
        return self._episodes.observation(), reward, self._episodes.done, False, info

    def action_masks(self) -> np.ndarray:
        """By the name that sb3-contrib's MaskablePPO looks for."""
        return self._episodes.mask()

    def close(self) -> None:
        self._episodes.close()
