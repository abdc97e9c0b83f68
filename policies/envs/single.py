"""A Gymnasium environment in which one agent decides every request."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from policies.envs.episodes import Episodes
from policies.envs.rendering import METADATA
from policies.interface import Task
from scenarios.model import Bools, Scenario, stream


class PlacementEnv(gymnasium.Env[Any, np.int64]):
    """A step is a request. Actions are the nodes, and last one that declines. Options go to `Episodes`."""

    metadata = METADATA

    def __init__(self, scenario: Scenario | Task, **options: Any) -> None:
        self._episodes = episodes = Episodes(scenario, **options)
        self.observation_space, self.action_space = (
            episodes.observation_space,
            spaces.Discrete(episodes.action_count),
        )
        self.render_mode, self.penalty = episodes.render_mode, episodes.penalty
        if isinstance(scenario, Task):  # so that training repeats even if the agent gives no seed
            self.np_random = stream(scenario.seed, "environment")

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._episodes.reset(self.np_random)
        return self._episodes.observation(), {"action_mask": self.action_masks().view(np.int8)}

    def step(self, action: np.int64) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        episodes = self._episodes
        outcome, endings, earned, summary = episodes.step(int(action))
        total, credit = 0.0, []
        for ago, _, reward in earned:
            total += reward
            credit.append((ago, reward))
        mask = episodes.mask().view(np.int8)
        info = {"outcome": outcome, "endings": endings, "credit": credit, "action_mask": mask, **summary}
        return episodes.observation(), total, episodes.done, False, info

    def action_masks(self) -> Bools:
        """By the name that sb3-contrib's MaskablePPO looks for."""
        return self._episodes.mask()

    def render(self) -> Any:
        return self._episodes.render()

    def close(self) -> None:
        self._episodes.close()
