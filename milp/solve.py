"""`python -m milp.solve SCENARIO`: the optimum, or a plan and its bounds."""

import argparse
import math
import sys
from pathlib import Path
from time import monotonic

from scenarios.errors import exit_status
from scenarios.terminal.arguments import add_output_arguments, add_scenario_arguments, scenario_from, seconds
from scenarios.terminal.process import set_up_process

HELP = "find the optimum of a scenario, or a plan and bounds on the optimum"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_scenario_arguments(parser)
    parser.add_argument(
        "--time-limit", type=seconds, default=60.0, metavar="S", help="for the whole command; default: 60"
    )
    parser.add_argument(
        "--gap",
        type=_share,
        default=1e-6,
        help="stop with admissions proven and the objective within this share of its bound; default: 1e-6",
    )
    parser.add_argument(
        "--strict", action="store_true", help="Eq. 4 as printed: place every request, or say why not"
    )
    parser.add_argument(
        "--solver", metavar="NAME", help="also ask this solver, which PuLP must find, for plans"
    )
    parser.add_argument(
        "--export",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="write the model to a .lp or .mps file",
    )
    add_output_arguments(parser)


def run(args: argparse.Namespace) -> int:
    deadline = monotonic() + args.time_limit
    from milp.command.solving import Settings, solve

    settings = Settings(time_limit=args.time_limit, gap=args.gap, strict=args.strict, solver=args.solver)
    solve(lambda: scenario_from(args), settings, deadline, args.out, args.overwrite, args.export)
    return 0


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m milp.solve", description=HELP)
    add_arguments(parser)
    args = parser.parse_args(arguments)
    set_up_process()
    return exit_status(lambda: run(args))


def _share(text: str) -> float:
    if not 0 <= (value := float(text)) < math.inf:
        raise argparse.ArgumentTypeError(f"expected a share of 0 or more, such as 1e-4, not '{text}'")
    return value


if __name__ == "__main__":
    sys.exit(main())
