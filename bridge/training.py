"""Training into a result folder, with checkpoints."""

import hashlib
import sys
from pathlib import Path
from time import monotonic

from bridge import sources
from bridge.preparing import Choice, Prepared, call, check_settings, learns, model_name, train
from bridge.recording import recording, subject
from policies.learner import Learner
from scenarios.errors import InputError
from scenarios.model import Scenario
from scenarios.results import ResultFolder, slug, write_json

VERSION = 1
_CHECKPOINT_SECONDS = 2.0


def train_to_folder(
    scenario: Scenario, choice: Choice, out: Path | None, overwrite: bool, progress: bool
) -> tuple[Prepared, Path]:
    """Train, from `choice.model` or a checkpoint of this very training if there is one. Returns the model."""
    check_settings(scenario, [choice])
    policy = choice.make(scenario)
    if not (learns(policy) and hasattr(policy, "save")):
        raise InputError(
            f"policy {choice.name}: there is nothing to train; a learner has train, save and load"
        )
    identity, about = _identity(scenario, choice, policy), subject(scenario, [choice])
    folder = ResultFolder(
        out or Path("results", f"train-{slug(about)}-{identity[:6]}"), "train", about, overwrite
    )
    folder.claim()
    checkpoint, saved_at = folder.path / f"checkpoint-{identity}.safetensors", monotonic()
    if start := checkpoint if checkpoint.exists() else choice.model:
        call(policy, "load", start)
        print(f"Resuming from {start}", file=sys.stderr)

    def save_checkpoint() -> None:
        nonlocal saved_at
        if isinstance(policy, Learner) and monotonic() - saved_at >= _CHECKPOINT_SECONDS:
            policy.save(checkpoint)
            saved_at = monotonic()

    prepared = Prepared(choice.name, policy)
    train(prepared, scenario, progress, save_checkpoint)
    with recording(folder, [scenario], [choice], None, {"policy": choice.name}) as stage:
        prepared.save(stage)
        _describe(prepared, scenario, stage)
    checkpoint.unlink(missing_ok=True)
    return prepared, folder.path / model_name(policy)


def _identity(scenario: Scenario, choice: Choice, policy: object) -> str:
    """A digest of all that the training depends on."""
    settings = policy.settings if isinstance(policy, Learner) else scenario.settings.get(choice.name)
    tables = scenario.topology.digest, scenario.training_requests.digest, len(scenario.requests)
    parts = tables, scenario.seed, scenario.objective, settings, sources.digest(choice.name, choice.folder)
    start = choice.model.read_bytes() if choice.model and choice.model.is_file() else b""
    return hashlib.sha256(repr((choice.name, parts)).encode() + start).hexdigest()[:12]


def _describe(prepared: Prepared, scenario: Scenario, stage: Path) -> None:
    from bridge.report.figures import learning_curves
    from bridge.report.style import render

    summary = {"version": VERSION, "policy": prepared.name, "scenario": scenario.name, "seed": scenario.seed}
    last = prepared.curve[-1] if prepared.curve else {}
    write_json(stage / "summary.json", last | summary | {"training_time": prepared.training_time})
    if prepared.curve:
        (stage / "curve.svg").write_bytes(
            render(lambda: learning_curves({prepared.name: [prepared.curve]}))["svg"]
        )
