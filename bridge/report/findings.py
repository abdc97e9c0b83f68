"""All that a report is made from, whether the runs have just finished or a folder holds them."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from bridge.runs.description import Chart, Subject
from bridge.runs.prepared import Curve
from scenarios.errors import WARNING
from scenarios.model import UNPLACED, Floats, Ints, Table, Topology

Row = Mapping[str, Any]
"""A run's summary. One from an earlier release lacks some of today's metrics."""

VARIED = "_varied"
"""Ends the name of an axis's column, if a metric has the axis's own name."""


def by_column(charts: Mapping[str, Chart], columns: Mapping[str, str]) -> dict[str, Chart]:
    """With each axis named by its column."""
    return {
        name: chart.model_copy(update={"axes": [columns[axis] for axis in chart.axes]})
        for name, chart in charts.items()
    }


@dataclass(frozen=True)
class Details:
    """One run's own tables."""

    policy: str
    seed: int
    curve: Curve
    placements: Table  # as in placements.csv
    nodes: Table = field(default_factory=dict)  # a program's node_results.csv

    @property
    def answered_in(self) -> Floats:
        """Per request, its response time; NaN if it failed or was dropped."""
        return np.where(self.placements["outcome"] == "admitted", self.placements["response_time"], np.nan)

    def plan(self, topology: Topology) -> Ints:
        index = {name: node for node, name in enumerate(topology.names)}
        return np.array([index.get(name, UNPLACED) for name in self.placements["node"]], np.int64)


@dataclass(frozen=True)
class Findings:
    title: str
    first: Subject  # the scenario or program of the first seed
    engine: str | None
    seeds: int
    charts: Mapping[str, Chart]
    rows: Sequence[Row]
    read_details: Callable[[], Sequence[Details]]  # a sweep keeps none
    missing: int  # cells that failed
    notes: Sequence[str]  # what the scenarios' sources said
    read_subjects: Callable[[], Iterable[Subject]]  # of every point
    read_facts: Callable[[], Mapping[str, str | None]]  # versions and inputs

    @cached_property
    def names(self) -> dict[str, str]:
        """How tables and figures name each policy, in the order that gives each its colour."""
        return {row["policy"]: row["policy"] + " (offline)" * bool(row.get("offline")) for row in self.rows}

    @cached_property
    def details(self) -> dict[str, list[Details]]:
        """By shown name."""
        runs = self.read_details()
        return {shown: [each for each in runs if each.policy == name] for name, shown in self.names.items()}

    @property
    def on_first_seed(self) -> dict[str, Details]:
        seed = self.first.seed
        return {name: each for name, runs in self.details.items() for each in runs if each.seed == seed}

    @cached_property
    def same_traffic(self) -> bool:
        """Whether every seed of a comparison of scenarios has the same requests."""
        digest = self.first.requests.digest
        return not self.charts and all(each.requests.digest == digest for each in self.read_subjects())

    @property
    def seed_range(self) -> str:
        seed = self.first.seed
        return f"seed {seed}" if self.seeds == 1 else f"seeds {seed} to {seed + self.seeds - 1}"

    @property
    def cautions(self) -> list[str]:
        incomplete = f"INCOMPLETE: {self.missing:,} cells failed and are left out; failed.csv lists them."
        first: dict[str, str] = {}  # of warnings that differ only in their figures, as from seed to seed
        for note in self.notes:
            if note.startswith(WARNING):
                first.setdefault(re.sub(r"\(.*?\)|[\d,.]+", "", note), note)
        return [*[incomplete] * bool(self.missing), *first.values()]

    @property
    def intervals(self) -> str:
        if self.seeds == 1:
            return "One seed gives no interval, so a difference may be noise."
        return f"± is the 95% interval over {self.seeds} seeds."

    @property
    def own_metrics(self) -> list[str]:
        """The names that policies' `metrics` added to their summaries, where they follow `training_time`."""
        names = (list(row) for row in self.rows)
        return list(dict.fromkeys(name for each in names for name in each[each.index("training_time") + 1 :]))

    def those(self, test: Callable[[Row], Any]) -> str:
        """The policies with such a run, for a sentence."""
        return ", ".join(dict.fromkeys(row["policy"] for row in self.rows if test(row)))
