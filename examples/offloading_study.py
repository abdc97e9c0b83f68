"""python examples/offloading_study.py [STEPS] [SEEDS]. Needs the `rl` extra and sb3-contrib.

Your own PPO agent against the rules, trained anew for each seed. Runs are in iFogSim if that is installed.
"""

import sys

import torch
from sb3_contrib import MaskablePPO

from bridge import api
from policies.envs.agent import AgentPolicy
from policies.envs.credit import CreditDecisions

STEPS = int(sys.argv[1]) if sys.argv[1:] else 12_000
SEEDS = int(sys.argv[2]) if sys.argv[2:] else 5


class PPO:
    def train(self, task):
        torch.set_num_threads(1)  # seeds train side by side
        settings = {"n_steps": 1000, "batch_size": 250, "n_epochs": 8, "gamma": 0, "learning_rate": 2e-3}
        with api.gym_env(task, actions="reachable") as env:
            agent = MaskablePPO("MlpPolicy", env, seed=task.seed, **settings)
            agent.learn(STEPS, CreditDecisions())  # each outcome rewards the decision that led to it
        self.policy = AgentPolicy(agent, actions="reachable")

    def place(self, request, nodes):
        return self.policy.place(request, nodes)


rules = ["greedy", "random", "all-local", "all-edge", "all-cloud"]
study = api.compare("offloading", [PPO, *rules], seeds=SEEDS, out=True)
figures = ["objective_value", "response_time_mean", "late_rate", "device_energy_mean"]
print(study.summary.groupby(["policy", "engine"])[figures].mean().round(3).to_string())
print(f"The report is in {study.folder}")
