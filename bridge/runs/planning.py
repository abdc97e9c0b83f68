"""Asking a planner for its plan, which a run then replays."""

from time import perf_counter
from typing import Any

import numpy as np

from bridge.runs.choice import Choice
from bridge.runs.prepared import call
from bridge.runs.pulse import Pulse
from policies.planners.plans import replaying
from policies.planners.problem import Problem
from scenarios.episode import Place
from scenarios.model import Scenario


def planned(policy: Any, choice: Choice, scenario: Scenario, pulse: Pulse) -> tuple[Place, float]:
    """A `place` that follows the plan, and the seconds that planning took."""
    problem = Problem(scenario)
    pulse.begin(f"planning with {choice.name}")
    if not choice.is_ours:  # compiling is our time, and not the policy's
        problem.score(np.empty((0, len(problem))))
    began = perf_counter()
    with choice.timing(pulse, "in plan"):
        answer = call(policy, "plan", problem)
    return replaying(answer, len(problem), len(problem.topology)), perf_counter() - began
