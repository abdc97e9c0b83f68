"""The main job: policies on identical traffic over several seeds, each beside the optimum."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from bridge import sources
from bridge.engines import choose_engine, open_engine
from bridge.preparing import Choice, check_settings, prepare
from bridge.recording import recording, subject
from bridge.report import text
from bridge.report.tables import Grid, differences_grid, headline_grid, headline_metrics, remarks
from bridge.running import Run, run_policy
from bridge.studies import statistics
from scenarios.errors import InputError
from scenarios.model import Scenario
from scenarios.results import ResultFolder, write_csv

DEFAULT_POLICIES = {
    "cost": ["cheapest", "round-robin", "fdqn", "wodrl", "priced", "optimal"],
    "response_time": ["least-loaded", "soonest", "round-robin", "fdqn", "double-q", "wodrl"],
}


@dataclass(frozen=True, eq=False)
class Comparison:
    scenarios: Sequence[Scenario]  # one for each seed
    choices: Sequence[Choice]
    runs: Sequence[Run]  # by seed, then policy
    timeout: float | None
    folder: ResultFolder | None

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each policy and seed."""
        return pd.DataFrame([run.summary for run in self.runs])

    @cached_property
    def means(self) -> pd.DataFrame:
        """A row for each policy and metric, with its 95% interval."""
        return statistics.means(self.summary)

    @cached_property
    def differences(self) -> pd.DataFrame:
        """A row for each pair of policies and headline metric."""
        metrics = [*headline_metrics(self.scenarios[0].objective), "energy"]
        return statistics.differences(self.summary, metrics)

    @property
    def title(self) -> str:
        first, last = self.scenarios[0], self.scenarios[-1]
        seeds = f"seed {first.seed}" if first is last else f"seeds {first.seed} to {last.seed}"
        size = f"{len(first.requests):,} requests, {len(first.topology):,} nodes"
        return f"{first.name}: {size}, {seeds}, engine {self.runs[0].summary['engine']}"

    def grids(self) -> dict[str, Grid]:
        objective = self.scenarios[0].objective
        grids = {"headline": headline_grid(self.means, objective)}
        if len(self.scenarios) > 1 and len(self.choices) > 1:
            grids["differences"] = differences_grid(self.differences, self.choices[0].name, objective)
        return grids

    def remarks(self) -> list[str]:
        traffic = {scenario.requests.digest for scenario in self.scenarios}
        return remarks([run.summary for run in self.runs], len(self.scenarios), len(traffic) == 1)

    def text(self) -> str:
        return "\n\n".join(
            [self.title, *map(text.aligned, self.grids().values()), text.wrapped(self.remarks())]
        )

    def write(self, figure_format: str = "svg") -> Path:
        from bridge.report.comparison import write_report

        assert self.folder is not None
        options = {
            "policies": [choice.name for choice in self.choices],
            "timeout": self.timeout,
            "figures": figure_format,
        }
        with recording(
            self.folder, self.scenarios, self.choices, self.runs[0].summary["engine"], options
        ) as stage:
            for run in self.runs:
                run.write(
                    stage / "runs" / sources.folder_name(run.prepared.name) / f"seed-{run.scenario.seed}"
                )
            for name, table in {
                "summary": self.summary,
                "means": self.means,
                "differences": self.differences,
            }.items():
                write_csv(stage / f"{name}.csv", table)
            write_report(self, stage, figure_format)
        return self.folder.path


def compare(
    scenarios: Sequence[Scenario],
    choices: Sequence[Choice],
    engine_name: str | None,
    timeout: float | None = None,
    out: tuple[Path | None, bool] | None = None,
    progress: bool = False,
) -> Comparison:
    """`out` is the folder that the result will be written to, and whether it may overwrite another."""
    check_distinct([choice.name for choice in choices])
    check_settings(scenarios[0], list(choices))
    folder = ResultFolder(out[0], "compare", subject(scenarios[0], choices), out[1]) if out else None
    with open_engine(choose_engine(engine_name)) as engine:
        runs = [
            run_policy(scenario, prepare(choice, scenario, progress), engine, timeout, progress)
            for scenario in scenarios
            for choice in choices
        ]
    return Comparison(scenarios, choices, runs, timeout, folder)


def check_distinct(names: Sequence[str]) -> None:
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"policies: '{repeated[0]}' is given twice")
