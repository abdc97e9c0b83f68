"""The learners against Stable-Baselines3's MaskablePPO, which gets ten times their training time.

`python -m benchmarks.ppo`. Times are CPU seconds, after the kernels have been compiled.
"""

import time
from collections.abc import Iterator

import torch
from sb3_contrib import MaskablePPO

from benchmarks import harness
from benchmarks.learning import objective, trained
from bridge import api
from policies.envs.agent import AgentPolicy
from policies.envs.credit import CreditDecisions
from policies.interface import Task
from scenarios.loading import load_scenario

_LEARNERS, _FACTOR, _RATE = ("fdqn", "wodrl"), 10, 2e-3


class _Until(CreditDecisions):
    def __init__(self, seconds: float) -> None:
        super().__init__()
        self._start, self._seconds = time.process_time(), seconds

    def left(self) -> float:
        return max(1 - (time.process_time() - self._start) / self._seconds, 0.0)

    def _on_step(self) -> bool:
        return super()._on_step() and self.left() > 0


def ppo(task: Task, seconds: float) -> tuple[AgentPolicy, int]:
    """With the settings of examples/offloading_study.py, and a rate that falls to 0 as time runs out."""
    torch.set_num_threads(1)
    until = _Until(seconds)
    with api.gym_env(task, actions="reachable") as env:
        agent = MaskablePPO(
            "MlpPolicy",
            env,
            learning_rate=lambda _: _RATE * until.left(),
            n_steps=1000,
            batch_size=250,
            n_epochs=8,
            gamma=0,
            seed=task.seed,
        )
        agent.learn(10**9, until)
    return AgentPolicy(agent, actions="reachable"), agent.num_timesteps


def rows(seeds: int, quick: bool) -> Iterator[list[object]]:
    for name in _LEARNERS:
        trained(name, Task.of(load_scenario("offloading", 0, {"requests.count": 20})), quick=True)
    for seed in range(harness.SEED, harness.SEED + seeds):
        scenario = load_scenario("offloading", seed, {"requests.count": 100} if quick else {})
        values, seconds = [], []
        for name in _LEARNERS:
            start, policy = time.process_time(), trained(name, Task.of(scenario), quick)
            seconds.append(time.process_time() - start)
            values.append(objective(scenario, policy.place))
        agent, steps = ppo(Task.of(scenario), max(seconds) * (1 if quick else _FACTOR))
        yield [
            str(seed),
            *(f"{value:.4f}" for value in (*values, objective(scenario, agent.place))),
            *seconds,
            steps,
        ]


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    harness.print_table(
        "The objective on `offloading`",
        ["seed", *_LEARNERS, "PPO", *(f"{name} (s)" for name in _LEARNERS), "PPO's steps"],
        rows(1 if args.quick else args.seeds, args.quick),
    )


if __name__ == "__main__":
    main()
