"""Reading the record of a version 1 result folder, which held a command's arguments."""

import csv
from pathlib import Path

from bridge.runs.description import Chart, cell_name
from bridge.runs.record import Saved, SavedFile, SavedPoint, SavedPolicy, folder_name
from bridge.runs.snapshot import digest_on_disk
from bridge.runs.userfiles import relative
from bridge.studies.plan import Plan
from policies import plugins
from policies.registry import BUILT_IN
from scenarios.results.provenance import Provenance


def from_version_1(folder: Path, record: Provenance) -> Saved:
    options, charts = record.options, {}
    if record.command == "sweep":
        plan = Plan.model_validate(options["plan"])
        points = _sweep_points(folder, plan, options["points"])
        charts = {
            name: Chart(title=each.title, axes=list(each.vary), plot=each.plot or [])
            for name, each in plan.sweeps.items()
        }
    else:
        names = options.get("policies") or [options["policy"]]
        points = [
            SavedPoint(scenario=file, policies=names, replicate=index)
            for index, file in enumerate(record.scenarios)
        ]
    policies = {
        name: _policy(folder, name, options["models"].get(name))
        for point in points
        for name in point.policies
    }
    rest = {key: options[key] for key in ("engine", "timeout", "figures") if key in options}
    return Saved(policies=policies, points=points, charts=charts, **rest)


def defaults_of_version_1(saved: Saved) -> dict[str, object]:
    """Time started at 0 and not at the first arrival, and the agents of `fdqn-paper` were blind."""
    blind = {"policies.fdqn-paper.availability": False} if "fdqn-paper" in saved.policies else {}
    return {"start": 0, **blind}


def _sweep_points(folder: Path, plan: Plan, resolved: list[list]) -> list[SavedPoint]:
    failed = set()
    if (folder / "failed.csv").exists():
        with (folder / "failed.csv").open(encoding="utf-8", newline="") as file:
            failed = {row["cell"] for row in csv.DictReader(file)}
    points = []
    for name, sweep in plan.sweeps.items():
        for each in sweep.points(name):
            for replicate in range(plan.seeds):
                key, policies = [sweep.set | each.settings, replicate], sweep.policies or []
                point = SavedPoint(
                    scenario=next((file for *found, file in resolved if found == key), None),
                    policies=policies,
                    failed=[
                        policy for policy in policies if cell_name(policy, each.labels, replicate) in failed
                    ],
                    replicate=replicate,
                    sweep=name,
                    labels=each.labels,
                )
                points.append(point)
    return points


def _policy(folder: Path, spec: str, model: str | None) -> SavedPolicy:
    """Its source lay beside the policy's file, or for a module in the working folder."""
    where = "" if spec in BUILT_IN else plugins.split(spec)[0]
    home = relative(Path(where).parent if where.endswith(".py") else "", Path.cwd())
    copies = folder / "source" / folder_name(spec)
    files = {
        Path(home, copy.relative_to(copies)).as_posix(): SavedFile(
            sha256=str(digest_on_disk(str(copy))), kept=copy.relative_to(folder).as_posix()
        )
        for copy in sorted(copies.rglob("*.py"))
    }
    return SavedPolicy(spec=spec, files=files, roots=list(dict.fromkeys([home, "."])), model=model)
