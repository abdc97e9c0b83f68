"""`fogbridge reproduce`."""

import argparse
from pathlib import Path

from bridge.commands.sweep import add_sweep_arguments, run_plan

HELP = "run a paper's experiments, beside the optimum and the simple rules"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paper", choices=("fdqn", "wodrl"))
    parser.add_argument(
        "--trace", type=Path, help="your copy of the Google 2019 instance events; default: generate"
    )
    add_sweep_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from bridge.studies.plan import BUNDLED, read_plan

    settings = {"requests.trace": str(args.trace.absolute())} if args.trace else {}
    return run_plan(read_plan(BUNDLED / f"{args.paper}.yaml"), args, settings)
