"""`fogbridge run`."""

import argparse
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from typing import TYPE_CHECKING

from bridge.commands import options
from scenarios.arguments import add_output_arguments, add_scenario_arguments, scenario_from

if TYPE_CHECKING:
    from scenarios.timing import Engine

HELP = "run one policy on a scenario, and grade it"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_single_run_arguments(parser)
    options.add_engine(parser)


def add_single_run_arguments(parser: argparse.ArgumentParser) -> None:
    add_scenario_arguments(parser)
    options.add_policy(parser)
    options.add_model(parser)
    options.add_timeout(parser)
    add_output_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from bridge.engines import choose_engine, open_engine

    single_run(args, lambda: open_engine(choose_engine(args.engine)), engine_first=True)


def single_run(
    args: argparse.Namespace, engine_of: Callable[[], AbstractContextManager["Engine"]], engine_first: bool
) -> None:
    """With `engine_first` the engine starts up while the policy trains."""
    scenario = scenario_from(args)

    from bridge.preparing import check_settings, prepare
    from bridge.recording import recording, subject
    from scenarios.results import ResultFolder

    choice = options.choice_from(args, args.policy, args.model)
    check_settings(scenario, [choice])
    folder = ResultFolder(args.out, "run", subject(scenario, [choice]), args.overwrite)
    with ExitStack() as stack:
        engine = stack.enter_context(engine_of()) if engine_first else None

        from bridge.report.text import run_table
        from bridge.running import run_policy

        prepared = prepare(choice, scenario, progress=True)
        engine = engine or stack.enter_context(engine_of())
        result = run_policy(scenario, prepared, engine, args.timeout, progress=True)
        print(run_table(result.summary))
        with recording(
            folder, [scenario], [choice], engine.name, options.recorded(args, "policy", "timeout")
        ) as stage:
            result.write(stage)
    print(f"Results are in {folder.path}", file=sys.stderr)
