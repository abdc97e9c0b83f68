"""The results of an iFogSim program: simulated figures first, and the model's gap beside them."""

import io
import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bridge.report import text
from bridge.report.quantities import quantity
from bridge.report.results import Comparison, Result, RunResult, SweepResult
from bridge.report.tables import Grid, differences_grid, means_grid, own_metrics, shown_name
from bridge.runs.record import folder_name
from bridge.runs.run import Run, write_curve
from bridge.runs.session import write_files
from scenarios.errors import WARNING
from scenarios.files.writing import write_csv, write_json
from scenarios.results.folder import RESOLVED

if TYPE_CHECKING:
    import pandas as pd

HEADLINE = ("loop_delay", "network_usage", "energy", "cost")
_HEALTH = ("loops_begun", "loops_completed", "overbooked", "lost_tuples")
_MODEL = ("objective_value", "objective_gap")
_LABELS = {
    "loop_delay": "loop delay with no waiting",
    "network_usage": "network usage",
    "cost": "cost a unit of time",
}
_FAULTS: dict[str, Callable[[Mapping[str, Any]], bool]] = {
    "devices are overbooked": lambda run: run["overbooked"],
    "tuples are lost": lambda run: run["lost_tuples"],
    "over a fifth of the loops did not complete": lambda run: (
        run["loops_completed"] < 0.8 * run["loops_begun"]
    ),
    "some AppLoop never completed": lambda run: run["loops_never_completed"],
}


class _OfProgram(Result):
    def _quantity(self, metric: str) -> Any:
        return quantity(metric, ifogsim_units=True)

    def _columns(self, first: Sequence[str] = HEADLINE) -> list[str]:
        """No delay is shown without what it leaves out."""
        migrations = ["migrations"] * any(row["migrations"] for row in self.rows)
        model = _MODEL * any(row["family"] == "tree" for row in self.rows)
        own = (name for row in self.rows for name in own_metrics(row))
        return list(dict.fromkeys([first[0], *_HEALTH, *first[1:], *migrations, *model, *own]))

    def _advice(self, same_traffic: bool) -> list[str]:
        return remarks(self.rows, self.experiment.seeds)

    def _drawn(self) -> list[Any]:
        return []

    def _write_programs(self, stage: Path) -> None:
        for point in self.experiment.points:
            point.load().write(stage / RESOLVED)


class ProgramRun(_OfProgram, RunResult):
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

    def text(self) -> str:
        row = self.rows[0]
        rows = [[(shown := self._quantity(name)).heading, shown.show(row[name])] for name in self._columns()]
        table = text.aligned(Grid(["family", row["family"]], rows))
        title = f"{shown_name(row)} on {row['program']}, seed {row['seed']}"
        return f"{title}\n\n{table}\n\n{text.wrapped(self._remarks(False))}"

    def _table(self, name: str) -> "pd.DataFrame":
        import pandas as pd

        return pd.read_csv(io.BytesIO(self.study.entries[0].run.files[f"{name}.csv"]))

    def _write(self, stage: Path) -> None:
        self._write_programs(stage)
        _write_run(self.study.entries[0].run, stage)


class ProgramComparison(_OfProgram, Comparison):
    @property
    def title(self) -> str:
        return f"{self.experiment.first.name}: {self.rows[0]['family']}, {self._seeds}"

    def _compared(self) -> list[str]:
        return list(dict.fromkeys([self.experiment.first.options.objective, *HEADLINE]))

    def grids(self) -> dict[str, Grid]:
        means = self._shown(self.means)
        policies, grids = (
            means["policy"].unique(),
            {"headline": means_grid(means, ["policy"], self._columns(), self._quantity)},
        )
        if self.experiment.seeds > 1 and len(policies) > 1:
            grids["differences"] = differences_grid(
                self._shown(self.differences), policies[0], self._compared()[:2], self._quantity
            )
        return grids

    def remarks(self) -> list[str]:
        return self._remarks(False)

    def _write(self, stage: Path) -> None:
        from bridge.report import figures
        from bridge.report.page import Section, write_page

        self._write_programs(stage)
        curves: dict[str, list[Any]] = {}
        for entry in self.study.finished:
            _write_run(
                entry.run, stage / "runs" / folder_name(entry.policy) / f"seed-{entry.run.summary['seed']}"
            )
            if entry.run.curve:
                curves.setdefault(entry.policy, []).append(entry.run.curve)
        for name in ("summary", "means", "differences"):
            write_csv(stage / f"{name}.csv", getattr(self, name))
        bars = partial(figures.bars, self._shown(self.means), describe=self._quantity)
        sections = [
            Section(
                "simulated", "What iFogSim measured", self.remarks(), partial(bars, HEADLINE), self.grids()
            ),
            Section("health", "What a mean delay leaves out", (), partial(bars, _HEALTH)),
        ]
        if self.rows[0]["family"] == "tree":
            sections.append(Section("gaps", "Distance from the model's optimum", (), partial(bars, _MODEL)))
        if curves:
            sections.append(
                Section("learning", "Learning curves", (), partial(figures.learning_curves, curves))
            )
        write_page(stage, self.title, sections, self.study)


class ProgramSweep(_OfProgram, SweepResult):
    @property
    def title(self) -> str:
        return self.experiment.title

    def _shown_columns(self, plot: Sequence[str]) -> list[str]:
        return self._columns(plot)


def remarks(runs: Sequence[Mapping[str, Any]], seeds: int) -> list[str]:
    """What a reader must know to read the numbers rightly."""

    def those(test: Any) -> str:
        return ", ".join(dict.fromkeys(run["policy"] for run in runs if test(run)))

    said, trees = ["Figures are in iFogSim's units."], [run for run in runs if run["family"] == "tree"]
    if trees:
        objectives = " or ".join(dict.fromkeys(_LABELS[run["objective"]] for run in trees))
        said.append(
            f"The objective and its gap are the model's: {objectives}, from mean rates, against a "
            "proven bound. All other figures are simulated, and may rank the policies differently."
        )
    if len(trees) < len(runs):
        said.append(
            "The optimum and the learners are for fixed trees, so mobility and microservices have no gap."
        )
    if names := those(lambda run: run in trees and math.isnan(run["objective_gap"])):
        said.append(
            f"No gap for {names}: the placement overbooks more than it must, or breaks the model's routing."
        )
    if unpinned := runs[0]["unpinned"]:
        said.append(
            f"Its ModulePlacementMapping is its whole placement, so policies may move "
            f"{unpinned.replace(' ', ', ')}; --set pinned=[A,B] chooses what stays."
        )
    if names := those(lambda run: run["in_sample"]):
        said.append(f"{names} trained on this very placement problem.")
    said.append(f"± is the 95% interval over {seeds} seeds." if seeds > 1 else "One seed gives no interval.")
    if names := those(lambda run: run["decisions"] == 0):
        said.append(
            f"The program pins every module, so {names} had nothing to decide; see --set pinned=[A,B]."
        )
    found = [f"{fault} under {names}" for fault, test in _FAULTS.items() if (names := those(test))]
    if found:
        said.append(f"{WARNING}A delay is the mean of only the loops that completed: {'; '.join(found)}.")
    return said


def _write_run(run: Run, folder: Path) -> None:
    write_files(run.files | run.model, folder)
    write_json(folder / "summary.json", {"version": 1, **run.summary})
    write_curve(run.curve, folder)
