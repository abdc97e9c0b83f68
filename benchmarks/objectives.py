"""Bounds and plans under objectives that depend on the clock: `python -m benchmarks.objectives`."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks import harness
from milp.gaps import grade
from milp.optimum import optimise
from milp.options import Options
from scenarios.loading import from_document, load_scenario
from scenarios.model import Scenario

LARGE: list[tuple[str, str, dict[str, Any]]] = [
    ("30 nodes, load 0.5", "wodrl-balancing", {"requests.count": 2000, "requests.utilisation": 0.5}),
    ("30 nodes, load 0.8", "wodrl-balancing", {"requests.count": 2000}),
    ("`offloading`", "offloading", {}),
    ("`deadlines`", "deadlines", {}),
]
WEIGHTS = {"response_time": 1, "device_energy": 0.2, "late": 1}


def large(seeds: range, seconds: float, quick: bool) -> Iterator[list[object]]:
    for label, name, settings in LARGE:
        for seed in seeds:
            scenario = load_scenario(name, seed, settings | ({"requests.count": 100} if quick else {}))
            topology, requests = scenario.topology, scenario.requests
            alone = float(
                Options.of(topology, requests, np.ones(len(requests), bool)).smallest("least").mean()
            )
            solution = optimise(topology, requests, seconds)
            value, bound = solution.objective_value, solution.objective_bound
            with harness.cold_cache():
                start, graded = time.perf_counter(), grade(scenario, solution.plan).objective_bound
            figures = [f"{each:.4g}" for each in (alone, bound, value)]
            shares = f"{solution.gap:.1%}", f"{(bound - alone) / (value - alone):.0%}"
            yield [label, seed, *figures, *shares, f"{graded:.4g}", time.perf_counter() - start]


def crowded(seed: int, nodes: int, requests: int, objective: Any, links: bool, overdue: str) -> Scenario:
    """Much alike nodes under heavy load, where few plans can be ruled out unseen."""
    rng, names = np.random.default_rng(seed), [f"n{node}" for node in range(nodes)]
    way = {"latency": 0.01, "bandwidth": 1}
    ends = [("g", "switch"), *(("switch", name) for name in names)]
    return from_document(
        {
            "objective": objective,
            "overdue": overdue,
            "nodes": [
                {
                    "name": name,
                    "tier": "edge",
                    "mips": rng.uniform(900, 1100),
                    "queue": ("shared", "fifo")[at % 2],
                }
                for at, name in enumerate(names)
            ],
            "links" if links else "paths": [{"from": one, "to": other, **way} for one, other in ends]
            if links
            else [{"gateway": "g", "node": name, **way} for name in names],
            "requests": [
                {
                    "gateway": "g",
                    "arrival": at,
                    "length": rng.uniform(500, 1500),
                    "input_size": 0.02,
                    "deadline": 3,
                }
                for at in rng.uniform(0, requests / nodes / 3, requests).tolist()
            ],
        }
    )


def small(sizes: list[tuple[int, int]]) -> Iterator[list[object]]:
    for nodes, requests in sizes:
        for links in (False, True):
            times, proven = [], 0
            for objective, overdue in [
                ("response_time", "finish"),
                ("makespan", "finish"),
                (WEIGHTS, "drop"),
            ]:
                scenario = crowded(harness.SEED, nodes, requests, objective, links, overdue)
                start = time.perf_counter()
                proven += optimise(scenario.topology, scenario.requests, 30).status == "optimal"
                times.append(time.perf_counter() - start)
            yield [nodes, requests, nodes**requests, "links" if links else "paths", *times, f"{proven} of 3"]


def main() -> None:
    arguments = harness.parser(__doc__)
    arguments.add_argument("--seeds", type=int, default=2)
    args = arguments.parse_args()
    seeds = range(harness.SEED, harness.SEED + (1 if args.quick else args.seeds))
    harness.print_table(
        "Seconds to a proof",
        [
            "nodes",
            "requests",
            "plans",
            "network",
            "response time",
            "makespan",
            "weighted, with drops",
            "proven",
        ],
        small([(3, 5)] if args.quick else [(3, 10), (10, 7), (5, 10), (2, 23)]),
    )
    harness.print_table(
        "The solver at its default limit, and grading",
        ["scenario", "seed", "alone", "bound", "plan", "gap", "closed", "grading's bound", "grading (s)"],
        large(seeds, 1 if args.quick else 60, args.quick),
    )


if __name__ == "__main__":
    main()
