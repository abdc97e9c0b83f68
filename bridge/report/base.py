"""What every result that the API returns has: its rows, its failures, and the writing of its folder."""

import sys
from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bridge.programs.program import Program
from bridge.report.findings import VARIED, Findings, by_column
from bridge.report.runfiles import details_of
from bridge.runs.description import Point
from bridge.runs.files import write_files
from bridge.runs.frames import frame
from bridge.runs.record import folder_name, recording
from bridge.studies.study import Study
from scenarios.errors import describe
from scenarios.files.writing import write_csv
from scenarios.results.folder import RESOLVED
from scenarios.results.provenance import installed_versions

if TYPE_CHECKING:
    import pandas as pd


class Result(ABC):
    def __init__(self, study: Study) -> None:
        self.study, self.experiment = study, study.experiment
        self.folder: Path | None = None  # where it has been written

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        def at(point: Point) -> dict[str, Any]:
            labels = {column: point.labels.get(axis) for axis, column in self._columns.items()}
            return {"sweep": point.sweep, **labels} if labels else {}

        return [at(each.point) | each.run.summary for each in self.study.finished]

    @cached_property
    def summary(self) -> "pd.DataFrame":
        """A row for each run, with the columns of summary.csv."""
        return frame(self.rows)

    @cached_property
    def failed(self) -> "pd.DataFrame":
        """A row for each run that failed, with the cause."""
        return frame(self._failures())

    @abstractmethod
    def text(self) -> str:
        """What the command prints."""

    def write(self) -> None:
        """A model whose run failed is kept too. If no run finished, an earlier result stays."""
        study, experiment, folder = self.study, self.experiment, self.study.folder
        assert folder
        for entry in study.failed:
            if not entry.run.summary and entry.run.model:
                place = Path("trained", folder_name(entry.policy), f"seed-{entry.point.load().seed}")
                write_files(entry.run.model, folder.claim() / place)
                print(f"The model that {entry.policy} trained is in {folder.path / place}", file=sys.stderr)
        if not self.rows and (experiment.command == "run" or folder.finished_at):
            return
        # A sweep has written its scenarios or programs as it went.
        subjects = [] if experiment.charts else [point.load() for point in experiment.points]
        scenarios, programs = ([], subjects) if isinstance(experiment.first, Program) else (subjects, [])
        with recording(
            folder, experiment, scenarios, study.saved_points(), study.inputs, study.ifogsim, study.notes
        ) as stage:
            if study.failed:
                write_csv(stage / "failed.csv", self._failures())
            if self.rows:
                for program in programs:
                    program.write(stage / RESOLVED)
                self._write(stage)
        self.folder = folder.path

    @abstractmethod
    def _write(self, stage: Path) -> None: ...

    @cached_property
    def _columns(self) -> dict[str, str]:
        """By axis. One that has a metric's name, such as `requests`, must not share its column."""
        axes = [axis for chart in self.experiment.charts.values() for axis in chart.axes]
        taken = {"sweep", "metric", "mean", "ci95", "seeds"}
        for each in self.study.finished:
            summary, labels = each.run.summary, each.point.labels
            taken |= {axis for axis in axes if axis in summary and summary[axis] != labels.get(axis)}
        return {axis: axis + VARIED * (axis in taken) for axis in axes}

    @cached_property
    def _findings(self) -> Findings:
        study, experiment = self.study, self.experiment
        return Findings(
            experiment.title,
            experiment.first,
            experiment.engine,
            experiment.seeds,
            by_column(experiment.charts, self._columns),
            self.rows,
            lambda: list(map(details_of, study.finished)),
            experiment.size - len(self.rows),
            list(study.notes),
            lambda: (point.load() for point in experiment.points),
            lambda: installed_versions() | {"ifogsim": study.ifogsim, **study.inputs},
        )

    def _failures(self) -> dict[str, list[str]]:
        failed = self.study.failed
        return {
            "cell": list(map(str, failed)),
            "failure": [describe(each.error) for each in failed if each.error],
        }
