"""How close the policies come to the optimum with default settings, and what their learning adds."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

from benchmarks import harness
from benchmarks.families import family
from bridge import api
from bridge.report.quantities import quantity
from bridge.studies.statistics import estimate

Variant = tuple[str, dict[str, int], str]
"""A policy, its settings, and what they are called."""


def _plain(*names: str) -> list[Variant]:
    return [(name, {}, "") for name in names]


def _untrained(*names: str) -> list[Variant]:
    return [(name, {"rounds": 0}, ", untrained") for name in names]


ADAPTIVE = _plain("cheapest", "paced", "tuned", "priced", "fdqn", "wodrl")
ON_COST = ADAPTIVE + _plain("double-q") + _untrained("fdqn", "wodrl")
ON_TIME = _plain("least-loaded", "soonest", "tuned", "wodrl", "double-q", "expected-sarsa", "fdqn")
POLICIES = {
    "tight": ON_COST,
    "hot": [*ON_COST, ("fdqn", {"prices": False}, ", no prices")],
    "swap": ADAPTIVE,
    "overload": ON_COST,
    "leases": ON_COST,
    "balancing": ON_TIME + _untrained("wodrl"),
}


def measure(
    name: str, policy: str, settings: dict[str, int], count: int, seeds: int, trace: Path | None
) -> pd.DataFrame:
    scenarios = (family(name, count, harness.SEED + seed, trace) for seed in range(seeds))
    runs = (
        api.run(replace(each, settings={policy: settings}), policy, "builtin", progress=False)
        for each in scenarios
    )
    return pd.concat([run.summary for run in runs])


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--only", nargs="+", choices=POLICIES, default=POLICIES, help="these families alone")
    parser.add_argument("--policies", nargs="+", help="these policies alone")
    args = parser.parse_args()
    count, seeds = (100, 1) if args.quick else (5000, args.seeds)

    def rows(name: str, metrics: list[str]) -> Iterator[list[object]]:
        variants = [each for each in POLICIES[name] if not args.policies or each[0] in args.policies]
        for policy, settings, called in variants[:2] if args.quick else variants:
            runs = measure(name, policy, settings, count, seeds, args.trace)
            shown = [quantity(metric).show(*estimate(runs[metric].to_numpy(float))[:2]) for metric in metrics]
            worst = " / ".join(quantity(metric).show(runs[metric].max()) for metric in metrics)
            yield [name, policy + called, *shown, worst, runs["training_time"].max()]

    for title, timed, metrics in [
        ("Distance from the optimum", False, ["admission_gap", "cost_gap"]),
        ("Response time on unequal nodes at load 0.8", True, ["response_time_mean"]),
    ]:
        if not (names := [name for name in args.only if (name == "balancing") == timed]):
            continue
        harness.print_table(
            f"{title}: {count:,} requests, mean and 95% interval over {seeds} seeds",
            [
                "family",
                "policy",
                *(quantity(metric).heading for metric in metrics),
                "worst seed",
                "training (s)",
            ],
            (row for name in names for row in rows(name, metrics)),
        )


if __name__ == "__main__":
    main()
