"""What one policy did on one scenario: measured, and graded against the optimum."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from bridge.runs.files import write_files
from bridge.runs.prepared import Curve
from scenarios.files.writing import write_csv, write_json
from scenarios.model import UNPLACED, Scenario
from scenarios.simulation import metrics
from scenarios.simulation.timing import Played

VERSION = 1
"""Of `summary.json`, for a scenario and for a program."""


@dataclass
class Run:
    """It has a `summary` once it has been graded. A sweep keeps nothing else."""

    summary: dict[str, Any] = field(default_factory=dict)
    played: Played | None = None
    curve: Curve = field(default_factory=list)
    model: dict[str, bytes] = field(default_factory=dict)  # the files that `save` wrote
    files: dict[str, bytes] = field(default_factory=dict)  # a program's, in place of `played`
    own: dict[str, float] = field(default_factory=dict)  # what the policy's `metrics` gave
    training_time: float = 0.0
    in_sample: bool | None = None
    offline: bool = False  # a planner's, which saw every request in advance
    engine: str = ""
    ifogsim: str | None = None  # its version

    def grade(self, scenario: Scenario, policy: str) -> None:
        played = self.played
        assert played
        measured = metrics.summarise(scenario, played)
        gaps = _gaps(scenario, played, measured, exact=self.engine != "ifogsim-stock")
        summary = {
            "policy": policy,
            "seed": scenario.seed,
            "engine": self.engine,
            "scenario": scenario.name,
            "in_sample": self.in_sample,
            "offline": self.offline,
            **{key: measured[key] for key in ("requests", "admitted", "unfinished", "cost")},
            **gaps,
            **measured,
            "training_time": self.training_time,
        }
        self.summary = {
            key: each.item() if isinstance(each, np.generic) else each for key, each in summary.items()
        }

    def write(self, folder: Path) -> None:
        """All but the tables of `played`, which need the scenario."""
        folder.mkdir(parents=True, exist_ok=True)
        write_files(self.files | self.model, folder)
        write_json(folder / "summary.json", {"version": VERSION, **self.summary})
        write_curve(self.curve, folder)


def _gaps(scenario: Scenario, played: Played, measured: dict[str, Any], exact: bool) -> dict[str, Any]:
    """An `exact` engine keeps the model's clock, so a figure of its that is below a bound is a fault."""
    from milp.gaps import grade, response_time_bound
    from milp.optimum import checked_bound, excess

    gaps = asdict(grade(scenario, played.booking.plan))
    if exact:
        checked_bound(measured["objective_value"], gaps["objective_bound"], "the measured objective")
    if scenario.objective.timed:
        finished = np.where(np.isnan(played.timing.response_time), UNPLACED, played.booking.plan)
        mean, bound = measured["response_time_mean"], response_time_bound(scenario, finished)
        bound = checked_bound(mean, bound, "the measured mean response time") if exact else bound
        gaps |= {"response_time_bound": bound, "response_time_gap": excess(mean, bound)}
    return gaps


def write_curve(curve: Curve, folder: Path) -> None:
    if keys := dict.fromkeys(key for point in curve for key in point):
        write_csv(folder / "curve.csv", {key: [point.get(key) for point in curve] for key in keys})
