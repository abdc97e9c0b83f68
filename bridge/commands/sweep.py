"""`fogbridge sweep`."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bridge.commands import options
from scenarios.arguments import add_output_arguments, add_set_argument, overrides_from, positive_int
from scenarios.errors import InputError

if TYPE_CHECKING:
    from bridge.studies.plan import Plan

HELP = "vary settings over a grid and plot the results; run the same command again to go on where it stopped"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "scenario", metavar="SCENARIO", help="a scenario with --vary; without it, a sweep file"
    )
    parser.add_argument(
        "--vary",
        action="append",
        default=[],
        metavar="KEY=A,B",
        help="a setting and its values, such as paths.gateways=1,4,10; repeat it for a grid",
    )
    parser.add_argument(
        "--plot", type=lambda text: text.split(","), metavar="M,N", help="columns of summary.csv"
    )
    add_sweep_arguments(parser)


def add_sweep_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--quick", action="store_true", help="the sweep file's small form")
    add_set_argument(parser)
    options.add_policies(parser)
    options.add_engine(parser)
    options.add_timeout(parser)
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "--jobs", type=positive_int, metavar="N", help="cells at a time; default: one for each core"
    )
    where.add_argument("--scheduler", metavar="ADDRESS", help="run on the Dask cluster with this scheduler")
    add_output_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from bridge.studies.plan import Plan, read_plan
    from scenarios.files.yamlfile import read_yaml
    from scenarios.validation import validated

    if saved := getattr(args, "plan", None):
        return run_plan(validated(Plan, saved, str(args.earlier)), args)
    if args.vary:
        only = {"vary": dict(map(_axis, args.vary)), "plot": args.plot}
        return run_plan(
            validated(Plan, {"scenario": args.scenario, "sweeps": {"sweep": only}}, "--vary"), args
        )
    if not (path := Path(args.scenario)).is_file() or "nodes" in (read_yaml(path).data or {}):
        raise InputError(
            f"{path}: not a sweep file; for a scenario, say what to vary, as in --vary paths.gateways=1,4"
        )
    return run_plan(read_plan(path), args)


def run_plan(plan: "Plan", args: argparse.Namespace, settings: dict[str, Any] | None = None) -> int:
    """Run a plan with what the command line changes in it."""
    from bridge.studies.sweeping import sweep

    own = {key: value for key in ("policies", "plot") if (value := getattr(args, key, None))}
    given = (settings or {}) | overrides_from(args)
    changes = {
        "title": plan.title and plan.title + ", quick form" * args.quick,
        "seeds": args.seeds or (plan.quick.seeds if args.quick else plan.seeds),
        "set": plan.set | (plan.quick.set if args.quick else {}),
        "sweeps": {
            name: each.model_copy(update=own | {"set": each.set | given})
            for name, each in plan.sweeps.items()
        },
    }
    return sweep(plan.model_copy(update=changes), args)


def _axis(text: str) -> tuple[str, list[Any]]:
    from scenarios.files.yamlfile import parse_yaml

    key, _, values = text.partition("=")
    if not values.strip():
        raise InputError(f"--vary {text}: expected KEY=A,B")
    return key.strip(), parse_yaml(f"[{values}]", f"--vary {key}").data
