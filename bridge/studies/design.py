"""From what the user asks for to an `Experiment`. A mistake in any setting is refused here."""

import functools
import operator
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from bridge.programs.program import Program, ProgramSource, is_program
from bridge.runs.choice import Choice, Models, choices_of
from bridge.runs.description import Chart, Command, Experiment, Point, Subject
from bridge.runs.spelling import Speller
from bridge.studies.plan import Plan
from bridge.studies.usual import usual_policies
from scenarios.errors import InputError
from scenarios.loading import Overrides, ScenarioSource
from scenarios.model import Scenario
from scenarios.model.history import NOTHING

Source = Scenario | str | Path | Mapping[str, Any]
Policies = Iterable[Any] | Mapping[str, Any]
LOADED = "a loaded scenario cannot be drawn again; give its file, name or dictionary"
_SET = "--set"


def on_seeds(
    command: Command,
    scenario: Source,
    policies: Policies | None,
    seeds: int,
    settings: Overrides,
    models: Models = None,
) -> Experiment:
    """Policies on one scenario, with seeds counting up from its own."""
    if seeds < 1:
        raise InputError(f"seeds: expected 1 or more, not {seeds}")
    notes: list[str] = []
    if isinstance(scenario, Scenario):
        if settings or seeds > 1:
            raise InputError(LOADED)
        choices = choices_of(policies or usual_policies(scenario, notes, models), models)
        scenarios = [
            replace(scenario, settings=Speller(choices, Path()).block(scenario.settings, scenario.name))
        ]
    else:
        source = _source(scenario, settings)
        if command == "train" and isinstance(source, ProgramSource):
            raise InputError(f"{scenario}: a learner trains on a program in `run`, which saves its model too")
        choices = choices_of(policies or usual_policies(source.load(settings), notes, models), models)
        drawer = _Drawer(source, choices)
        overrides = drawer.speller.overrides(settings, _SET, own=True)
        scenarios = [drawer.draw(overrides, replicate) for replicate in range(seeds)]
    points = [
        Point(functools.partial(scenarios.__getitem__, index), list(choices), index) for index in range(seeds)
    ]
    first = scenarios[0]
    title = f"{first.name} seed {first.seed}: {', '.join(choices)}"
    return Experiment(command, title, choices, points, first, notes=notes)


def on_grid(
    plan: Plan, scenario: Source | None, policies: Policies | None, settings: Overrides
) -> Experiment:
    """A plan's sweeps. `scenario` and `policies` take the place of a sweep file's."""
    if isinstance(scenario, Scenario):
        raise InputError(LOADED)
    source = _source(plan.scenario if scenario is None else scenario, {**plan.set, **settings})
    leading = next(iter(plan.sweeps.values()))
    grids = {name: each.points(f"sweep {name}") for name, each in plan.sweeps.items()}
    opening = _in_turn(plan.set, leading.set, settings, next(iter(grids.values()))[0].settings)
    notes: list[str] = []
    usual = functools.cache(lambda: usual_policies(source.load(opening), notes))
    listed = {
        name: [] if policies else each.policies or plan.policies or usual()
        for name, each in plan.sweeps.items()
    }
    choices, names = _choices_by_sweep(listed, policies)
    drawer = _Drawer(source, choices)
    speller = drawer.speller
    given = speller.overrides(settings, _SET, own=True)
    unused, points, seen = set(given), [], {name: list[Mapping[str, Any]]() for name in choices}
    for name, sweep in plan.sweeps.items():
        place = f"sweep {name}"
        for axis in speller.overrides(dict.fromkeys(sweep.vary), place, own=False):
            if not speller.reaches(axis, names[name]):
                raise InputError(f"{place}: {axis} is no setting of {', '.join(names[name])}")
        fixed = _in_turn(
            *(speller.overrides(each, place, own=False) for each in (plan.set, sweep.set)), given
        )
        for point in grids[name]:
            varied = speller.overrides(point.settings, place, own=scenario is not None)
            unused -= {key for key in given if not any(f"{key}.".startswith(f"{axis}.") for axis in varied)}
            overrides = _in_turn(fixed, varied)
            by_policy = drawer.source.check(overrides).policies
            for policy in names[name]:
                if (each := choices[policy].settings(by_policy)) not in seen[policy]:
                    seen[policy].append(each)
            points += [
                Point(
                    functools.partial(drawer.draw, overrides, number), names[name], number, name, point.labels
                )
                for number in range(plan.seeds)
            ]
    for key in sorted(unused):
        raise InputError(f"{_SET} {key}: the sweep varies that, so the setting would do nothing")
    first = points[0].load()
    charts = {
        name: Chart(title=each.title, axes=list(each.vary), plot=each.plot or _headline(first))
        for name, each in plan.sweeps.items()
    }
    title = plan.title or f"{first.name} by {', '.join(leading.vary)}"
    return Experiment("sweep", title, choices, points, first, charts=charts, settings=seen, notes=notes)


def _source(scenario: str | Path | Mapping[str, Any], settings: Overrides) -> ScenarioSource | ProgramSource:
    return ProgramSource(str(scenario)) if is_program(scenario, settings) else ScenarioSource.of(scenario)


def _headline(subject: Subject) -> list[str]:
    if isinstance(subject, Program):
        return ["loop_delay", "loops_completed", "network_usage", "energy"]
    return list(subject.objective.headline)


class _Drawer:
    """Draws a scenario for some policies, again and again, from the same text and the same files."""

    def __init__(self, source: ScenarioSource | ProgramSource, choices: Mapping[str, Choice]) -> None:
        self.speller = Speller(choices, source.folder)
        self.source = self.speller.source(source) if isinstance(source, ScenarioSource) else source
        histories = (choice.trained_on for choice in choices.values() if choice.trained_on)
        self._trained_on = functools.reduce(operator.or_, histories, NOTHING)
        self._inputs: dict[str, str] = {}

    def draw(self, overrides: Overrides, replicate: int) -> Subject:
        seed = self.source.check(overrides).seed + replicate
        scenario = self.source.load({**overrides, "seed": seed}, self._trained_on)
        for name, digest in scenario.inputs.items() if isinstance(scenario, Scenario) else ():
            if self._inputs.setdefault(name, digest) != digest:
                raise InputError(f"{name}: it has changed since the command started")
        return scenario


def _choices_by_sweep(
    listed: Mapping[str, Sequence[str]], policies: Policies | None
) -> tuple[dict[str, Choice], dict[str, list[str]]]:
    if policies:
        choices = choices_of(policies)
        return choices, {sweep: list(choices) for sweep in listed}
    by_spec = {
        spec: Choice.of(spec) for spec in dict.fromkeys(spec for specs in listed.values() for spec in specs)
    }
    names = {sweep: list(choices_of(by_spec[spec] for spec in specs)) for sweep, specs in listed.items()}
    return choices_of(by_spec.values()), names


def _in_turn(*layers: Overrides) -> dict[str, Any]:
    """Overrides apply in order, so a key that a later layer repeats must move to that layer's place."""
    merged: dict[str, Any] = {}
    for layer in layers:
        merged = {key: value for key, value in merged.items() if key not in layer} | dict(layer)
    return merged
