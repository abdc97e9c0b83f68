"""Training one policy in this process, into a result folder if there is one, with checkpoints."""

import copy
import hashlib
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import monotonic

from bridge.runs.description import Experiment
from bridge.runs.files import write_files
from bridge.runs.host import Done, Site
from bridge.runs.prepared import Prepared, get_ready, learns, make_for_scenario
from bridge.runs.progress import Progress
from bridge.runs.pulse import Pulse
from bridge.runs.record import SavedPoint, recording
from bridge.runs.run import write_curve
from bridge.runs.session import Session, in_session
from bridge.runs.snapshot import digest_on_disk
from bridge.studies import earlier
from policies.learning.learner import Learner
from scenarios.errors import InputError
from scenarios.files.writing import write_json
from scenarios.results.export import scenario_file
from scenarios.results.folder import RESOLVED, ResultFolder, other_scenario, slug
from scenarios.results.provenance import Provenance

VERSION = 1
_CHECKPOINT_SECONDS = 2.0


class Training:
    """The choice's model, if it has one, is trained further with `resume`, and otherwise only loaded."""

    def __init__(self, experiment: Experiment, resume: bool) -> None:
        self._experiment, self._scenario, self._resume = experiment, experiment.first, resume
        (self._choice,) = experiment.choices.values()
        self._settings = self._choice.settings(self._scenario.settings)
        self._choice.snapshot.take_named(each for each in self._settings.values() if isinstance(each, str))
        self._identity = self._digest()
        self._folder: ResultFolder | None = None
        self._model: dict[str, bytes] = {}

    def keep_in(self, out: str | Path | None, overwrite: bool) -> None:
        title = self._experiment.title
        usual = f"train-{slug(title)}-{self._identity[:6]}"
        self._folder = ResultFolder(out, "train", title, self._objection, overwrite, resumes=usual)

    def run(self, progress: bool) -> Prepared:
        pulse, choice = Pulse(), self._choice
        with Progress("train", 1, lambda: [pulse], progress) as display:
            for note in self._scenario.notes:
                display.say(note)
            done = in_session(choice, Site(pulse), partial(self._train, pulse))
        if done.error or done.value is None:
            raise done.error or AssertionError
        choice.snapshot.absorb(done.reads, choice.snapshot)
        return done.value

    def write(self, prepared: Prepared, draw_curve: Callable[[Prepared], bytes]) -> Path:
        """Returns the model's file."""
        scenario, folder = self._scenario, self._folder
        assert folder
        point = SavedPoint(scenario=f"{RESOLVED}/{scenario_file(scenario)}", policies=[prepared.name])
        about = {
            "version": VERSION,
            "policy": prepared.name,
            "scenario": scenario.name,
            "seed": scenario.seed,
        }
        with recording(folder, self._experiment, [scenario], [point], {}) as stage:
            write_files(self._model, stage)
            write_curve(prepared.curve, stage)
            last = prepared.curve[-1] if prepared.curve else {}
            write_json(stage / "summary.json", last | about | {"training_time": prepared.training_time})
            if prepared.curve:
                (stage / "curve.svg").write_bytes(draw_curve(prepared))
        self._checkpoint(folder).unlink(missing_ok=True)
        return folder.path / min(self._model, default=prepared.model_name)

    def _train(self, pulse: Pulse, session: Session, done: Done[Prepared]) -> None:
        choice, scenario, folder = self._choice, self._scenario, self._folder
        done.value = prepared = make_for_scenario(choice.name, session.spec, self._settings, scenario)
        if choice.is_named and not choice.is_ours:
            prepared.snapshot, prepared.modules = choice.snapshot, session.modules
        if not (folder or self._resume):
            get_ready(prepared, session.spec, session.model, choice.trained_on, scenario, pulse)
            return
        if not (learns(prepared.policy) and hasattr(prepared.policy, "save")):
            raise InputError(
                f"policy {choice.name}: there is nothing to train; a learner has train, save and load"
            )
        if not choice.is_named:  # the user's own object is left as it is
            prepared.policy = copy.deepcopy(prepared.policy)
        checkpoint = self._checkpoint(folder) if folder and choice.is_named else None
        if start := checkpoint if checkpoint and checkpoint.exists() else session.model:
            prepared.load(start, choice.trained_on)
            print(f"Resuming from {start}", file=sys.stderr)
        if isinstance(policy := prepared.policy, Learner) and len(policy.curve) > policy.rounds:
            raise InputError(f"{start}: it has {len(policy.curve)} rounds already, more than {policy.rounds}")
        saved_at = monotonic()

        def save_checkpoint() -> None:
            nonlocal saved_at
            if (
                folder
                and checkpoint
                and isinstance(policy, Learner)
                and monotonic() - saved_at >= _CHECKPOINT_SECONDS
            ):
                folder.claim()
                policy.save(checkpoint)
                saved_at = monotonic()

        prepared.train(scenario, pulse, save_checkpoint)
        if folder:
            self._model = prepared.saved(session.scratch)

    def _objection(self, folder: Path, record: Provenance) -> str | None:
        """A training may go on from the folder's own model."""
        models = [digest_on_disk(str(folder / name)) for name in record.files if name.startswith("model.")]
        if self._choice.model_digest in models:
            return other_scenario(self._scenario)(folder, record)
        return earlier.objection(self._experiment, folder, record)

    def _checkpoint(self, folder: ResultFolder) -> Path:
        return folder.path / f"checkpoint-{self._identity}.safetensors"

    def _digest(self) -> str:
        """Of all that the training is known to depend on."""
        choice = self._choice
        files = sorted((name, file.digest) for name, file in choice.snapshot.files.items())
        parts = (
            self._scenario.digest,
            choice.keys,
            sorted(self._settings.items()),
            files,
            choice.installed_code(),
        )
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]
