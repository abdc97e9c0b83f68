"""`fogbridge resolve`."""

import argparse
import sys

from scenarios.terminal.arguments import add_output_arguments, add_scenario_arguments, scenario_from

HELP = "check a scenario and show its load by tier; with --out, write its tables as CSV files"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_scenario_arguments(parser)
    add_output_arguments(parser)


def run(args: argparse.Namespace) -> None:
    scenario = scenario_from(args)

    from bridge.report.loads import scenario_table
    from scenarios.results.folder import RESOLVED, ResultFolder, other_scenario

    print(scenario_table(scenario))
    if args.out:
        subject = f"{scenario.name} seed {scenario.seed}"
        folder = ResultFolder(args.out, "resolve", subject, other_scenario(scenario), args.overwrite)
        with folder.writing([scenario]):
            pass
        print(f"The tables are in {folder.path / RESOLVED}", file=sys.stderr)
