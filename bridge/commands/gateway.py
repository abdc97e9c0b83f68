"""`fogbridge gateway`."""

import argparse

from bridge.commands.run import add_single_run_arguments, single_run
from bridge.engines import await_gradle

HELP = "as run, but wait for the Java half, which you start with `gradle run` in java/"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_single_run_arguments(parser)
    parser.add_argument("--engine", choices=("ifogsim", "ifogsim-stock"), help="default: ifogsim")


def run(args: argparse.Namespace) -> None:
    single_run(args, lambda: await_gradle(stock=args.engine == "ifogsim-stock"), engine_first=False)
