"""`fogbridge gateway`."""

import argparse

from bridge.cli import run as single

HELP = "as run, but wait for the Java half, which you start with `gradle run` in java/"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    single.add_single_run_arguments(parser)
    parser.add_argument("--engine", choices=("ifogsim", "ifogsim-stock"), help="default: ifogsim")


def run(args: argparse.Namespace) -> None:
    single.run(args, gateway=True)
