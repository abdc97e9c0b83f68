"""The policies that a study runs unless it is told otherwise."""

from collections.abc import Mapping

import numpy as np

from bridge.programs.program import Program
from bridge.runs.choice import ORIGINAL, Models
from policies.registry import NO_TORCH, has_torch
from scenarios.errors import WARNING
from scenarios.model import UNPLACED, Scenario


def usual_policies(scenario: Scenario | Program, notes: list[str], models: Models = None) -> list[str]:
    """One that cannot run on this machine is left out, and `notes` gains the reason."""
    names = _suited_to(scenario)
    if "fdqn" in names and not (has_torch() or (isinstance(models, Mapping) and "fdqn" in models)):
        names.remove("fdqn")
        notes.append(f"{WARNING}fdqn is left out: it trains with torch, and {NO_TORCH}.")
    return names


def _suited_to(scenario: Scenario | Program) -> list[str]:
    if isinstance(scenario, Program):
        return [
            *[ORIGINAL] * scenario.seems_placed,
            "nearest",
            "cheapest",
            *["optimal"] * scenario.seems_fixed,
        ]
    objective, topology = scenario.objective, scenario.topology
    if not objective.timed:
        return ["cheapest", "round-robin", "paced", "tuned", "fdqn", "wodrl", "priced", "optimal"]
    if objective.of_the_papers:
        return ["least-loaded", "soonest", "round-robin", "tuned", "fdqn", "double-q", "wodrl", "optimal"]
    # A rule for one tier is listed only if every request may go there.
    open_to_all = np.logical_and.reduce(topology.members[np.unique(scenario.requests.tier)])
    tiers = {topology.tiers[tier] for tier in topology.tier[open_to_all]}
    local = (topology.own != UNPLACED).all() and open_to_all[topology.own].all()
    places = ["local"] * bool(local) + [tier for tier in ("edge", "cloud") if tier in tiers]
    return [
        "greedy",
        *(f"all-{place}" for place in places),
        "least-loaded",
        "random",
        "tuned",
        "fdqn",
        "wodrl",
        "optimal",
    ]
