"""Prints the CPU microseconds that a request takes on the builtin engine, and its mean response time.

`benchmarks.engine` runs this file on two versions of fogbridge, so it uses only names that both have.
"""

import json
import sys
import time

import numpy as np

from policies import rules
from scenarios.builtin import BuiltinEngine
from scenarios.episode import Player
from scenarios.loading import load_scenario

if hasattr(rules, "__path__"):  # a package, after 0.1.0
    from policies.rules import scores as rules


def measure(name: str, count: int, seed: int) -> dict[str, tuple[float, float]]:
    scenario, found = load_scenario(name, seed, {"requests.count": count}), {}
    members = [np.flatnonzero(scenario.topology.tier == tier).tolist() for tier in range(3)]

    def trivial(request, nodes):
        return members[request.tier_index][request.row % len(members[request.tier_index])]

    for label, place in {
        "trivial": trivial,
        "cheapest": rules.cheapest,
        "least-loaded": rules.least_loaded,
    }.items():
        times = []
        for _ in range(4):
            start = time.process_time()
            timing = Player(scenario.topology, scenario.requests, place).play(BuiltinEngine()).timing
            times.append(time.process_time() - start)
        found[f"{name}, {label}"] = min(times) / count * 1e6, float(np.nanmean(timing.response_time))
    return found


if __name__ == "__main__":
    count, seed = map(int, sys.argv[1:])
    print(json.dumps(measure("hot-spots", count, seed) | measure("wodrl-balancing", count, seed)))
