"""The tables and the report of a sweep."""

import functools
from pathlib import Path

import pandas as pd

from bridge.recording import engine_versions
from bridge.report import figures, text
from bridge.report.page import Section, write_page
from bridge.report.tables import means_grid, remarks
from bridge.studies import statistics
from bridge.studies.sweep import Study
from scenarios.provenance import installed_versions
from scenarios.results import write_csv


class SweepReport:
    def __init__(self, study: Study, title: str) -> None:
        self._study, self._title, self._rows = study, title, study.summary()
        self._means: list[pd.DataFrame] = []
        self._sections: list[Section] = []
        for name, sweep in study.plan.sweeps.items():
            if not (rows := [row for row in self._rows if row["sweep"] == name]):
                continue
            first, *others = sweep.vary
            keys, plot = [first, *others, "policy"], sweep.plot or []
            self._means.append(means := statistics.means(pd.DataFrame(rows), ["sweep", *keys]))
            slack = [f"{gap.removesuffix('_gap')}_uncertainty" for gap in ("admission_gap", "cost_gap")]
            columns = dict.fromkeys([*plot, "admission_gap", slack[0], "cost_gap", slack[1]][::-1])
            draw = functools.partial(figures.against, means, first, ["policy", *others], plot)
            grid = means_grid(means, keys, list(columns)[::-1])
            self._sections.append(
                Section(name, sweep.title or f"By {', '.join(sweep.vary)}", (), draw, {name: grid})
            )

    def text(self) -> str:
        tables = (f"{each.heading}\n{text.aligned(each.grids[each.key])}" for each in self._sections)
        return "\n\n".join([self._title, *tables, text.wrapped(self._remarks())])

    def write(self, folder: Path, figure_format: str) -> None:
        study = self._study
        write_csv(folder / "summary.csv", pd.DataFrame(self._rows, dtype=object))
        means = pd.concat([each.astype(object) for each in self._means])
        last = ["policy", "metric", *statistics.Estimate._fields]
        write_csv(folder / "means.csv", means[[*(name for name in means if name not in last), *last]])
        sections = [*self._sections, Section("", "How to read this", self._remarks())]
        facts = (
            installed_versions()
            | engine_versions(study.engine)
            | study.inputs
            | {"imports": " ".join(study.notes)}
        )
        write_page(folder, self._title, sections, facts, figure_format)

    def _remarks(self) -> list[str]:
        failed = len(self._study.failed)
        incomplete = [f"INCOMPLETE: {failed:,} cells failed and are left out; failed.csv lists them."] * bool(
            failed
        )
        return incomplete + remarks(self._rows, self._study.plan.seeds, same_traffic=False)
