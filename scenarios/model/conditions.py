"""What a scenario says apart from its tables."""

from dataclasses import dataclass

from scenarios.model.objective import Objective


@dataclass(frozen=True)
class Conditions:
    objective: Objective = Objective("cost")
    drops: bool = False  # `overdue: drop`: a request leaves at its deadline
    start: float | None = None  # of time, for makespan, energy and utilisation; by default the first arrival
    delay: float = 0.0  # a policy sees the load of other machines and of links as it was this long ago
    hidden: tuple[str, ...] = ()  # tables that a policy is not shown

    def __post_init__(self) -> None:
        object.__setattr__(self, "delay", float(self.delay))  # 0 and 0.0 must have one digest

    @property
    def hides_slowdown(self) -> bool:
        return "slowdown" in self.hidden
