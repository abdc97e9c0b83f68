"""A sweep from start to end: check the plan, run it, and write the result folder."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from bridge.commands.options import choice_from
from bridge.engines import choose_engine
from bridge.preparing import check_settings
from bridge.recording import recording
from bridge.report.tables import headline_metrics
from bridge.studies import executors
from bridge.studies.compare import DEFAULT_POLICIES
from bridge.studies.plan import Plan, Settings
from bridge.studies.sweep import Load, Study
from scenarios.errors import InputError
from scenarios.loading import check_scenario, load_scenario
from scenarios.model import Scenario
from scenarios.results import ResultFolder, slug, write_csv


def sweep(plan: Plan, args: argparse.Namespace) -> int:
    load = _saved_loader(args) if getattr(args, "earlier", None) else _loader(plan)
    first_sweep = next(iter(plan.sweeps.values()))
    first = load(first_sweep.points(plan.scenario)[0].settings, 0)
    plan = _completed(plan, first)
    choices = {name: choice_from(args, name) for each in plan.sweeps.values() for name in each.policies or ()}
    check_settings(first, list(choices.values()))
    if not getattr(args, "earlier", None):
        _check_points(plan, first, args)
    engine = choose_engine(args.engine)
    about = plan.title or f"{first.name} by {', '.join(first_sweep.vary)}"
    folder = ResultFolder(
        args.out or Path("results", slug(f"sweep {about}").lower()), "sweep", about, args.overwrite
    )
    study = Study(plan, load, choices, engine, args.timeout, folder)
    pool = (
        executors.dask_pool(args.scheduler)
        if args.scheduler
        else executors.local_pool(args.jobs or executors.cores())
    )
    with pool as opened:
        study.run(opened, progress=True)
    _write(study, about, args.figures)
    if study.failed:
        print(f"error: {len(study.failed):,} cells failed; see {folder.path / 'failed.csv'}", file=sys.stderr)
    return 1 if study.failed else 0


def _loader(plan: Plan) -> Load:
    def load(settings: Settings, replicate: int) -> Scenario:
        seed = check_scenario(plan.scenario, plan.set | settings).seed + replicate
        return load_scenario(plan.scenario, seed, plan.set | settings)

    return load


def _saved_loader(args: argparse.Namespace) -> Load:
    def load(settings: Settings, replicate: int) -> Scenario:
        for saved, saved_replicate, file in args.points:
            if (saved, saved_replicate) == (settings, replicate):
                return load_scenario(args.earlier / file)
        raise InputError(f"{args.earlier}: holds no resolved scenario for {settings}")

    return load


def _completed(plan: Plan, first: Scenario) -> Plan:
    """The plan with each sweep's policies and plots filled in."""
    defaults = {
        "policies": plan.policies or DEFAULT_POLICIES[first.objective],
        "plot": headline_metrics(first.objective),
    }
    sweeps = {
        name: each.model_copy(update={key: getattr(each, key) or value for key, value in defaults.items()})
        for name, each in plan.sweeps.items()
    }
    return plan.model_copy(update={"sweeps": sweeps})


def _check_points(plan: Plan, first: Scenario, args: argparse.Namespace) -> None:
    """Refuse a wrong setting anywhere in the grid before any cell runs."""
    for name, each in plan.sweeps.items():
        choices = [choice_from(args, policy) for policy in each.policies or ()]
        for axis in each.vary:
            if axis.startswith("policies.") and not any(
                axis.startswith(f"policies.{p}.") for p in each.policies or ()
            ):
                raise InputError(f"sweep {name}: {axis} is no setting of {', '.join(each.policies or ())}")
        for point in each.points(f"sweep {name}"):
            settings = check_scenario(plan.scenario, plan.set | point.settings).policies
            if settings != first.settings:
                check_settings(replace(first, settings=settings), choices)


def _write(study: Study, title: str, figure_format: str) -> None:
    from bridge.report.sweeps import SweepReport

    options = {
        "plan": study.plan.model_dump(),
        "points": study.resolved,
        "timeout": study.timeout,
        "figures": figure_format,
    }
    report = SweepReport(study, f"{title}; engine {study.engine}") if study.rows else None
    if report:
        print(report.text(), flush=True)
    with recording(
        study.folder, [], list(study.choices.values()), study.engine, options, study.inputs
    ) as stage:
        if failed := study.failed:
            write_csv(
                stage / "failed.csv",
                {"cell": list(map(str, failed)), "failure": [cell.failure for cell in failed]},
            )
        if report:
            report.write(stage, figure_format)
    if report:
        print(f"The report is {study.folder.path / 'report.html'}", file=sys.stderr)
