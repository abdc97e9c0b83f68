"""`fogbridge train`."""

import argparse
import sys
from pathlib import Path

from bridge.commands import options
from scenarios.arguments import add_output_arguments, add_scenario_arguments, scenario_from

HELP = "train a learner and save its model; run the same command again to resume after an interruption"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_scenario_arguments(parser)
    options.add_policy(parser)
    parser.add_argument(
        "--resume",
        dest="model",
        type=Path,
        metavar="FILE",
        help="go on from this model or checkpoint, for instance with --set policies.P.rounds=MORE",
    )
    add_output_arguments(parser)


def run(args: argparse.Namespace) -> None:
    scenario = scenario_from(args)

    from bridge.training import train_to_folder

    choice = options.choice_from(args, args.policy, args.model)
    prepared, model = train_to_folder(scenario, choice, args.out, args.overwrite, progress=True)
    last = ", ".join(f"{key} {value:.4g}" for key, value in (prepared.curve or [{}])[-1].items())
    print(f"Trained {choice.name} on {scenario.name} in {prepared.training_time:.1f} s. {last}".strip())
    print(f"Run it with --model {model}", file=sys.stderr)
