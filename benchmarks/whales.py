"""Judging a population of whales in compiled calls, against running each through the builtin engine."""

from pathlib import Path

import numpy as np

from benchmarks.families import family
from benchmarks.harness import SEED, best_time, parser, print_table
from policies.interface import Task
from policies.wodrl import DoubleQ
from policies.wodrl.evaluation import Setting
from policies.wodrl.offloading import Offloading
from policies.wodrl.pricing import Pricing
from policies.wodrl.tables import estimate
from scenarios.builtin import BuiltinEngine
from scenarios.episode import Player
from scenarios.model import UNPLACED, Floats, Ints


def compare(name: str, edge: int, count: int, size: int, trace: Path | None) -> list[object]:
    scenario = family(name, count, SEED, trace, {"nodes.edge": edge})
    task, requests = Task.of(scenario), scenario.requests
    learner = DoubleQ(rounds=1, effort=0.1)
    problem = Setting(task, Offloading if task.objective.timed else Pricing).problem()
    learner.train(task)
    learner.start(task)
    table, whales = estimate(learner.tables), task.rng().uniform(-1, 1, (size, problem.dimensions))

    def alone(whale: Floats) -> Ints:
        place = problem.placer(table, whale)
        player = Player(task.topology, requests, lambda *seen: None if (n := place(*seen)) == UNPLACED else n)
        return player.play(BuiltinEngine()).booking.plan[requests.order]

    same = np.array_equal(problem.play(requests, table, whales).plans, [alone(whale) for whale in whales])
    at_once = best_time(lambda: problem.play(requests, table, whales))
    one_by_one = best_time(lambda: [alone(whale) for whale in whales], repeats=2)
    times = [1e3 * at_once, 1e3 * one_by_one, one_by_one / at_once]
    return [scenario.objective, len(task.topology), count, size, *times, "yes" if same else "NO"]


def main() -> None:
    arguments = parser(__doc__).parse_args()
    count, size, edges = (200, 2, [20]) if arguments.quick else (5000, 16, [20, 100])
    print_table(
        "Judging a population of whales, on one core",
        [
            "objective",
            "nodes",
            "requests",
            "whales",
            "at once (ms)",
            "engine (ms)",
            "times faster",
            "same plans",
        ],
        (
            compare(name, edge, count, size, arguments.trace)
            for name in ("hot", "balancing")
            for edge in edges
        ),
    )


if __name__ == "__main__":
    main()
