"""What learning adds to the tuned rule on offloading scenarios: `python -m benchmarks.learning`."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks import harness
from bridge.studies.statistics import estimate
from policies.interface import Task
from policies.registry import make_policy
from scenarios.builtin import BuiltinEngine
from scenarios.episode import Player
from scenarios.loading import load_scenario
from scenarios.model import Scenario
from scenarios.simulation.metrics import summarise

VARIANTS: dict[str, dict[str, Any]] = {
    "bundled": {},
    "loaded": {"requests.load": 1.4},
    "stale": {"view.delay": 0.35},
    "hidden": {"requests.kinds": 4, "slowdown": {"low": 0.5, "high": 4}, "view.hide": ["slowdown"]},
}
POLICIES = ("greedy", "tuned", "fdqn", "wodrl")


def objective(scenario: Scenario, name: str, quick: bool) -> float:
    policy: Any = make_policy(name, {"rounds": 1} if quick and name != "greedy" else {})
    if hasattr(policy, "train"):
        policy.train(task := Task.of(scenario))
        policy.start(task)
    played = Player(scenario.topology, scenario.requests, policy.place).play(BuiltinEngine())
    return summarise(scenario, played)["objective_value"]


def rows(name: str, variants: list[str], seeds: int, quick: bool) -> Iterator[list[object]]:
    for variant in variants:
        settings = VARIANTS[variant] | ({"requests.count": 100} if quick else {})
        scenarios = [load_scenario(name, harness.SEED + seed, settings) for seed in range(seeds)]
        values = np.array([[objective(each, policy, quick) for each in scenarios] for policy in POLICIES])
        gains = [
            "{:+.1f} ± {:.1f}".format(*estimate(100 * (each / values[1] - 1))[:2]) for each in values[2:]
        ]
        yield [variant, *(f"{mean:.4f}" for mean in values.mean(axis=1)), *gains]


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--scenarios", nargs="+", default=["offloading", "deadlines"])
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    args = parser.parse_args()
    some = 1 if args.quick else None
    for name in args.scenarios[:some]:
        harness.print_table(
            f"The objective on `{name}`; and against `tuned`, paired by seed, with 95% intervals",
            ["variant", *POLICIES, "fdqn (%)", "wodrl (%)"],
            rows(name, args.variants[:some], 2 if args.quick else args.seeds, args.quick),
        )


if __name__ == "__main__":
    main()
