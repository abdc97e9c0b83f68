"""`fogbridge compare`."""

import argparse
import sys

from bridge.commands import options
from scenarios.arguments import add_output_arguments, add_scenario_arguments, overrides_from, scenario_from

HELP = "run policies on the same traffic, beside the optimum, and write a report"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_scenario_arguments(parser)
    options.add_policies(parser)
    parser.add_argument(
        "--model",
        action="append",
        default=[],
        metavar="P=FILE",
        help="a saved model for a policy; may be repeated",
    )
    options.add_engine(parser)
    options.add_timeout(parser)
    add_output_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from scenarios.loading import load_scenario

    first = scenario_from(args)
    if resolved := getattr(args, "resolved", None):
        others = [load_scenario(path) for path in resolved[1:]]
    else:
        seeds = range(first.seed + 1, first.seed + (args.seeds or 1))
        others = [load_scenario(args.scenario, seed, overrides_from(args)) for seed in seeds]

    from bridge.studies.compare import DEFAULT_POLICIES, compare

    policies = args.policies or DEFAULT_POLICIES[first.objective]
    models = options.models_from(args.model, policies)
    choices = [options.choice_from(args, policy, models.get(policy)) for policy in policies]
    comparison = compare(
        [first, *others], choices, args.engine, args.timeout, (args.out, args.overwrite), progress=True
    )
    print(comparison.text(), flush=True)
    print(f"The report is {comparison.write(args.figures) / 'report.html'}", file=sys.stderr)
