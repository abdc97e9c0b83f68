"""Arguments that several commands share."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bridge.engines import ENGINES
from policies.registry import BUILT_IN
from scenarios.arguments import positive_int, seconds
from scenarios.errors import InputError, suggest

if TYPE_CHECKING:
    from bridge.preparing import Choice

DEFAULT_TIMEOUT = 60.0
_POLICIES = f"{', '.join(BUILT_IN)}; or FILE.py:NAME, MODULE:NAME or an installed entry point"


def add_policy(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--policy", required=True, metavar="P", help=_POLICIES)


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model", type=Path, metavar="FILE", help="a saved model; without one a learner is trained"
    )


def add_policies(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--policies",
        type=lambda text: [name.strip() for name in text.split(",") if name.strip()],
        metavar="A,B",
        help=f"the first is the baseline for differences. Each is one of: {_POLICIES}",
    )
    parser.add_argument(
        "--seeds", type=positive_int, metavar="N", help="how many, counting up from the scenario's"
    )
    parser.add_argument(
        "--figures", choices=("svg", "pdf"), default="svg", help="their file format; default: svg"
    )


def add_engine(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--engine", choices=ENGINES, help="default: ifogsim if it is installed, else builtin")


def add_timeout(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--timeout",
        type=seconds,
        default=DEFAULT_TIMEOUT,
        metavar="S",
        help=f"stop if the policy takes this long over one decision; default: {DEFAULT_TIMEOUT:g}",
    )


def choice_from(args: argparse.Namespace, spec: str, model: Path | None = None) -> "Choice":
    """A policy as given, or under `fogbridge rerun` as the result folder saved it."""
    from bridge import sources
    from bridge.preparing import Choice

    earlier = getattr(args, "earlier", None)
    return Choice(spec, model, sources.locate(spec, earlier / sources.saved_at(spec)) if earlier else None)


def models_from(pairs: list[str], policies: list[str]) -> dict[str, Path]:
    models = {}
    for pair in pairs:
        policy, equals, file = pair.partition("=")
        if not equals or policy not in policies:
            raise InputError(f"--model {pair}: expected POLICY=FILE; {suggest(policy, policies)}")
        models[policy] = Path(file)
    return models


def recorded(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(args, name) for name in names}
