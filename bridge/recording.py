"""Writing runs into a result folder, with all that is needed to run them again."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bridge.engines import ifogsim_version
from bridge.preparing import Choice
from scenarios.model import Scenario
from scenarios.results import ResultFolder


def subject(scenario: Scenario, choices: Sequence[Choice]) -> str:
    """What a result is about: a later result replaces it only if this is the same."""
    return f"{scenario.name} seed {scenario.seed}: {', '.join(choice.name for choice in choices)}"


def engine_versions(engine: str | None) -> dict[str, str | None]:
    return {"ifogsim": ifogsim_version()} if engine and engine.startswith("ifogsim") else {}


@contextmanager
def recording(
    folder: ResultFolder,
    scenarios: Sequence[Scenario],
    choices: Sequence[Choice],
    engine: str | None,
    options: Mapping[str, Any],
    inputs: Mapping[str, str] | None = None,
) -> Iterator[Path]:
    """As `ResultFolder.writing`, with the engine's version, and the user's own policies and models."""
    versions = engine_versions(engine)
    options = {
        **options,
        **(
            {"engine": engine if versions else "builtin"} if engine else {}
        ),  # a dry run's clock is builtin too
        "models": {choice.name: choice.kept_model for choice in choices if choice.model},
    }
    inputs = dict(inputs or {})
    with folder.writing(scenarios, options, versions, inputs) as stage:
        for choice in choices:
            inputs |= choice.keep(stage)
        yield stage
