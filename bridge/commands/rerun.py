"""`fogbridge rerun`."""

import argparse
from pathlib import Path

from scenarios.arguments import add_output_arguments

HELP = (
    "run a result folder's command again from what the folder holds, and check that the numbers are the same"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR")
    add_output_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from bridge.rerunning import rerun

    return rerun(args.folder, args.out, args.overwrite)
