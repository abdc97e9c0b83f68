"""Whether federated training reaches independent training's final score on a third of the experience."""

from collections.abc import Iterator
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

STARTS = ("tuned", "greedy")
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


def objective(scenario: Scenario, task: Task, learner: FDQN, rounds: int) -> float:
    """Train on to so many rounds, which each gather as much experience, and run on unseen requests."""
    learner.settings = learner.settings.model_copy(update={"rounds": rounds})
    learner.train(task)
    learner.start(task)
    played = Player(scenario.topology, scenario.requests, learner.place).play(BuiltinEngine())
    return summarise(scenario, played)["objective_value"]


def objectives(scenario: Scenario, rounds: int) -> Iterator[list[float]]:
    """For each start: independent and federated training after a third, and independent at its end."""
    task = Task.of(scenario)
    for start in STARTS:
        alone, together = FDQN(start=start, federation="independent"), FDQN(start=start)
        stages = (alone, rounds // 3), (together, rounds // 3), (alone, rounds)
        yield [objective(scenario, task, *stage) for stage in stages]


def rows(seeds: int, rounds: int, settings: dict[str, Any]) -> Iterator[list[object]]:
    scenarios = [load_scenario("offloading", harness.SEED + seed, settings) for seed in range(seeds)]
    values = np.array([list(objectives(each, rounds)) for each in scenarios]).transpose(1, 2, 0)
    for start, (alone, together, final) in zip(STARTS, values, strict=True):
        yield [start, f"{final.mean():.4f}", _against(alone, final), _against(together, final)]


def _against(values: np.ndarray, final: np.ndarray) -> str:
    mean, interval, _ = estimate(100 * (values / final - 1))
    return f"{mean:+.1f} ± {interval:.1f}% ({(values <= final).sum()} of {len(final)})"


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--seeds", type=int, default=4)
    args = parser.parse_args()
    seeds, rounds = (2, 3) if args.quick else (args.seeds, FDQN().rounds)
    harness.print_table(
        "`fdqn` at 32 gateways of unlike mixes: against independent training's final objective, paired by "
        "seed, and the seeds that reach it",
        [
            "start",
            f"independent, {rounds} rounds",
            *(f"{name}, {rounds // 3}" for name in ("independent", "federated")),
        ],
        rows(seeds, rounds, UNLIKE | ({"requests.count": 100} if args.quick else {})),
    )


if __name__ == "__main__":
    main()
