"""Command-line arguments that every command on a scenario shares. Importing this is quick."""

import argparse
import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scenarios.errors import InputError
from scenarios.terminal.process import spare_the_imports

if TYPE_CHECKING:
    from scenarios.model import Scenario


def positive_int(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number of 1 or more, not '{text}'")
    return int(text)


def seconds(text: str) -> float:
    if not 0 < (value := float(text)) < math.inf:
        raise argparse.ArgumentTypeError(f"expected a number of seconds above 0, not '{text}'")
    return value


def add_scenario_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scenario", metavar="SCENARIO", help="a YAML file, or the name of a bundled scenario")
    add_setting_arguments(parser)


def add_setting_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, help="in place of the scenario's seed")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="change a setting, such as requests.count=500 or policies.fdqn.rounds=10; may be repeated",
    )


def add_output_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: a new folder under results/")
    parser.add_argument("--overwrite", action="store_true", help="replace another experiment's result in DIR")


def overrides_from(args: argparse.Namespace) -> dict[str, Any]:
    from scenarios.files.yamlfile import parse_yaml

    overrides = {}
    for setting in args.set:
        key, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"--set {setting}: expected KEY=VALUE")
        overrides[key.strip()] = parse_yaml(value, f"--set {key}").data
    return overrides


def scenario_from(args: argparse.Namespace) -> "Scenario":
    """Load the scenario that the arguments name, and say what its imports left out."""
    from scenarios.loading import load_scenario

    spare_the_imports()
    scenario = load_scenario(args.scenario, args.seed, overrides_from(args))
    for note in scenario.notes:
        print(note, file=sys.stderr)
    return scenario
