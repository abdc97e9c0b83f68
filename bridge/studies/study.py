"""Running an experiment's cells, skipping those that are finished, and gathering their results."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from bridge.jvm.caller import Caller
from bridge.runs.cell import Cell, Check
from bridge.runs.description import Experiment, Point, cell_name
from bridge.runs.engines import ifogsim_version
from bridge.runs.host import Done
from bridge.runs.progress import Progress
from bridge.runs.record import SavedPoint
from bridge.runs.run import Run
from bridge.studies.dispatch import Dispatcher
from bridge.studies.order import in_order_of_work
from bridge.studies.store import CellStore, key_of
from bridge.studies.subjects import kind_of
from scenarios.errors import InputError, describe, suggest
from scenarios.model import Scenario
from scenarios.results.folder import RESOLVED, ResultFolder
from scenarios.results.provenance import installed_versions


@dataclass
class Entry:
    """One policy at one point. It may have both a run and an error, as when only `save` failed."""

    point: Point
    policy: str
    run: Run = field(default_factory=Run)
    error: Exception | None = None

    def __str__(self) -> str:
        return cell_name(self.policy, self.point.labels, self.point.replicate)


class Study:
    """An experiment, and how far it has got. With a `folder`, each cell of a study is kept as it finishes."""

    def __init__(self, experiment: Experiment, folder: ResultFolder | None) -> None:
        self.experiment, self.folder = experiment, folder
        self.store = CellStore(folder) if folder and experiment.command != "run" else None
        self._entries = {
            point: [Entry(point, name) for name in point.policies] for point in experiment.points
        }
        self.inputs: dict[str, str] = {}
        self.notes: dict[str, None] = {}
        self.ran = 0
        self._kind = kind_of(experiment.first)
        self._whole = experiment.command != "sweep"
        self._resolved: dict[Point, str] = {}
        self._waiting: dict[str, list[Entry]] = {}  # by key: cells that two points have in common run once
        self._keys: dict[Cell, str] = {}
        self._finished: dict[str, Run] = {}

    @property
    def entries(self) -> list[Entry]:
        return [entry for entries in self._entries.values() for entry in entries]

    @property
    def finished(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.run.summary]

    @property
    def failed(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.error]

    @property
    def ifogsim(self) -> str | None:
        return next((entry.run.ifogsim for entry in self.finished), None)

    def saved_points(self) -> list[SavedPoint]:
        return [
            SavedPoint(
                scenario=self._resolved.get(point),
                policies=list(point.policies),
                failed=[entry.policy for entry in entries if entry.error],
                replicate=point.replicate,
                sweep=point.sweep,
                labels=dict(point.labels),
            )
            for point, entries in self._entries.items()
        ]

    def run(self, dispatcher: Dispatcher, progress: Progress) -> None:
        self._take_notes([*self.experiment.notes, *self.experiment.first.notes], progress)
        if self.experiment.size > 1:
            for _, checked in dispatcher.run(self._checks()):
                if checked.error:
                    raise checked.error
        for cell, done in dispatcher.run(self._cells(progress)):
            self.ran += 1
            key = self._keys.pop(cell)
            if done.value and not done.error:
                self._finished[key] = done.value
                if self.store:
                    done.reads.complete &= cell.choice.is_named  # an object may differ next time
                    self.store.put(key, done.value, done.reads)
            self._settle(self._waiting.pop(key), done, progress)

    def _checks(self) -> Iterator[Check]:
        experiment = self.experiment
        for name, choice in experiment.choices.items():
            settings = experiment.settings.get(name) or [choice.settings(experiment.first.settings)]
            for each in settings:
                choice.snapshot.take_named(value for value in each.values() if isinstance(value, str))
            yield self._kind.check(experiment.first, choice, settings)

    def _cells(self, progress: Progress) -> Iterator[Cell]:
        experiment, versions = self.experiment, installed_versions()
        engine, gateway = str(experiment.engine), Caller.this_process() if experiment.gateway else None
        ifogsim = None if gateway else ifogsim_version(engine)
        code = {name: choice.installed_code() for name, choice in experiment.choices.items()}
        # A seed's points come together, since they may share a sample of a trace.
        for point in sorted(experiment.points, key=lambda point: point.replicate):
            try:
                scenario = self._resolve(point, progress)
            except InputError as error:
                self._settle(self._entries[point], Done(error=error), progress)
                continue
            entries = {entry.policy: entry for entry in self._entries[point]}
            for choice in in_order_of_work([experiment.choices[name] for name in entries]):
                entry = entries[choice.name]
                what = scenario, choice, choice.settings(scenario.settings), engine, experiment.timeout
                key = key_of(
                    cell := self._kind.cell(*what, code[entry.policy], ifogsim, self._whole, gateway),
                    versions,
                )
                if key in self._waiting:
                    self._waiting[key].append(entry)
                elif run := self._finished.get(key) or self._stored(key, cell):
                    self._settle([entry], Done(run), progress)
                else:
                    self._waiting[key], self._keys[cell] = [entry], key
                    yield cell
            if self.folder and not self._whole:
                self._kind.write(scenario, self.folder.claim() / RESOLVED)

    def _stored(self, key: str, cell: Cell) -> Run | None:
        return self.store.get(key, cell.choice.snapshot, self._whole) if self.store else None

    def _resolve(self, point: Point, progress: Progress) -> Scenario:
        scenario = self.experiment.first if point is self.experiment.points[0] else point.load()
        self._resolved[point] = f"{RESOLVED}/{self._kind.file_name(scenario)}"
        self.inputs |= scenario.inputs
        self._take_notes(scenario.notes, None if point.replicate else progress)  # seeds only change counts
        return scenario

    def _take_notes(self, notes: Iterable[str], progress: Progress | None) -> None:
        for note in notes:
            if progress and note not in self.notes:
                progress.say(note)
            self.notes[note] = None

    def _settle(self, entries: list[Entry], done: Done[Run], progress: Progress) -> None:
        for entry in entries:
            entry.run, entry.error = done.value or Run(), done.error
            self._check_plot(entry)
        if done.error and self.experiment.size > 1:
            progress.say(f"Failed: {entries[0]}\n{describe(done.error)}")
        progress.done += len(entries)

    def _check_plot(self, entry: Entry) -> None:
        """As soon as it can be told: a metric may be one of the users' policies' own."""
        point, choices = entry.point, self.experiment.choices
        users = (each for each in self._entries[point] if not choices[each.policy].is_ours)
        summaries = [each.run.summary for each in (entry, *users)]
        if all(summaries) and (chart := self.experiment.charts.get(point.sweep)):
            given = {name: value for each in summaries for name, value in each.items() if name != "seed"}
            numbers = [name for name, value in given.items() if type(value) in (int, float)]
            for metric in chart.plot:
                if metric not in numbers:
                    hint = suggest(metric, numbers)
                    raise InputError(f"sweep {point.sweep}: cannot plot '{metric}'; {hint}")
