"""`fogbridge compare`."""

import argparse

from bridge.cli import options
from bridge.cli.printing import show, showing_what_finished
from scenarios.terminal.arguments import add_scenario_arguments

HELP = "run policies on the same traffic, beside the optimum, and write a report"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_scenario_arguments(parser)
    parser.add_argument(
        "--model",
        type=_model,
        action="append",
        default=[],
        metavar="P=FILE",
        help="a saved model for a policy; may be repeated",
    )
    options.add_study(parser)


def run(args: argparse.Namespace) -> None:
    from bridge import api

    given = {"seed": args.seed, "seeds": args.seeds or 1, "models": dict(args.model), **options.study(args)}
    with showing_what_finished():
        show(api.compare(args.scenario, **given))


def _model(text: str) -> tuple[str, str]:
    policy, equals, file = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected POLICY=FILE, not '{text}'")
    return policy, file
