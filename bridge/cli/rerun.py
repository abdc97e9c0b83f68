"""`fogbridge rerun`."""

import argparse
import sys
from pathlib import Path

from bridge.cli.printing import show, showing_what_finished
from scenarios.terminal.arguments import add_output_arguments

HELP = (
    "run a result folder's command again from what the folder holds, and check that the numbers are the same"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR")
    add_output_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from bridge import api

    with showing_what_finished():
        again = api.rerun(args.folder, args.out, args.overwrite)
    if again.result:
        show(again.result)
    if not again.differences:
        print(f"The numbers are the same as in {args.folder}.", file=sys.stderr)
        return 0
    heading = f"error: {len(again.differences)} numbers differ from {args.folder}:"
    print(heading, *again.differences[:10], *again.changes, sep="\n  ", file=sys.stderr)
    return 1
