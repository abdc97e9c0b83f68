"""The `fogbridge` command. It parses arguments, calls the API and prints.

Each command's module has `HELP`, `add_arguments(parser)` and `run(args)`. Heavy imports are inside `run`, so
that `--help` is instant.
"""

import argparse
import importlib
import signal
import threading
from collections.abc import Sequence

from scenarios.errors import exit_status
from scenarios.terminal.process import set_up_process

COMMANDS = {
    "compare": "bridge.cli.compare",
    "run": "bridge.cli.run",
    "gateway": "bridge.cli.gateway",
    "application": "bridge.cli.application",
    "solve": "milp.solve",
    "train": "bridge.cli.train",
    "sweep": "bridge.cli.sweep",
    "reproduce": "bridge.cli.reproduce",
    "report": "bridge.cli.report",
    "rerun": "bridge.cli.rerun",
    "resolve": "bridge.cli.resolve",
    "schema": "bridge.cli.schema",
    "install-ifogsim": "bridge.cli.install_ifogsim",
    "doctor": "bridge.cli.doctor",
}


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib import metadata

        print(f"fogbridge {metadata.version('fogbridge')}")
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="fogbridge",
        description="Run a Python placement policy in iFogSim, and see how far it is from the optimum.",
        epilog="Start with: fogbridge compare hot-spots",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module_name in COMMANDS.items():
        module = importlib.import_module(module_name)
        command = commands.add_parser(name, help=module.HELP, description=module.HELP)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    args = build_parser().parse_args(arguments)
    set_up_process()
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    return exit_status(lambda: args.run(args))
