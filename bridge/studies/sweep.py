"""Running a plan's cells, skipping those that are finished, and gathering their rows."""

import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from tqdm import tqdm

from bridge import sources
from bridge.preparing import Choice, check_settings
from bridge.recording import engine_versions
from bridge.studies.cells import CellStore, Job, Row
from bridge.studies.compare import check_distinct
from bridge.studies.executors import Pool
from bridge.studies.plan import Plan, Point, Settings
from scenarios.errors import InputError, describe, suggest
from scenarios.export import write_scenario
from scenarios.model import Scenario
from scenarios.provenance import installed_versions
from scenarios.results import RESOLVED, ResultFolder

Load = Callable[[Settings, int], Scenario]
"""The scenario with these settings, for the seed that is this many above its own."""


@dataclass
class Cell:
    sweep: str
    point: Point
    replicate: int
    policy: str
    key: str = ""
    failure: str = ""

    def __str__(self) -> str:
        labels = ", ".join(f"{axis}={label}" for axis, label in self.point.labels.items())
        return f"{self.policy} at {labels}, seed number {self.replicate + 1}"


@dataclass
class Study:
    """A plan whose sweeps all have their policies, and how far it has got."""

    plan: Plan
    load: Load
    choices: Mapping[str, Choice]
    engine: str
    timeout: float
    folder: ResultFolder
    cells: list[Cell] = field(default_factory=list)
    resolved: list[tuple[Settings, int, str]] = field(default_factory=list)  # settings, replicate, file
    inputs: dict[str, str] = field(default_factory=dict)
    notes: dict[str, None] = field(default_factory=dict)
    rows: dict[str, Row] = field(default_factory=dict)  # by key

    def __post_init__(self) -> None:
        for name, sweep in self.plan.sweeps.items():
            check_distinct(policies := sweep.policies or [])
            self.cells += [
                Cell(name, point, replicate, policy)
                for point in sweep.points(f"sweep {name}")
                for replicate in range(self.plan.seeds)
                for policy in policies
            ]

    def run(self, pool: Pool, progress: bool) -> None:
        self.folder.claim()
        store = CellStore(self.folder.path / "cells")
        waiting: dict[str, list[Cell]] = {}
        with tqdm(total=len(self.cells), desc="sweep", unit="cell", disable=not progress, smoothing=0) as bar:
            ran = 0
            for done in pool.run(self._jobs(store, waiting, bar)):
                cells, ran = waiting.pop(done.key), ran + 1
                if done.row is None:
                    self._fail(cells, done.failure, bar)
                else:
                    store.put(done.key, done.row)
                    self._keep(cells[0], done.row)
                    bar.update(len(cells))
        print(
            f"Ran {ran:,} cells of {len(self.cells):,}; the rest were finished or repeats.", file=sys.stderr
        )

    @property
    def failed(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.failure]

    def summary(self) -> list[dict[str, Any]]:
        axes = dict.fromkeys(axis for sweep in self.plan.sweeps.values() for axis in sweep.vary)
        finished = (cell for cell in self.cells if not cell.failure)
        return [
            {"sweep": cell.sweep, **axes, **cell.point.labels, **self.rows[cell.key]} for cell in finished
        ]

    def _jobs(self, store: CellStore, waiting: dict[str, list[Cell]], bar: tqdm) -> Iterator[Job]:
        versions = installed_versions() | engine_versions(self.engine)
        code = {
            name: (sources.gather(name, choice.folder), sources.digest(name, choice.folder))
            for name, choice in self.choices.items()
        }
        groups: dict[
            tuple[int, int], list[Cell]
        ] = {}  # a seed's points come together: they may share a sample
        for cell in sorted(self.cells, key=lambda cell: cell.replicate):
            groups.setdefault((cell.replicate, id(cell.point)), []).append(cell)
        for cells in groups.values():
            try:
                scenario = self._resolve(cells[0])
            except InputError as error:
                self._fail(cells, describe(error), bar)
                continue
            for cell in cells:
                job = Job(scenario, cell.policy, *code[cell.policy], self.engine, versions, self.timeout)
                cell.key = job.key
                if cell.key in waiting:
                    waiting[cell.key].append(cell)
                elif row := store.get(cell.key):
                    self._keep(cell, row)
                    bar.update()
                else:
                    waiting[cell.key] = [cell]
                    yield job
            path = write_scenario(scenario, self.folder.path / RESOLVED)
            self.resolved.append((cells[0].point.settings, cells[0].replicate, f"{RESOLVED}/{path.name}"))

    def _resolve(self, cell: Cell) -> Scenario:
        scenario = self.load(cell.point.settings, cell.replicate)
        check_settings(scenario, [], also_known=self.choices)
        self.inputs |= scenario.inputs
        self.notes |= dict.fromkeys(scenario.notes)
        return scenario

    def _keep(self, cell: Cell, row: Row) -> None:
        numbers = [name for name, value in row.items() if type(value) in (int, float) and name != "seed"]
        for metric in self.plan.sweeps[cell.sweep].plot or ():
            if metric not in numbers:
                raise InputError(f"sweep {cell.sweep}: cannot plot '{metric}'; {suggest(metric, numbers)}")
        self.rows[cell.key] = row

    def _fail(self, cells: list[Cell], failure: str, bar: tqdm) -> None:
        for cell in cells:
            cell.failure = failure
        bar.write(f"Failed: {cells[0]}\n{failure}", file=sys.stderr)
        bar.update(len(cells))
