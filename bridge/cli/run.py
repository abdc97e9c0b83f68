"""`fogbridge run`."""

import argparse
from pathlib import Path

from bridge.cli import options
from bridge.cli.printing import show, showing_what_finished
from scenarios.terminal.arguments import add_output_arguments, add_scenario_arguments
from scenarios.terminal.process import spare_the_imports

HELP = "run one policy on a scenario, and grade it"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_single_run_arguments(parser)
    options.add_engine(parser)
    options.add_program(parser)


def add_single_run_arguments(parser: argparse.ArgumentParser) -> None:
    add_scenario_arguments(parser)
    options.add_policy(parser)
    parser.add_argument(
        "--model", type=Path, metavar="FILE", help="a saved model; without one a learner is trained"
    )
    options.add_timeout(parser)
    add_output_arguments(parser)


def run(args: argparse.Namespace, gateway: bool = False) -> None:
    from bridge import api

    spare_the_imports()
    given = {"seed": args.seed, "model": args.model, "timeout": args.timeout, **options.common(args)}
    with showing_what_finished():
        show(api.run(args.scenario, args.policy, args.engine, gateway=gateway, **given))
