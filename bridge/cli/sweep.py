"""`fogbridge sweep`."""

import argparse
from typing import Any

from bridge.cli import options
from bridge.cli.printing import show, showing_what_finished
from scenarios.errors import InputError
from scenarios.terminal.arguments import add_setting_arguments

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
    add_setting_arguments(parser)
    options.add_study(parser)


def run(args: argparse.Namespace) -> None:
    from bridge import api

    given = {
        "seed": args.seed,
        "seeds": args.seeds,
        "quick": args.quick,
        "plot": args.plot,
        **options.study(args),
    }
    with showing_what_finished():
        show(api.sweep(args.scenario, dict(map(_axis, args.vary)), **given))


def _axis(text: str) -> tuple[str, list[Any]]:
    from scenarios.files.yamlfile import parse_yaml

    key, _, values = text.partition("=")
    if not values.strip():
        raise InputError(f"--vary {text}: expected KEY=A,B")
    return key.strip(), parse_yaml(f"[{values}]", f"--vary {key}").data
