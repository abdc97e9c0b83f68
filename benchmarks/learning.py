"""What learning adds to the tuned rule on timed objectives: `python -m benchmarks.learning`."""

from collections.abc import Callable, Iterator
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

POLICIES = ("greedy", "tuned", "fdqn", "wodrl")
_LOADED = {"requests.load": 1.4}
_HIDDEN = {"requests.kinds": 4, "slowdown": {"low": 0.5, "high": 4}, "view.hide": ["slowdown"]}


def redrawn(scenario: str, seed: int) -> dict[str, Any]:
    """A topology of the seed's own: other numbers and speeds of devices and servers, at 1.4x load."""
    rng = np.random.default_rng(seed)
    devices, servers, device, server = (
        (24, 3, 1200, 5000) if scenario == "offloading" else (50, 5, 2500, 41800)
    )
    size, count = rng.uniform(0.5, 1.5), int(rng.integers(2, 7))
    speeds = rng.uniform(0.5, 1.5, count)
    return _LOADED | {
        "nodes.device.count": round(devices * size),
        "nodes.device.mips": round(device * rng.uniform(0.7, 1.3)),
        "nodes.edge.count": count,
        "nodes.edge.mips": np.rint(speeds / speeds.sum() * server * servers * size).tolist(),
    }


VARIANTS: dict[str, Callable[[str, int], dict[str, Any]]] = {
    "bundled": lambda *_: {},
    "loaded": lambda *_: _LOADED,
    "stale": lambda *_: {"view.delay": 0.35},
    "hidden": lambda *_: _HIDDEN,
    "redrawn": redrawn,
}
CASES = [
    *(f"{name}/{variant}" for name in ("offloading", "deadlines") for variant in VARIANTS),
    "wodrl-balancing/bundled",
]


def objective(scenario: Scenario, place: Callable[..., Any]) -> float:
    played = Player(scenario.topology, scenario.requests, place).play(BuiltinEngine())
    return summarise(scenario, played)["objective_value"]


def trained(name: str, task: Task, quick: bool) -> Any:
    policy: Any = make_policy(name, {"rounds": 1} if quick and name != "greedy" else {})
    if hasattr(policy, "train"):
        policy.train(task)
        policy.start(task)
    return policy


def rows(cases: list[str], seeds: int, quick: bool) -> Iterator[list[object]]:
    for case in cases:
        (name, variant), values = case.split("/"), []
        for seed in range(harness.SEED, harness.SEED + seeds):
            settings = VARIANTS[variant](name, seed) | ({"requests.count": 100} if quick else {})
            task = Task.of(scenario := load_scenario(name, seed, settings))
            values.append([objective(scenario, trained(each, task, quick).place) for each in POLICIES])
        table = np.array(values).T
        gains = ["{:+.1f} ± {:.1f}".format(*estimate(100 * (each / table[1] - 1))[:2]) for each in table[2:]]
        yield [case, *(f"{mean:.4f}" for mean in table.mean(axis=1)), *gains]


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    args = parser.parse_args()
    harness.print_table(
        "The objective; and against `tuned`, paired by seed, with 95% intervals",
        ["case", *POLICIES, "fdqn (%)", "wodrl (%)"],
        rows(args.cases[:1], 2, True) if args.quick else rows(args.cases, args.seeds, False),
    )


if __name__ == "__main__":
    main()
