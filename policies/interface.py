"""What a policy is. Only `place` is required, or for a planner `plan`: a plain function will do."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol
from weakref import WeakKeyDictionary

import numpy as np

from scenarios.model import Objective, Requests, Scenario, Topology, stream
from scenarios.request import Request
from scenarios.view import Nodes

_BEHIND: WeakKeyDictionary[Topology, Topology] = WeakKeyDictionary()


def _ignore(point: Mapping[str, float]) -> None: ...


@dataclass(frozen=True, eq=False)
class Task:
    """All that a policy may know before a run. The requests are the training requests."""

    topology: Topology
    requests: Requests
    objective: Objective
    seed: int
    horizon: int | None = None
    """How many requests the run will have, if that is known. Nothing else about them is."""
    report: Callable[[Mapping[str, float]], None] = _ignore
    """Call it after each round of training with a point of the learning curve, such as `{"score": 3.2}`."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "objective", Objective(self.objective))  # it may be given by its name

    @classmethod
    def of(cls, scenario: Scenario) -> "Task":
        if (seen := scenario.topology.as_seen()) is not scenario.topology:
            _BEHIND[seen] = scenario.topology
        return cls(
            seen, scenario.training_requests, scenario.objective, scenario.seed, len(scenario.requests)
        )

    def rng(self, *keys: int) -> np.random.Generator:
        """The policy's own random stream; other keys give other streams."""
        return stream(self.seed, "policy", len(keys), *keys)


def world_of(task: Task) -> Topology:
    """The topology with what the task hides, for simulators to train on. A policy gets only outcomes."""
    return _BEHIND.get(task.topology, task.topology)


class Policy(Protocol):
    def place(self, request: Request, nodes: Nodes) -> Any:
        """A node's index, or None to decline."""
