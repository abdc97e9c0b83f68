"""What a command runs. The command line, the API, sweep files and `rerun` all build one of these."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from bridge.runs.choice import Choice
from scenarios.files.validation import Block

Command = Literal["run", "compare", "sweep", "train"]
Subject = Any
"""A `Scenario`, or a `Program`. Both have `name`, `seed`, `settings`, `inputs`, `notes` and `digest`."""


class Chart(Block):
    """How one of an experiment's sweeps is shown."""

    title: str | None = None
    axes: list[str]
    plot: list[str]


@dataclass(frozen=True, eq=False)
class Point:
    """One draw of a scenario, and the policies that meet it."""

    load: Callable[[], Subject]
    policies: Sequence[str]
    replicate: int = 0  # how far its seed is above the scenario's own
    sweep: str = ""
    labels: Mapping[str, Any] = field(default_factory=dict)  # by axis


def cell_name(policy: str, labels: Mapping[str, Any], replicate: int) -> str:
    at = ", ".join(f"{axis}={label}" for axis, label in labels.items())
    return f"{policy}{f' at {at}' if at else ''}, seed number {replicate + 1}"


@dataclass(frozen=True, eq=False)
class Experiment:
    """`compare` is a sweep with no axes, and `run` and `train` have one policy and one seed as well."""

    command: Command
    title: str
    choices: Mapping[str, Choice]
    points: Sequence[Point]
    first: Subject  # that of the first point
    engine: str | None = None  # None for a training
    timeout: float | None = None
    figures: str = "svg"
    charts: Mapping[str, Chart] = field(default_factory=dict)
    settings: Mapping[str, Sequence[Mapping[str, Any]]] = field(default_factory=dict)
    """By policy, each set of settings that it has at some point, if there may be more than one."""
    gateway: bool = False  # the engine is a `gradle run` that the user starts
    notes: Sequence[str] = ()  # on how it was set up; its scenarios have their own

    @property
    def seeds(self) -> int:
        return 1 + max(point.replicate for point in self.points)

    @property
    def size(self) -> int:
        """The number of cells."""
        return sum(len(point.policies) for point in self.points)
