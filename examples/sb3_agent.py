"""python examples/sb3_agent.py [STEPS]. Needs the `rl` extra and sb3-contrib.

Trains on the builtin engine, and then runs in iFogSim if that is installed.
"""

import sys

from sb3_contrib import MaskablePPO

from bridge import api
from policies.envs.agent import AgentPolicy

scenario = api.load("small")
with api.gym_env(scenario) as env:
    agent = MaskablePPO("MlpPolicy", env, n_steps=512, gamma=0.5, learning_rate=2e-3, seed=0)
    agent.learn(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000)

result = api.run(scenario, AgentPolicy(agent))
print(result.summary[["policy", "engine", "admitted", "admission_gap", "cost_gap"]])
