"""What a study runs and shows unless it is told otherwise."""

from scenarios.model import Objective

POLICIES = {
    "cost": ["cheapest", "round-robin", "fdqn", "wodrl", "priced", "optimal"],
    "response_time": ["least-loaded", "soonest", "round-robin", "fdqn", "double-q", "wodrl"],
}


def headline_metrics(objective: Objective) -> list[str]:
    return (
        ["admission_gap", "cost_gap", "cost", "response_time_mean"]
        if objective == "cost"
        else ["admission_gap", "response_time_mean", "response_time_p95", "cost_gap"]
    )
