"""The `fogbridge` command."""

import argparse
import importlib
import signal
import sys
import threading
from collections.abc import Sequence

from scenarios.errors import exit_status

COMMANDS = {
    "compare": "bridge.commands.compare",
    "run": "bridge.commands.run",
    "gateway": "bridge.commands.gateway",
    "application": "bridge.commands.application",
    "solve": "milp.solve",
    "train": "bridge.commands.train",
    "sweep": "bridge.commands.sweep",
    "reproduce": "bridge.commands.reproduce",
    "rerun": "bridge.commands.rerun",
    "resolve": "bridge.commands.resolve",
    "schema": "bridge.commands.schema",
    "install-ifogsim": "bridge.commands.install_ifogsim",
    "doctor": "bridge.commands.doctor",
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
    if hasattr(sys.stdout, "reconfigure"):  # a name that the terminal cannot show must not cost the table
        sys.stdout.reconfigure(errors="backslashreplace")
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    return exit_status(lambda: args.run(args))
