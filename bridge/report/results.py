"""What `api.compare`, `api.sweep` and `api.solve` return."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from bridge.report.base import Result
from bridge.report.runfiles import run_folder, write_run
from scenarios.files.writing import write_csv

if TYPE_CHECKING:
    import pandas as pd

    from bridge.report.comparison import ComparisonReport
    from bridge.report.sweeps import SweepReport


class Comparison(Result):
    @property
    def means(self) -> "pd.DataFrame":
        """A row for each policy and metric, with its 95% interval."""
        return self._report.means

    @property
    def differences(self) -> "pd.DataFrame":
        """A row for each pair of policies and headline metric."""
        return self._report.differences

    def text(self) -> str:
        return self._report.text()

    def write(self) -> None:
        super().write()
        if self.study.store and not self.study.failed:
            self.study.store.clear()

    @cached_property
    def _report(self) -> "ComparisonReport":
        from bridge.report.comparison import ComparisonReport

        return ComparisonReport(self._findings)

    def _write(self, stage: Path) -> None:
        for entry in self.study.finished:
            write_run(entry, run_folder(stage, entry.policy, entry.run.summary["seed"]))
        for name in ("summary", "means", "differences"):
            write_csv(stage / f"{name}.csv", getattr(self, name))
        self._report.write(stage, self.experiment.figures)


class SweepResult(Result):
    @property
    def means(self) -> "pd.DataFrame":
        """A row for each point, policy and metric, with its 95% interval."""
        return self._report.means

    def text(self) -> str:
        return self._report.text()

    @cached_property
    def _report(self) -> "SweepReport":
        from bridge.report.sweeps import SweepReport

        return SweepReport(self._findings)

    def _write(self, stage: Path) -> None:
        names = dict.fromkeys(name for row in self.rows for name in row)
        write_csv(stage / "summary.csv", {name: [row.get(name) for row in self.rows] for name in names})
        write_csv(stage / "means.csv", self.means)
        self._report.write(stage, self.experiment.figures)


@dataclass(frozen=True)
class SolveResult:
    summary: "pd.DataFrame"  # one row, with the keys of the command's summary.json
    placements: "pd.DataFrame"
