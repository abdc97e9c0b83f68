"""What a sweep varies: the format of sweep files, and the grid of points that each sweep makes."""

import itertools
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints

from scenarios.errors import InputError
from scenarios.files.validation import Block, validated
from scenarios.files.yamlfile import read_yaml
from scenarios.loading import check_version
from scenarios.model import limits
from scenarios.sources.filenames import located, names_files, with_files

VERSION = 1
BUNDLED = Path(__file__).parent / "bundled"
Settings = dict[str, Any]
Axis = Annotated[list[Any], Field(min_length=1)] | Annotated[dict[str, Settings], Field(min_length=1)]


@dataclass(frozen=True)
class GridPoint:
    labels: dict[str, Any]  # by axis
    settings: Settings


class Sweep(Block):
    title: str | None = None
    set: Settings = {}
    """Settings for this sweep alone."""
    vary: Annotated[dict[str, Axis], Field(min_length=1)]
    """A setting and its values; or any name, and for each label the settings that it stands for."""
    policies: list[str] | None = None
    plot: list[str] | None = None
    """Columns of summary.csv. They are drawn against the first axis."""

    def with_files(self, find: Callable[[str], str]) -> "Sweep":
        """With each file's name changed, but not in the labels."""
        vary = {
            name: {label: with_files(settings, find) for label, settings in _axis(name, values)}
            for name, values in self.vary.items()
            if any(names_files(settings) for _, settings in _axis(name, values))
        }
        return self.model_copy(update={"set": with_files(self.set, find), "vary": self.vary | vary})

    def points(self, source: str) -> list[GridPoint]:
        axes, size = [], 1
        for name, values in self.vary.items():
            axes.append(_axis(name, values))
            limits.check(size := size * len(axes[-1]), limits.SWEEP_POINTS, "points", source)
        return [
            GridPoint(
                {name: label for name, (label, _) in zip(self.vary, picks, strict=True)},
                {key: value for _, settings in picks for key, value in settings.items()},
            )
            for picks in itertools.product(*axes)
        ]


class Quick(Block):
    """What `--quick` changes."""

    seeds: Annotated[int, Field(ge=1)] = 1
    set: Settings = {}


class Plan(Block):
    """Sweeps over one scenario. They share any cell that they have in common."""

    version: Literal[1] = 1
    title: str | None = None
    scenario: str
    set: Settings = {}
    seeds: Annotated[int, Field(ge=1)] = 1
    policies: list[str] | None = None
    quick: Quick = Quick()
    sweeps: Annotated[
        dict[Annotated[str, StringConstraints(pattern=r"^[\w-]+$")], Sweep], Field(min_length=1)
    ]


def plan_of(vary: Mapping[str, Any]) -> Plan:
    """One sweep, of a scenario that is given apart. Values may come as a range or a NumPy array too."""
    axes = {
        key: each if isinstance(each, Mapping | str) or not isinstance(each, Iterable) else list(each)
        for key, each in vary.items()
    }
    plain = json.loads(
        json.dumps(axes, default=lambda value: value.item() if hasattr(value, "item") else str(value))
    )
    return validated(Plan, {"scenario": "", "sweeps": {"sweep": {"vary": plain}}}, "--vary")


def read_plan(path: Path) -> Plan:
    """The files that it names are found relative to it."""
    if not path.is_file() or "nodes" in ((document := read_yaml(path)).data or {}):
        raise InputError(
            f"{path}: not a sweep file; for a scenario, say what to vary, as in --vary paths.gateways=1,4"
        )
    check_version(document, "sweep", VERSION)
    plan = validated(Plan, document.data, document.place)
    beside = path.parent / plan.scenario
    scenario = str(beside) if beside.is_file() else plan.scenario

    def find(name: str) -> str:
        """Beside the sweep file, or failing that beside its scenario."""
        places = [located(folder, name) for folder in (path.parent, Path(scenario).parent)]
        return next(filter(Path.is_file, places), places[0]).as_posix()

    sweeps = {name: each.with_files(find) for name, each in plan.sweeps.items()}
    quick = plan.quick.model_copy(update={"set": with_files(plan.quick.set, find)})
    changes = {"scenario": scenario, "set": with_files(plan.set, find), "quick": quick, "sweeps": sweeps}
    return plan.model_copy(update=changes)


def adjusted(plan: Plan, quick: bool, seeds: int | None, plot: Sequence[str] | None) -> Plan:
    """The plan with a command's options in place of its own."""
    if seeds is not None and seeds < 1:
        raise InputError(f"seeds: expected 1 or more, not {seeds}")
    own = {"plot": list(plot)} if plot else {}
    changes = {
        "title": plan.title and plan.title + ", quick form" * quick,
        "seeds": seeds or (plan.quick.seeds if quick else plan.seeds),
        "set": plan.set | (plan.quick.set if quick else {}),
        "sweeps": {name: each.model_copy(update=own) for name, each in plan.sweeps.items()},
    }
    return plan.model_copy(update=changes)


def _axis(name: str, values: Axis) -> list[tuple[Any, Settings]]:
    """Each label, and the settings that it stands for."""
    labelled = values if isinstance(values, dict) else {_label(value): {name: value} for value in values}
    return list(labelled.items())


def _label(value: Any) -> Any:
    return value if isinstance(value, int | float | str) else json.dumps(value, ensure_ascii=False)
