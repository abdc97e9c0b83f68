"""FDQN's training speed: beside a plain PyTorch loop and Stable-Baselines3, and at the paper's setting."""

import copy
import random
import sys
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import torch
from stable_baselines3 import DQN

from benchmarks.families import family
from benchmarks.harness import SEED, best_time, measure, parser, print_table
from policies.fdqn import PaperFDQN
from policies.interface import Task
from scenarios.builtin import BuiltinEngine
from scenarios.episode import Player
from scenarios.model import Scenario

AGENTS, NODES = 10, 37
THINNED = 8  # the default steps per update at 40,000 requests
SETTINGS = PaperFDQN(memory=4000).settings

FULL_TRAINING = """
import sys
from benchmarks.families import family
from policies.fdqn import PaperFDQN
from policies.interface import Task
count, rounds, gateways, seed = map(int, sys.argv[1:5])
scenario = family("tight", count, seed, sys.argv[5] or None, {"paths.gateways": gateways})
PaperFDQN(rounds=rounds).train(Task.of(scenario))
"""


class Idle(gymnasium.Env):
    """States and actions of the paper's shape at no cost, so that the alternatives pay for learning alone."""

    observation_space = gymnasium.spaces.Box(0, 1, (4,))
    action_space = gymnasium.spaces.Discrete(NODES)
    state = np.full(4, 0.5, np.float32)

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple:
        return self.state, {}

    def step(self, action: int) -> tuple:
        return self.state, action / NODES, False, False, {}


def plain_loop(steps: int, update_every: int) -> None:
    """The textbook DQN, one agent after another."""
    nn, (first, second), env = torch.nn, SETTINGS.hidden, Idle()
    for _ in range(AGENTS):
        network = nn.Sequential(
            nn.Linear(4, first), nn.ReLU(), nn.Linear(first, second), nn.ReLU(), nn.Linear(second, NODES)
        )
        target, optimiser = (
            copy.deepcopy(network),
            torch.optim.Adam(network.parameters(), SETTINGS.learning_rate),
        )
        memory, (state, _) = deque(maxlen=SETTINGS.memory), env.reset()
        for step in range(1, steps + 1):
            with torch.no_grad():
                action = int(network(torch.from_numpy(state)).argmax())
            following, reward, *_ = env.step(action)
            memory.append((state, action, np.float32(reward), following))
            state = following
            if step % update_every:
                continue
            batch = zip(*random.choices(memory, k=SETTINGS.batch), strict=True)
            states, actions, rewards, followers = (torch.from_numpy(np.array(column)) for column in batch)
            with torch.no_grad():
                goal = rewards + SETTINGS.discount * target(followers).amax(1)
            loss = nn.functional.mse_loss(network(states).gather(1, actions[:, None])[:, 0], goal)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            if step % (SETTINGS.target_every * update_every) == 0:
                target.load_state_dict(network.state_dict())


def stable_baselines(steps: int, update_every: int) -> None:
    for _ in range(AGENTS):
        DQN(
            "MlpPolicy",
            Idle(),
            policy_kwargs={"net_arch": list(SETTINGS.hidden)},
            learning_rate=SETTINGS.learning_rate,
            gamma=SETTINGS.discount,
            buffer_size=SETTINGS.memory,
            batch_size=SETTINGS.batch,
            learning_starts=0,
            train_freq=update_every,
            target_update_interval=SETTINGS.target_every * update_every,
            exploration_initial_eps=0,
            exploration_final_eps=0,
            device="cpu",
        ).learn(steps)


def batched(task: Task, update_every: int) -> None:
    """A whole round of `fdqn-paper`, with real rewards and aggregation. Like the others: blind and greedy."""
    alike = {"availability": False, "epsilon_decay": 1, "epsilon_min": 0}
    PaperFDQN(rounds=1, memory=SETTINGS.memory, update_every=update_every, **alike).train(task)


def side_by_side(updates: int, trace: Path | None) -> Iterator[list[object]]:
    for update_every in (1, THINNED):
        steps = updates * max(1, update_every // 4)
        task = Task.of(family("tight", AGENTS * steps, SEED, trace))
        ours = len(task.requests) / best_time(partial(batched, task, update_every))
        plain, library = (
            AGENTS * steps / best_time(partial(other, steps, update_every), 2)
            for other in (plain_loop, stable_baselines)
        )
        yield [update_every, ours, plain, library, ours / plain, ours / library]


def full_setting(count: int, rounds: int, gateways: list[int], trace: Path | None) -> Iterator[list[object]]:
    for each in gateways:
        arguments = map(str, (count, rounds, each, SEED, trace or ""))
        yield [each, *measure([sys.executable, "-c", FULL_TRAINING, *arguments])]


def outcome(scenario: Scenario, rounds: int, update_every: int) -> list[float]:
    """Over the second half of training: the mean reward, and the percentage of fresh requests admitted.

    One round's model differs much from the next, so every other round's is run.
    """
    policy = PaperFDQN(rounds=rounds, update_every=update_every, availability=False)
    task, admitted = Task.of(scenario), []

    def run(point: Mapping[str, float]) -> None:
        if point["round"] > rounds / 2 and point["round"] % 2 == 0:
            policy.start(task)
            booking = Player(scenario.topology, scenario.requests, policy.place).play(BuiltinEngine()).booking
            admitted.append(100 * booking.admitted / len(scenario.requests))

    policy.train(replace(task, report=run))
    score = np.mean([point["score"] for point in policy.curve[rounds // 2 :]])
    return [float(score), float(np.mean(admitted)), float(np.std(admitted))]


def thinning(count: int, rounds: int, seeds: int, trace: Path | None) -> Iterator[list[object]]:
    for seed in range(SEED, SEED + seeds):
        scenario = family("tight", count, seed, trace)
        for update_every in (1, THINNED):
            yield [str(seed), update_every, *outcome(scenario, rounds, update_every)]


def main() -> None:
    args = parser(__doc__).parse_args()
    torch.set_num_threads(1)  # the fastest for all three
    print_table(
        f"Agent steps a second: {AGENTS} agents, network 4-64-64-{NODES}, batch {SETTINGS.batch}, one thread",
        ["steps per update", "fdqn-paper", "plain PyTorch", "Stable-Baselines3", "x plain", "x SB3"],
        side_by_side(8 if args.quick else 300, args.trace),
    )
    count, rounds, gateways = (400, 2, [10]) if args.quick else (40_000, 200, [1, 10])
    print_table(
        f"Training fdqn-paper for {rounds} rounds of {count:,} requests, as a whole process",
        ["gateways", "seconds", "peak MB"],
        full_setting(count, rounds, gateways, args.trace),
    )
    count, rounds, seeds = (400, 2, 1) if args.quick else (40_000, 50, 2)
    print_table(
        f"Thinner updates, blind: {rounds} rounds of {count:,} requests, means over the second half",
        ["seed", "steps per update", "reward", "admitted %", "its SD between rounds"],
        thinning(count, rounds, seeds, args.trace),
    )


if __name__ == "__main__":
    main()
