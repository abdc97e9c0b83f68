"""What a planner is given: every request of a run, and a way to score whole plans."""

import math
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from policies.interface import Task
from policies.planners.plans import as_plans, decoded
from scenarios.model import UNPLACED, Bools, Floats, Ints, Scenario, frozen
from scenarios.simulation.ledger import candidates, cost_matrix, eq1
from scenarios.simulation.timing import travel

if TYPE_CHECKING:
    from scenarios.simulation.scoring import Scorer


class Scores(NamedTuple):
    """For each plan, what a run of it would report. The objective is 0 if nothing is admitted."""

    admitted: Any
    objective: Any


class Problem:
    """A plan has a node's index for each request, in row order. A population has a plan in each row.

    It holds nothing that the scenario hides: plans are scored as if a hidden `slowdown` were 1 everywhere.
    """

    def __init__(self, scenario: Scenario) -> None:
        self.task = task = replace(Task.of(scenario), requests=scenario.requests)
        self.topology, self.requests, self.objective = task.topology, task.requests, task.objective
        self.seed, self.rng = task.seed, task.rng
        self._idle: list[Scorer] = []  # one for each thread that scores

    def __len__(self) -> int:
        return len(self.requests)

    def __deepcopy__(self, memo: object) -> Self:
        """It never changes, and some libraries copy all that they are given at each generation."""
        return self

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_idle": []}

    @cached_property
    def allowed(self) -> Bools:
        """requests x nodes: the right tier, a route, and room if the node were empty."""
        return frozen(candidates(self.topology, self.requests))

    @cached_property
    def run_time(self) -> Floats:
        """requests x nodes: seconds on one core = length x slowdown / mips."""
        topology, requests = self.topology, self.requests
        return frozen(requests.length[:, None] * topology.slowdown[requests.kind] / topology.mips)

    @cached_property
    def cost(self) -> Floats:
        """requests x nodes: Eq. 1."""
        return frozen(cost_matrix(self.topology, self.requests))

    def evaluate(self, plans: Any) -> Any:
        """The number to minimise, for one plan or for each of a population.

        It is the objective + `penalty` x the requests that are not admitted, so admissions come first.
        """
        admitted, objective = self.score(plans)
        return objective + self.penalty * (len(self) - admitted)

    def score(self, plans: Any) -> Scores:
        """The two parts of `evaluate`."""
        from scenarios.simulation.scoring import Scorer  # which loads Numba

        nodes = as_plans(plans, len(self), len(self.topology), "the problem was given")
        try:
            scorer = self._idle.pop()
        except IndexError:
            scorer = Scorer(self.topology, self.requests)
        admitted, values = scorer(np.atleast_2d(nodes).take(self.requests.order, axis=1))
        self._idle.append(scorer)
        return Scores(admitted, values) if nodes.ndim == 2 else Scores(int(admitted[0]), float(values[0]))

    def decode(self, keys: Any) -> Ints:
        """Plans from numbers in [0, 1]. Each request's allowed nodes share that range equally, in order."""
        return decoded(keys, *self._choices)

    @cached_property
    def penalty(self) -> float:
        """A power of ten that is above the objective of every plan."""
        topology, requests, links = self.topology, self.requests, self.topology.links
        gateway, size = requests.gateway, requests.size
        running = requests.length * (topology.slowdown / topology.mips).max(axis=1)[requests.kind]
        way = topology.latency.max(axis=1)[gateway], topology.throughput.min(axis=1)[gateway]
        # A request waits only while another is served, so it takes less than all of them in a row would.
        longest = float((running + travel(*way, size)).sum())
        power = max((topology.busy_power - topology.idle_power).max(), links.power.max() if links else 0)
        prices = topology.prices.max(axis=1)
        most = {
            "cost": eq1(requests.demand(topology), prices, size, topology.network_cost.max()).max(),
            "response_time": longest,
            "energy": power * longest,
            "device_energy": power * longest,
            "late": 1,
            "makespan": requests.arrival.max() - topology.start_of(requests) + longest,
        }
        return 10.0 ** math.ceil(math.log10(2 * self.objective.value(most) or 1))

    @cached_property
    def _choices(self) -> tuple[Ints, Ints]:
        """How many nodes each request is allowed, and all of them in a row."""
        return self.allowed.sum(axis=1), np.append(self.allowed.nonzero()[1], UNPLACED)
