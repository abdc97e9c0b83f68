"""The report of a sweep: a table and a figure for each of its grids."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from bridge.report import text
from bridge.report.findings import Findings
from bridge.report.headlines import ScenarioHeadline, headline_of
from bridge.report.means import SLIGHT, Means
from bridge.report.tables import Grid, means_grid
from bridge.studies import statistics


class SweepReport:
    def __init__(self, findings: Findings) -> None:
        self._findings, self._headline = findings, headline_of(findings)
        tables, self._means = [], dict[str, Means]()
        for name, chart in findings.charts.items():
            if rows := [row for row in findings.rows if row["sweep"] == name]:
                table = statistics.means(pd.DataFrame(rows), ["sweep", *chart.axes, "policy"])
                self._means[name] = Means.of(table, chart.axes, findings.names, self._headline.describe)
                tables.append(table.astype(dict.fromkeys(chart.axes, object)))
        means, last = pd.concat(tables, ignore_index=True), ["policy", "metric", *statistics.Estimate._fields]
        self.means = means[[*(name for name in means if name not in last), *last]]

    def text(self) -> str:
        tables = (f"{self._heading(name)}\n{text.aligned(self._grid(name))}" for name in self._means)
        remarks = self._findings.cautions + self._headline.remarks()
        return "\n\n".join([self._title, *tables, text.wrapped(remarks)])

    def write(self, folder: Path, figure_format: str, width: str | None = None) -> None:
        from bridge.report.figures.sweep import against
        from bridge.report.pages.page import Section, write_page

        sections = [Section("", "", self._findings.cautions)]
        for name, means in self._means.items():
            drawn = means.telling(plot := self._plot(name), SLIGHT)
            flat = ", ".join(means.describe(metric).label for metric in plot if metric not in drawn)
            words = [f"Too alike throughout to be drawn: {flat}."] * bool(flat)
            draw = partial(against, replace(means, describe=self._headline.on_axis), drawn) if drawn else None
            sections.append(Section(name, self._heading(name), words, draw, {name: self._grid(name)}))
        sections.append(Section("", "How to read this", self._headline.remarks()))
        write_page(folder, self._title, sections, self._findings, figure_format, width)

    @property
    def _title(self) -> str:
        findings, of_scenario = self._findings, isinstance(self._headline, ScenarioHeadline)
        return findings.title + f"; engine {findings.engine}" * of_scenario

    def _heading(self, name: str) -> str:
        chart = self._findings.charts[name]
        return chart.title or f"By {', '.join(chart.axes)}"

    def _plot(self, name: str) -> list[str]:
        """The objective and its gap come first, where they are among those asked for."""
        plot, lead = self._findings.charts[name].plot, self._headline.lead
        return list(dict.fromkeys([*(metric for metric in lead if metric in plot), *plot]))

    def _grid(self, name: str) -> Grid:
        return means_grid(self._means[name], self._headline.columns(self._plot(name)), self._headline.lead)
