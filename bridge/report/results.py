"""What the API returns, and how each kind of result is shown and written."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bridge.report import text
from bridge.report.quantities import Quantity, quantity
from bridge.report.tables import (
    Grid,
    differences_grid,
    gap_columns,
    headline_columns,
    means_grid,
    own_metrics,
    remarks,
    shown_name,
)
from bridge.runs.record import folder_name, recording
from bridge.runs.session import write_files
from bridge.studies.study import Study
from scenarios.errors import describe
from scenarios.files.writing import write_csv
from scenarios.simulation import metrics

if TYPE_CHECKING:
    import pandas as pd


def _frame(table: Any) -> "pd.DataFrame":
    import pandas as pd  # which takes longer than a small run

    return pd.DataFrame(table)


class Result(ABC):
    def __init__(self, study: Study) -> None:
        self.study, self.experiment = study, study.experiment
        self.folder: Path | None = None  # where it has been written

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        axes = dict.fromkeys(axis for chart in self.experiment.charts.values() for axis in chart.axes)
        return [
            ({"sweep": each.point.sweep, **axes, **each.point.labels} if axes else {}) | each.run.summary
            for each in self.study.finished
        ]

    @cached_property
    def summary(self) -> "pd.DataFrame":
        """A row for each run, with the columns of summary.csv."""
        return _frame(self.rows)

    @cached_property
    def failed(self) -> "pd.DataFrame":
        """A row for each run that failed, with the cause."""
        return _frame(self._failures())

    @abstractmethod
    def text(self) -> str:
        """What the command prints."""

    def write(self) -> None:
        """A model whose run failed is kept too. If no run finished, an earlier result stays."""
        study, folder = self.study, self.study.folder
        assert folder
        for entry in study.failed:
            if not entry.run.summary and entry.run.model:
                place = Path("trained", folder_name(entry.policy), f"seed-{entry.point.load().seed}")
                write_files(entry.run.model, folder.claim() / place)
                print(f"The model that {entry.policy} trained is in {folder.path / place}", file=sys.stderr)
        if not self.rows and (self.experiment.command == "run" or folder.finished_at):
            return
        with recording(
            folder,
            self.experiment,
            self._drawn(),
            study.saved_points(),
            study.inputs,
            study.ifogsim,
            study.notes,
        ) as stage:
            if study.failed:
                write_csv(stage / "failed.csv", self._failures())
            if self.rows:
                self._write(stage)
        self.folder = folder.path

    @abstractmethod
    def _write(self, stage: Path) -> None: ...

    def _drawn(self) -> list[Any]:
        """The scenarios to write beside the result. A sweep has written its own as it went."""
        return [] if self.experiment.charts else [point.load() for point in self.experiment.points]

    def _quantity(self, metric: str) -> Quantity:
        return quantity(metric)

    def _advice(self, same_traffic: bool) -> list[str]:
        return remarks(self.rows, self.experiment.first.objective, self.experiment.seeds, same_traffic)

    def _failures(self) -> dict[str, list[str]]:
        failed = self.study.failed
        return {
            "cell": list(map(str, failed)),
            "failure": [describe(each.error) for each in failed if each.error],
        }

    def _shown(self, table: "pd.DataFrame") -> "pd.DataFrame":
        """With the policies named as a reader sees them."""
        names = {row["policy"]: shown_name(row) for row in self.rows}
        return table.assign(**{key: table[key].map(names) for key in ("policy", "baseline") if key in table})

    def _remarks(self, same_traffic: bool) -> list[str]:
        missing = self.experiment.size - len(self.rows)
        incomplete = f"INCOMPLETE: {missing:,} cells failed and are left out; failed.csv lists them."
        return [incomplete] * bool(missing) + self.study.warnings + self._advice(same_traffic)


class RunResult(Result):
    @cached_property
    def placements(self) -> "pd.DataFrame":
        """A row for each request."""
        return _frame(metrics.per_request(self.experiment.first, self._played))

    @cached_property
    def nodes(self) -> "pd.DataFrame":
        """A row for each node."""
        return _frame(metrics.per_node(self.experiment.first, self._played))

    @cached_property
    def links(self) -> "pd.DataFrame":
        """A row for each direction of each link."""
        return _frame(metrics.per_link(self.experiment.first, self._played))

    @cached_property
    def curve(self) -> "pd.DataFrame":
        """A row for each round of training."""
        return _frame(self.study.entries[0].run.curve)

    def text(self) -> str:
        table = text.run_table(self.rows[0], self.experiment.first.objective)
        return f"{table}\n\n{text.wrapped(self.study.warnings)}".rstrip()

    @property
    def _played(self) -> Any:
        return self.study.entries[0].run.played

    def _write(self, stage: Path) -> None:
        self.study.entries[0].run.write(self.experiment.first, stage)


class Comparison(Result):
    @cached_property
    def means(self) -> "pd.DataFrame":
        """A row for each policy and metric, with its 95% interval."""
        from bridge.studies import statistics

        return statistics.means(self.summary)

    @cached_property
    def differences(self) -> "pd.DataFrame":
        """A row for each pair of policies and headline metric."""
        from bridge.studies import statistics

        own = (name for row in self.rows for name in own_metrics(row))
        names = dict.fromkeys([*self._compared(), *own])
        return statistics.differences(self.summary, list(names))

    def _compared(self) -> list[str]:
        return [*self.experiment.first.objective.headline, "energy"]

    @property
    def _seeds(self) -> str:
        first, count = self.experiment.first, self.experiment.seeds
        return f"seed {first.seed}" if count == 1 else f"seeds {first.seed} to {first.seed + count - 1}"

    @property
    def title(self) -> str:
        first = self.experiment.first
        size = f"{len(first.requests):,} requests, {len(first.topology):,} nodes"
        return f"{first.name}: {size}, {self._seeds}, engine {self.experiment.engine}"

    def grids(self) -> dict[str, Grid]:
        objective, means = self.experiment.first.objective, self._shown(self.means)
        policies = means["policy"].unique()
        grids = {"headline": means_grid(means, ["policy"], headline_columns(objective, self.rows))}
        if self.experiment.seeds > 1 and len(policies) > 1:
            grids["differences"] = differences_grid(
                self._shown(self.differences), policies[0], objective.headline[:2]
            )
        return grids

    def remarks(self) -> list[str]:
        return self._remarks(len({point.load().requests.digest for point in self.experiment.points}) == 1)

    def text(self) -> str:
        return "\n\n".join(
            [self.title, *map(text.aligned, self.grids().values()), text.wrapped(self.remarks())]
        )

    def write(self) -> None:
        super().write()
        if self.study.store and not self.study.failed:
            self.study.store.clear()

    def _write(self, stage: Path) -> None:
        from bridge.report.comparison import write_report

        for entry in self.study.finished:
            scenario = entry.point.load()
            entry.run.write(scenario, stage / "runs" / folder_name(entry.policy) / f"seed-{scenario.seed}")
        for name in ("summary", "means", "differences"):
            write_csv(stage / f"{name}.csv", getattr(self, name))
        write_report(self.study, self.title, self._shown(self.means), self.grids(), self.remarks(), stage)


class SweepResult(Result):
    @cached_property
    def means(self) -> "pd.DataFrame":
        """A row for each point, policy and metric, with its 95% interval."""
        import pandas as pd

        from bridge.studies.statistics import Estimate

        axes = {axis: object for chart in self.experiment.charts.values() for axis in chart.axes}
        means = pd.concat(
            [each.astype({axis: object for axis in axes if axis in each}) for each in self._means.values()],
            ignore_index=True,
        )
        last = ["policy", "metric", *Estimate._fields]
        return means[[*(name for name in means if name not in last), *last]]

    @property
    def title(self) -> str:
        return f"{self.experiment.title}; engine {self.experiment.engine}"

    def text(self) -> str:
        tables = (f"{heading}\n{text.aligned(grid)}" for heading, grid in self._grids().values())
        return "\n\n".join([self.title, *tables, text.wrapped(self._remarks(False))])

    @cached_property
    def _means(self) -> dict[str, "pd.DataFrame"]:
        from bridge.studies import statistics

        by_sweep = {
            name: [row for row in self.rows if row["sweep"] == name] for name in self.experiment.charts
        }
        return {
            name: statistics.means(_frame(rows), ["sweep", *self.experiment.charts[name].axes, "policy"])
            for name, rows in by_sweep.items()
            if rows
        }

    def _shown_columns(self, plot: Sequence[str]) -> list[str]:
        gaps = gap_columns(self.experiment.first.objective)
        return [*(metric for metric in plot if metric not in gaps), *gaps]

    def _grids(self) -> dict[str, tuple[str, Grid]]:
        """By sweep, its heading and its table, which ends with the gaps."""
        grids = {}
        for name, means in self._means.items():
            chart = self.experiment.charts[name]
            columns = self._shown_columns(chart.plot)
            heading = chart.title or f"By {', '.join(chart.axes)}"
            grids[name] = (
                heading,
                means_grid(self._shown(means), [*chart.axes, "policy"], columns, self._quantity),
            )
        return grids

    def _write(self, stage: Path) -> None:
        from bridge.report.sweeps import write_report

        names = dict.fromkeys(name for row in self.rows for name in row)
        write_csv(stage / "summary.csv", {name: [row.get(name) for row in self.rows] for name in names})
        write_csv(stage / "means.csv", self.means)
        means = {name: self._shown(each) for name, each in self._means.items()}
        write_report(
            self.study, self.title, means, self._grids(), self._remarks(False), stage, self._quantity
        )


@dataclass(frozen=True)
class SolveResult:
    summary: "pd.DataFrame"  # one row, with the keys of the command's summary.json
    placements: "pd.DataFrame"
