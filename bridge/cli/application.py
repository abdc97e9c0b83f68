"""`fogbridge application`"""

import argparse
import sys
from typing import Any

from bridge.cli.options import add_timeout
from scenarios.terminal.arguments import add_output_arguments

HELP = "place the modules of your own iFogSim application with a Python policy"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument("--policy", metavar="P", help="a simple rule's name, or FILE.py:NAME")
    action.add_argument("--jar", action="store_true", help="print the path of the jar to add to your project")
    action.add_argument("--classpath", action="store_true", help="print a class path of that jar and iFogSim")
    add_timeout(parser)
    add_output_arguments(parser)


def run(args: argparse.Namespace) -> None:
    if args.policy is None:
        _print_class_path(only_jar=args.jar)
        return

    from bridge.programs.gateway import serve

    summary, folder = serve(args.policy, args.timeout, args.out, args.overwrite)
    _print_summary(summary)
    print(f"Results are in {folder}", file=sys.stderr)


def _print_class_path(only_jar: bool) -> None:
    from bridge.jvm.jar import class_path, joined
    from bridge.jvm.jdk import find_jdk
    from bridge.runs.engines import require_ifogsim

    paths = class_path(find_jdk(), require_ifogsim())
    print(joined(paths[:1] if only_jar else paths))


def _print_summary(summary: dict[str, Any]) -> None:
    for name in ("engine", "policy"):
        print(f"{name:<14} {summary[name]}")
    for name in ("energy", "cost", "network_usage", "overbooked", "lost_tuples"):
        print(f"{name.replace('_', ' '):<14} {summary[name]:.8g}")
    for loop in summary["loops"]:
        delay = (
            f"{loop['delay']:.8g}, the mean of {loop['completed']} of {loop.get('begun', 'those')} begun"
            if loop["completed"]
            else "never completed"
        )
        print(f"{'loop delay':<14} {delay}: {loop['loop']}")
