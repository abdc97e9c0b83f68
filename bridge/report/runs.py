"""What `api.run` returns."""

import io
import math
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bridge.report import text
from bridge.report.base import Result
from bridge.report.headlines import headline_of
from bridge.report.means import Means
from bridge.report.runfiles import load_of, write_run
from bridge.report.tables import Grid, means_grid
from bridge.runs.frames import frame
from scenarios.simulation import metrics

if TYPE_CHECKING:
    import pandas as pd


class RunResult(Result):
    _SUBJECT, _KIND = "scenario", "engine"  # the summary's keys that head its table

    @cached_property
    def placements(self) -> "pd.DataFrame":
        """A row for each request."""
        return frame(metrics.per_request(self.experiment.first, self._played))

    @cached_property
    def nodes(self) -> "pd.DataFrame":
        """A row for each node."""
        return frame(metrics.per_node(self.experiment.first, self._played))

    @cached_property
    def links(self) -> "pd.DataFrame":
        """A row for each direction of each link."""
        return frame(metrics.per_link(self.experiment.first, self._played))

    @cached_property
    def load(self) -> "pd.DataFrame":
        """A row for each step of time and each node."""
        return frame(load_of(self.study.entries[0]))

    @cached_property
    def curve(self) -> "pd.DataFrame":
        """A row for each round of training."""
        return frame(self.study.entries[0].run.curve)

    def text(self) -> str:
        findings, row = self._findings, self.rows[0]
        headline, name = headline_of(findings), findings.names[row["policy"]]
        values = {metric: (row[metric], math.nan) for metric in headline.of_one_run()}
        grid = means_grid(
            Means([self._KIND], {(row[self._KIND],): values}, headline.describe), values, headline.lead
        )
        header, *rows = map(list, zip(grid.header, *grid.rows, strict=True))
        return "\n\n".join(
            [
                f"{name} on {row[self._SUBJECT]}, seed {row['seed']}",
                text.aligned(Grid(header, rows, note=grid.note)),
                text.wrapped(headline.remarks() + findings.cautions),
            ]
        )

    @property
    def _played(self) -> Any:
        return self.study.entries[0].run.played

    def _write(self, stage: Path) -> None:
        write_run(self.study.entries[0], stage)


class ProgramRun(RunResult):
    _SUBJECT, _KIND = "program", "family"

    @cached_property
    def placements(self) -> "pd.DataFrame":
        """A row for each decision."""
        return self._table("placements")

    @cached_property
    def nodes(self) -> "pd.DataFrame":
        """A row for each device."""
        return self._table("node_results")

    @cached_property
    def loops(self) -> "pd.DataFrame":
        """A row for each `AppLoop`."""
        return self._table("loops")

    @property
    def output(self) -> str:
        """What the program printed."""
        return self.study.entries[0].run.files["output.txt"].decode()

    def _table(self, name: str) -> "pd.DataFrame":
        import pandas as pd

        return pd.read_csv(io.BytesIO(self.study.entries[0].run.files[f"{name}.csv"]))
