"""`fogbridge reproduce`."""

import argparse
from pathlib import Path

from bridge.cli import options
from bridge.cli.printing import show, showing_what_finished
from bridge.cli.sweep import add_sweep_arguments

HELP = "run a paper's experiments, beside the optimum and the simple rules"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paper", choices=("fdqn", "wodrl"))
    parser.add_argument(
        "--trace", type=Path, help="your copy of the Google 2019 instance events; default: generate"
    )
    add_sweep_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from bridge import api
    from bridge.studies.plan import BUNDLED

    given = {"seed": args.seed, "seeds": args.seeds, "quick": args.quick, **options.study(args)}
    if args.trace:
        given["settings"] = {"requests.trace": str(args.trace.absolute())} | given["settings"]
    with showing_what_finished():
        show(api.sweep(BUNDLED / f"{args.paper}.yaml", **given))
