"""`fogbridge application`"""

import argparse
import sys
from typing import Any

from bridge.commands.options import add_timeout
from scenarios.arguments import add_output_arguments
from scenarios.errors import InputError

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

    from bridge.application.gateway import serve
    from bridge.preparing import Choice, learns, seed_globals
    from policies.registry import make_policy
    from scenarios.results import ResultFolder

    seed_globals(0, "make")
    policy = make_policy(args.policy)
    if learns(policy) or args.policy == "priced":
        raise InputError(
            f"policy {args.policy}: it learns from a scenario's requests, and an application has none. "
            "Use a simple rule, or a policy of your own that needs no training"
        )
    folder = ResultFolder(args.out, "application", args.policy, args.overwrite)
    seed_globals(0, "run")
    _print_summary(serve(policy.place, Choice(args.policy), folder, args.timeout))
    print(f"Results are in {folder.path}", file=sys.stderr)


def _print_class_path(only_jar: bool) -> None:
    from bridge.engines import require_ifogsim
    from bridge.jvm.jar import class_path, joined
    from bridge.jvm.jdk import find_jdk

    paths = class_path(find_jdk(), require_ifogsim())
    print(joined(paths[:1] if only_jar else paths))


def _print_summary(summary: dict[str, Any]) -> None:
    for name in ("engine", "policy"):
        print(f"{name:<14} {summary[name]}")
    for name in ("energy", "cost", "network_usage"):
        print(f"{name.replace('_', ' '):<14} {summary[name]:.8g}")
    for loop in summary["loops"]:
        delay = (
            f"{loop['delay']:.8g}, the mean of {loop['completed']}"
            if loop["completed"]
            else "never completed"
        )
        print(f"{'loop delay':<14} {delay}: {loop['loop']}")
