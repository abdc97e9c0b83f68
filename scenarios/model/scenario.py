"""Everything that a run needs."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from scenarios.model.objective import Objective
from scenarios.model.tables import Requests, Topology


@dataclass(frozen=True, eq=False)
class Scenario:
    name: str
    seed: int
    objective: Objective
    topology: Topology
    requests: Requests
    training_requests: Requests
    in_sample: bool = False  # the learners train on the very requests that they are graded on
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # by policy name
    inputs: Mapping[str, str] = field(default_factory=dict)  # SHA-256 by file name
    notes: tuple[str, ...] = ()  # what an import left out or had to generate
    positions: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """Latitude and longitude by name, where a source gave them. They are only for drawing."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "objective", Objective(self.objective))
        object.__setattr__(self, "topology", self.topology.under(objective=self.objective))

    @property
    def start(self) -> float:
        """When time starts, for makespan, energy and utilisation."""
        return self.topology.start_of(self.requests)

    @property
    def digest(self) -> str:
        """SHA-256 of all that a policy meets, its own settings aside."""
        tables = self.topology.digest, self.requests.digest, self.training_requests.digest
        return hashlib.sha256(repr((tables, self.seed, self.topology.conditions)).encode()).hexdigest()
