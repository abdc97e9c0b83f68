"""`fogbridge report`."""

import argparse
import sys
from pathlib import Path

from bridge.cli import options
from scenarios.terminal.arguments import add_output_arguments

HELP = "draw a comparison's or a sweep's report again, with other labels, policies, widths or file formats"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="the result of compare or sweep")
    parser.add_argument(
        "--policies", type=options.listed, metavar="A,B", help="which to show, in order; each is [LABEL=]NAME"
    )
    options.add_figures(parser)
    parser.add_argument(
        "--width", choices=("one", "two"), help="a journal's columns; default: what suits each figure"
    )
    add_output_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from bridge import api

    given = {name: getattr(args, name) for name in ("policies", "figures", "width", "overwrite")}
    print(f"The report is {api.report(args.folder, args.out, **given) / 'report.html'}", file=sys.stderr)
