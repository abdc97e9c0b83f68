"""`fogbridge train`."""

import argparse
import sys
from pathlib import Path

from bridge.cli import options
from scenarios.terminal.arguments import add_output_arguments, add_scenario_arguments

HELP = "train a learner and save its model; run the same command again to resume after an interruption"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_scenario_arguments(parser)
    options.add_policy(parser)
    parser.add_argument(
        "--resume",
        type=Path,
        metavar="FILE",
        help="go on from this model or checkpoint, for instance with --set policies.P.rounds=MORE",
    )
    add_output_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from bridge import api

    trained = api.train(
        args.scenario, args.policy, seed=args.seed, resume=args.resume, **options.common(args)
    )
    last = ", ".join(f"{key} {value:.4g}" for key, value in (trained.curve or [{}])[-1].items())
    print(f"Trained {trained.name} in {trained.training_time:.1f} s. {last}".strip())
    print(f"Run it with --model {trained.model}", file=sys.stderr)
