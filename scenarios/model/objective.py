"""What a scenario asks a policy to minimise. Nothing else looks at an objective's name."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from scenarios.model.arrays import Floats, Ints


class Objective(str, ABC):
    """It is also its own name, so `task.objective == "cost"` holds."""

    timed: ClassVar[bool]  # whether it depends on the clock, and not on the ledger alone
    headline: ClassVar[tuple[str, ...]]  # the metrics that tables lead with

    @abstractmethod
    def estimate(self, nodes: Any) -> Floats:
        """Per node, what the request on offer would add."""

    @abstractmethod
    def value(self, total: Floats, admitted: Ints, offered: int) -> Floats:
        """The objective of whole runs, from its sum over their requests."""

    def reward(self, request: Any, nodes: Any) -> Floats:
        """Per node: a half for admitting, and up to a half more for being near the best eligible node."""
        return 0.5 + 0.5 * merit(self.estimate(nodes), nodes.eligible)


class Cost(Objective):
    timed, headline = False, ("admission_gap", "cost_gap", "cost", "response_time_mean")

    def estimate(self, nodes: Any) -> Floats:
        return nodes.cost

    def value(self, total: Floats, admitted: Ints, offered: int) -> Floats:
        return total / offered


class ResponseTime(Objective):
    timed, headline = True, ("admission_gap", "response_time_mean", "response_time_p95", "cost_gap")

    def estimate(self, nodes: Any) -> Floats:
        return nodes.response_time

    def value(self, total: Floats, admitted: Ints, offered: int) -> Floats:
        return total / np.maximum(admitted, 1)


OBJECTIVES: dict[str, Objective] = {each: each for each in (Cost("cost"), ResponseTime("response_time"))}


def merit(estimate: Floats, eligible: np.ndarray) -> Floats:
    """The best eligible estimate over each node's: 1 for the best, and 0 for a node that is not eligible."""
    best = estimate[eligible].min(initial=np.inf)
    return np.divide(best, estimate, out=eligible.astype(float), where=eligible & (estimate > 0))
