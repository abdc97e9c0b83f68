"""What a scenario asks a policy to minimise. Nothing else looks at an objective's name."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from scenarios.model.arrays import Floats

_ESTIMATES: dict[str, Callable[[Any, float, float], Floats]] = {
    "cost": lambda nodes, elapsed, longest: nodes.cost,
    "response_time": lambda nodes, elapsed, longest: np.minimum(nodes.expected_time, longest),
    "energy": lambda nodes, elapsed, longest: nodes.energy,
    "device_energy": lambda nodes, elapsed, longest: nodes.device_energy,
    "late": lambda nodes, elapsed, longest: nodes.late,
    "makespan": lambda nodes, elapsed, longest: elapsed + np.minimum(nodes.expected_time, longest),
}
TERMS = tuple(_ESTIMATES)
"""Each is a mean over the admitted requests, apart from `makespan`."""

_SHOWN_AS = {term: f"{term}_mean" for term in TERMS} | {"late": "late_rate", "makespan": "makespan"}


class Weights(NamedTuple):
    """An objective as kernels take it."""

    cost: float = 0.0
    response_time: float = 0.0
    energy: float = 0.0
    device_energy: float = 0.0
    late: float = 0.0
    makespan: float = 0.0


class Objective(str):
    """Weights on some of the `TERMS`. It is also its own name, so `task.objective == "cost"` holds."""

    weights: dict[str, float]

    def __new__(cls, given: str | Mapping[Any, float]) -> Self:
        if isinstance(given, cls):
            return given
        asked = {given: 1.0} if isinstance(given, str) else given
        weights = {term: float(asked[term]) for term in sorted(asked, key=TERMS.index) if asked[term]}
        name = " + ".join(term if weight == 1 else f"{weight!r} {term}" for term, weight in weights.items())
        objective = super().__new__(cls, name)
        objective.weights = weights
        return objective

    def __getnewargs__(self) -> tuple[Any]:
        return (self.weights,)

    @property
    def timed(self) -> bool:
        """Whether it depends on the clock, and not on the ledger alone."""
        return self.weights.keys() != {"cost"}

    @property
    def vector(self) -> Weights:
        return Weights(**self.weights)

    def is_separable(self, drops: bool) -> bool:
        """Whether each request's part of it depends only on its own node, given whether any are dropped."""
        return self.weights.keys() <= ({"cost"} if drops else {"cost", "energy", "device_energy"})

    @property
    def of_the_papers(self) -> bool:
        """Whether it is cost alone or response time alone, as in the two papers."""
        return self.weights.keys() in ({"cost"}, {"response_time"})

    @property
    def gap(self) -> tuple[str, str]:
        """The metrics that hold its gap and that gap's slack."""
        return ("objective_gap", "objective_uncertainty") if self.timed else ("cost_gap", "cost_uncertainty")

    @property
    def figures(self) -> tuple[str, ...]:
        """The metrics that hold its value and its terms."""
        if not self.timed:
            return ("cost",)
        return ("objective_value",) * (self not in TERMS) + tuple(_SHOWN_AS[term] for term in self.weights)

    @property
    def headline(self) -> tuple[str, ...]:
        """The metrics that studies compare unless they are told otherwise."""
        return tuple(dict.fromkeys([self.gap[0], "admission_gap", *self.figures, "response_time_mean"]))

    @property
    def written(self) -> str | dict[str, float]:
        """As a scenario file has it."""
        return str(self) if self in TERMS else self.weights

    def estimate(self, nodes: Any, elapsed: float, longest: float) -> Floats:
        """Per node, for a request that arrives `elapsed` after the start and is dropped after `longest`."""
        return self.value({term: _ESTIMATES[term](nodes, elapsed, longest) for term in self.weights})

    def value(self, terms: Mapping[str, Any]) -> Any:
        """objective = the sum of weight x term, for one request or for a run."""
        return sum(weight * terms[term] for term, weight in self.weights.items())

    def rewarded(self, nodes: Any) -> Floats:
        """Per node, the estimate by which a decision is rewarded before its outcome is known."""
        if not self.timed:
            return nodes.cost
        return nodes.response_time if self.of_the_papers else nodes.objective
