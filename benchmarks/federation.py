"""Whether federated training reaches independent training's final score on a third of the experience."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from benchmarks import harness
from bridge.studies.statistics import estimate
from policies.fdqn import FDQN
from policies.interface import Task
from scenarios.builtin import BuiltinEngine
from scenarios.episode import Player
from scenarios.loading import load_scenario
from scenarios.model import Scenario
from scenarios.simulation.metrics import summarise

UNLIKE: dict[str, Any] = {
    "nodes.device.count": 32,
    "nodes.edge.count": 4,
    "nodes.edge.mips": [4000, 5000, 5000, 6000],
    "requests.kinds": {
        "light": {"length": {"mean": 300, "spread": 0.7}},
        "heavy": {"length": {"mean": 1300, "spread": 0.7}},
        "bulky": {"input_size": {"mean": 0.004, "spread": 0.5}},
        "urgent": {"deadline": {"low": 0.3, "high": 0.5}},
    },
    "requests.mix_alpha": 0.1,
}
"""`offloading` at its own load, with 32 phones that each send mostly one of four kinds."""


def objective(scenario: Scenario, learner: FDQN) -> float:
    """On the scenario's own requests, which training never sees."""
    learner.start(Task.of(scenario))
    played = Player(scenario.topology, scenario.requests, learner.place).play(BuiltinEngine())
    return summarise(scenario, played)["objective_value"]


def progress(scenario: Scenario, federation: str, marks: list[int]) -> list[float]:
    """The objective after each of these rounds. Every round gathers the same amount of experience."""
    learner, values = FDQN(federation=federation, rounds=marks[-1]), []

    def report(point: Mapping[str, float]) -> None:
        if point["round"] in marks:
            values.append(objective(scenario, learner))

    learner.train(replace(Task.of(scenario), report=report))
    return values


def rows(seeds: int, rounds: int, settings: dict[str, Any]) -> Iterator[list[object]]:
    scenarios = [load_scenario("offloading", harness.SEED + seed, settings) for seed in range(seeds)]
    marks, final = sorted({1, rounds // 3, rounds}), None
    for federation in ("independent", "federated"):
        values = np.array([progress(each, federation, marks) for each in scenarios]).T
        final = values[-1] if final is None else final
        for mark, each in zip(marks, values, strict=True):
            difference = "{:+.1f} ± {:.1f}".format(*estimate(100 * (each / final - 1))[:2])
            yield [federation, mark, f"{each.mean():.4f}", difference, f"{(each <= final).sum()} of {seeds}"]


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    args = parser.parse_args()
    seeds, rounds = (2, 3) if args.quick else (args.seeds, FDQN().rounds)
    harness.print_table(
        "`fdqn` at 32 gateways of unlike mixes, against independent training's end, paired by seed",
        ["training", "rounds", "objective", "difference (%)", "seeds as good or better"],
        rows(seeds, rounds, UNLIKE | ({"requests.count": 100} if args.quick else {})),
    )


if __name__ == "__main__":
    main()
