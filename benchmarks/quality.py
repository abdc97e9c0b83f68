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

UNTRAINED = {"rounds": 0}
ON_COST = [
    ("cheapest", {}),
    ("paced", {}),
    ("tuned", {}),
    ("priced", {}),
    ("fdqn", {}),
    ("wodrl", {}),
    ("double-q", {}),
    ("fdqn", UNTRAINED),
    ("wodrl", UNTRAINED),
]
ON_TIME = [
    (name, {}) for name in ("least-loaded", "soonest", "tuned", "wodrl", "double-q", "expected-sarsa", "fdqn")
] + [("wodrl", UNTRAINED)]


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
    args = parser.parse_args()
    count, seeds = (100, 1) if args.quick else (5000, args.seeds)

    def rows(
        name: str, policies: list[tuple[str, dict[str, int]]], metrics: list[str]
    ) -> Iterator[list[object]]:
        for policy, settings in policies[:2] if args.quick else policies:
            runs = measure(name, policy, settings, count, seeds, args.trace)
            shown = [quantity(metric).show(*estimate(runs[metric].to_numpy(float))[:2]) for metric in metrics]
            worst = " / ".join(quantity(metric).show(runs[metric].max()) for metric in metrics)
            yield [name, policy + ", untrained" * bool(settings), *shown, worst, runs["training_time"].max()]

    for title, names, policies, metrics in [
        (
            "Distance from the optimum",
            ["tight", "hot", "overload", "leases"],
            ON_COST,
            ["admission_gap", "cost_gap"],
        ),
        ("Response time on unequal nodes at load 0.8", ["balancing"], ON_TIME, ["response_time_mean"]),
    ]:
        harness.print_table(
            f"{title}: {count:,} requests, mean and 95% interval over {seeds} seeds",
            [
                "family",
                "policy",
                *(quantity(metric).heading for metric in metrics),
                "worst seed",
                "training (s)",
            ],
            (row for name in names for row in rows(name, policies, metrics)),
        )


if __name__ == "__main__":
    main()
