"""What is known of the best placement of some requests, under an objective that depends on the clock."""

import threading
from functools import cached_property

import numpy as np

from milp.budget import Budget
from milp.options import Options
from scenarios.model import UNPLACED, Bools, Ints, Requests, Topology
from scenarios.simulation.scoring import Scorer


class Standing:
    """The best plan that places just the `admitted` turns, and a bound on all such plans. All by turn."""

    def __init__(self, topology: Topology, requests: Requests, admitted: Bools, budget: Budget) -> None:
        self.topology, self.requests, self.admitted = topology.under(delay=0, hidden=()), requests, admitted
        self.count, self.weights = int(admitted.sum()), topology.conditions.objective.vector
        self.start = topology.start_of(requests)
        self.plan, self.value = np.full(len(requests), UNPLACED), np.inf
        self.mean_bound = self.makespan_bound = self.joint_bound = 0.0
        self._budget, self._lock = budget, threading.Lock()

    @cached_property
    def options(self) -> Options:
        return Options.of(self.topology, self.requests, self.admitted, self._budget)

    @property
    def bound(self) -> float:
        """Those on the mean over the requests and on the makespan add up. The joint one is on their sum."""
        return max(self.mean_bound + self.weights.makespan * self.makespan_bound, self.joint_bound)

    @property
    def excess(self) -> float:
        """How far a typical request of the best plan is above the bound."""
        return max(self.value - self.bound, 1e-3 * self.value)

    def closed(self, gap: float) -> bool:
        return self.value <= self.bound * (1 + gap) * (1 + 1e-12)

    def offer(self, plan: Ints) -> float:
        """Play a plan, and keep it if it is the best so far. Its value is infinite if any is refused."""
        with self._lock:
            (count,), (value,) = self._scorer(plan[None])
            if count != self.count or ((plan != UNPLACED) != self.admitted).any():
                return np.inf
            if value < self.value:
                self.plan, self.value = plan.copy(), float(value)
            return float(value)

    def bound_sum(self, at_least: float) -> None:
        """Take a bound on the sum of the requests' values."""
        self.mean_bound = max(self.mean_bound, at_least / self.count)

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self.topology, self.requests)
