"""Arguments that several commands share."""

import argparse
from typing import Any

from bridge.runs.engines import ENGINES
from policies.registry import BUILT_IN
from scenarios.terminal.arguments import add_output_arguments, overrides_from, positive_int, seconds

DEFAULT_TIMEOUT = 60.0
_POLICIES = f"{', '.join(BUILT_IN)}, original; or FILE.py:NAME, MODULE:NAME or an installed entry point"


def add_policy(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--policy", required=True, metavar="P", help=_POLICIES)


def add_study(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--policies",
        type=listed,
        metavar="A,B",
        help=f"the first is the baseline for differences. Each is [LABEL=] one of: {_POLICIES}",
    )
    parser.add_argument(
        "--seeds", type=positive_int, metavar="N", help="how many, counting up from the scenario's"
    )
    add_figures(parser)
    add_engine(parser)
    add_program(parser)
    add_timeout(parser)
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "--jobs", type=positive_int, metavar="N", help="runs at a time; default: one for each core"
    )
    where.add_argument("--scheduler", metavar="ADDRESS", help="run on the Dask cluster with this scheduler")
    add_output_arguments(parser)


def listed(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def add_figures(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--figures", choices=("svg", "pdf"), default="svg", help="their file format; default: svg"
    )


def add_engine(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--engine", choices=ENGINES, help="default: ifogsim if it is installed, else builtin")


def add_program(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("if SCENARIO is an iFogSim program: a .java file, or a class's name")
    group.add_argument("--classpath", metavar="PATH", help="its classes and libraries, as for java")
    group.add_argument(
        "--arg", action="append", metavar="TEXT", help="an argument of its main; may be repeated"
    )
    group.add_argument(
        "-D",
        dest="properties",
        action="append",
        metavar="KEY=VALUE",
        help="a system property; may be repeated",
    )


def add_timeout(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--timeout",
        type=seconds,
        default=DEFAULT_TIMEOUT,
        metavar="S",
        help=f"stop if the policy takes this long to start, plan or decide; default: {DEFAULT_TIMEOUT:g}",
    )


def common(args: argparse.Namespace) -> dict[str, Any]:
    """As the API's keywords."""
    given = vars(args)
    program = {
        key: given[name] for key, name in (("classpath", "classpath"), ("args", "arg")) if given.get(name)
    }
    program |= {
        f"properties.{each.partition('=')[0]}": each.partition("=")[2]
        for each in given.get("properties") or ()
    }
    return {"settings": program | overrides_from(args), "out": args.out or True, "overwrite": args.overwrite}


def study(args: argparse.Namespace) -> dict[str, Any]:
    names = "policies", "figures", "engine", "timeout", "jobs", "scheduler"
    return common(args) | {name: getattr(args, name) for name in names}
