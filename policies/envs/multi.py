"""A PettingZoo environment with an agent for each gateway. It is the turn of whoever has the next request."""

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from policies.envs import encoding
from policies.envs.stepping import Episodes
from scenarios.model import Scenario


class GatewaysEnv(AECEnv):
    """Agents are the gateways' names, and each earns for its own requests. Options go to `Episodes`."""

    metadata = {"name": "fogbridge_gateways_v1", "render_modes": [], "is_parallelizable": False}

    def __init__(self, scenario: Scenario, **options: Any) -> None:
        super().__init__()
        self.possible_agents = list(scenario.topology.gateways)
        actions, size = len(scenario.topology) + 1, encoding.observation_size(scenario.topology)
        self.action_spaces = {agent: spaces.Discrete(actions) for agent in self.possible_agents}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=spaces.Box(0, 1, (size,), np.float32),
                action_mask=spaces.Box(0, 1, (actions,), np.int8),
            )
            for agent in self.possible_agents
        }
        self._episodes, self._rng = Episodes(scenario, **options), np.random.default_rng(scenario.seed)

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        self._episodes.reset(self._rng)
        self.agents = list(self.possible_agents)
        self.rewards, self._cumulative_rewards = (
            dict.fromkeys(self.agents, 0.0),
            dict.fromkeys(self.agents, 0.0),
        )
        self.terminations, self.truncations = (
            dict.fromkeys(self.agents, False),
            dict.fromkeys(self.agents, False),
        )
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self.agent_selection = self._episodes.request.gateway

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        """An agent whose turn it is not sees zeros: it is not shown another gateway's request."""
        seen: dict[str, np.ndarray] = {
            "observation": self._episodes.observation(),
            "action_mask": self._episodes.mask().view(np.int8),
        }
        return (
            seen
            if agent == self.agent_selection
            else {key: np.zeros_like(each) for key, each in seen.items()}
        )

    def step(self, action: Any) -> None:
        agent = self.agent_selection
        if self.terminations[agent]:
            self._was_dead_step(action)
            return
        self._cumulative_rewards[agent] = 0.0
        self._clear_rewards()
        self.rewards[agent], self.infos[agent] = self._episodes.step(int(action))
        self._accumulate_rewards()
        if self._episodes.done:
            self.terminations = dict.fromkeys(self.agents, True)
        else:
            self.agent_selection = self._episodes.request.gateway

    def close(self) -> None:
        self._episodes.close()
