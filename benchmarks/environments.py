"""The RL environments: the time of a step, and whether many episodes on one JVM make anything grow."""

import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from benchmarks import harness
from benchmarks.sizes import parse_sizes, write_scenario
from bridge import api
from scenarios.model import Scenario

STEPS = 3000


def step_time(scenario: Scenario, engine: str, multi: bool) -> float:
    """Microseconds, over as many episodes as it takes, after as many steps again to warm up."""
    env = (api.pettingzoo_env if multi else api.gym_env)(scenario, engine)
    times = []
    for step in range(2 * STEPS):
        if step % len(scenario.requests) == 0:
            env.reset(seed=harness.SEED)
        start = time.perf_counter()
        env.step((env.last()[0]["action_mask"] if multi else env.action_masks()).argmax())
        times.append(time.perf_counter() - start)
    env.close()
    return statistics.fmean(times[STEPS:]) * 1e6


def growth(block: int) -> Iterator[list[object]]:
    with api.gym_env("small", "ifogsim") as env:
        processes = psutil.Process(), *psutil.Process().children()
        for first in range(0, 5 * block, block):
            times = []
            for seed in range(first, first + block):
                start, done = time.perf_counter(), False
                env.reset(seed=harness.SEED + seed)
                while not done:
                    done = env.step(env.action_masks().argmax())[2]
                times.append(time.perf_counter() - start)
            sizes = [
                figure for each in processes for figure in (each.memory_info().rss / 1e6, each.num_threads())
            ]
            yield [first + block, statistics.median(times) * 1e3, *sizes]


def main() -> None:
    quick, sizes = parse_sizes(__doc__)
    kinds = [(engine, multi) for multi in (False, True) for engine in harness.engines()]
    names = [f"{'PettingZoo' if multi else 'Gymnasium'}, {engine}" for engine, multi in kinds]
    with tempfile.TemporaryDirectory() as scratch:
        scenarios = (api.load(write_scenario(Path(scratch), *size)) for size in sizes)
        harness.print_table(
            "One step of the RL environments, in microseconds",
            ["requests", "nodes", *names],
            (
                [len(each.requests), len(each.topology), *(step_time(each, *kind) for kind in kinds)]
                for each in scenarios
            ),
        )
    offloading = api.load("offloading", settings={"requests.count": 100} if quick else None)
    harness.print_table(
        "One step on `offloading`, in microseconds",
        names,
        [[step_time(offloading, *kind) for kind in kinds]],
    )
    if "ifogsim" in harness.engines():
        harness.print_table(
            "Episodes of `small` on one JVM",
            ["episodes", "episode (ms)", "Python (MB)", "its threads", "JVM (MB)", "its threads"],
            growth(2 if quick else 100),
        )


if __name__ == "__main__":
    main()
