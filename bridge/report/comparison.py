"""The report of a comparison: its statistics, its tables and its page."""

from functools import cached_property
from pathlib import Path

import pandas as pd

from bridge.report import text
from bridge.report.findings import Findings
from bridge.report.headlines import ProgramHeadline, headline_of
from bridge.report.means import Means
from bridge.report.tables import Grid, differences_grid, means_grid
from bridge.studies import statistics


class ComparisonReport:
    def __init__(self, findings: Findings) -> None:
        self._findings, self._headline = findings, headline_of(findings)
        summary = pd.DataFrame(findings.rows)
        compared = dict.fromkeys([*self._headline.compared, *findings.own_metrics])
        self.means = statistics.means(summary)
        self.differences = statistics.differences(summary, [name for name in compared if name in summary])
        self._means = Means.of(self.means, (), findings.names, self._headline.describe)

    def text(self) -> str:
        tables = map(text.aligned, self._grids.values())
        return "\n\n".join([self._headline.title, *tables, text.wrapped(self._remarks)])

    def write(self, folder: Path, figure_format: str, width: str | None = None) -> None:
        from bridge.report.pages import program, scenario
        from bridge.report.pages.page import write_page

        findings, headline, means = self._findings, self._headline, self._means
        if isinstance(headline, ProgramHeadline):
            sections = program.sections(findings, headline, means, self._grids, self._remarks)
        else:
            sections = scenario.sections(findings, headline, means, self._grids, self._remarks)
        write_page(folder, headline.title, sections, findings, figure_format, width)

    @cached_property
    def _grids(self) -> dict[str, Grid]:
        headline, names = self._headline, self._findings.names
        grids = {"headline": means_grid(self._means, headline.columns(), headline.lead)}
        if self._findings.seeds > 1 and len(names) > 1:
            grids["differences"] = differences_grid(
                self.differences, names, headline.paired, headline.describe
            )
        return grids

    @property
    def _remarks(self) -> list[str]:
        return self._findings.cautions + self._headline.remarks()
