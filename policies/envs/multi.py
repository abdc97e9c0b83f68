"""A PettingZoo environment with an agent for each gateway. It is the turn of whoever has the next request."""

from typing import Any, Self

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from policies.envs.episodes import Episodes
from policies.envs.rendering import METADATA
from policies.interface import Task
from scenarios.model import Scenario


class GatewaysEnv(AECEnv):
    """Agents are the gateways' names, and each earns for its own requests. Options go to `Episodes`."""

    metadata = {"name": "fogbridge_gateways_v1", "is_parallelizable": False, **METADATA}

    def __init__(self, scenario: Scenario | Task, **options: Any) -> None:
        super().__init__()
        self._episodes = episodes = Episodes(scenario, **options)
        self._rng = np.random.default_rng(scenario.seed)
        self.possible_agents = list(scenario.topology.gateways)
        self.render_mode, self.penalty = episodes.render_mode, episodes.penalty
        count = episodes.action_count
        mask = spaces.Box(0, 1, (count,), np.int8)
        self.action_spaces = {agent: spaces.Discrete(count) for agent in self.possible_agents}
        self.observation_spaces = {
            agent: spaces.Dict(observation=episodes.observation_space, action_mask=mask)
            for agent in self.possible_agents
        }

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        self._episodes.reset(self._rng)
        self.agents = agents = list(self.possible_agents)
        self.rewards, self._cumulative_rewards = dict.fromkeys(agents, 0.0), dict.fromkeys(agents, 0.0)
        self.terminations, self.truncations = dict.fromkeys(agents, False), dict.fromkeys(agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {"endings": []} for agent in agents}
        self._paid: list[str] = []  # those with a reward at the last step, so that a step need not visit all
        self.agent_selection = self._episodes.gateway

    def observe(self, agent: str) -> dict[str, Any]:
        """An agent whose turn it is not sees zeros: it is not shown another gateway's request."""
        episodes = self._episodes
        if agent == self.agent_selection:
            return {"observation": episodes.observation(), "action_mask": episodes.mask().view(np.int8)}
        return {"observation": episodes.blank(), "action_mask": np.zeros(episodes.action_count, np.int8)}

    def step(self, action: Any) -> None:
        agent = self.agent_selection
        if self.terminations[agent]:
            self._was_dead_step(action)
            return
        outcome, endings, earned, summary = self._episodes.step(int(action))
        self._cumulative_rewards[agent], self.infos[agent] = 0.0, {"outcome": outcome, "endings": []}
        self._pay(earned)
        for ending in endings:
            info = self.infos[owner := ending[0].gateway]
            self.infos[owner] = info | {"endings": [*info["endings"], ending]}
        if summary:
            self.terminations = dict.fromkeys(self.agents, True)
            self.infos = {each: info | summary for each, info in self.infos.items()}
        else:
            self.agent_selection = self._episodes.gateway

    def render(self) -> Any:
        return self._episodes.render()

    def close(self) -> None:
        self._episodes.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _pay(self, earned: list[tuple[int, int, float]]) -> None:
        while self._paid:
            self.rewards[self._paid.pop()] = 0.0
        for _, gateway, reward in earned:
            self._paid.append(agent := self.possible_agents[gateway])
            self.rewards[agent] += reward
            self._cumulative_rewards[agent] += reward
