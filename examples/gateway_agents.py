"""python examples/gateway_agents.py. Needs the `rl` extra. Each gateway acts at random among what fits."""

from collections import Counter

from bridge import api

earned: Counter[str] = Counter()
with api.pettingzoo_env("small") as env:
    env.reset(seed=0)
    for gateway in env.agent_iter():
        observation, reward, terminated, _, _ = env.last()
        earned[gateway] += reward
        env.step(None if terminated else env.action_space(gateway).sample(observation["action_mask"]))
print(dict(earned))
