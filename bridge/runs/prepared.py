"""From a policy's name to a policy that is ready to run: made, and then loaded or trained."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from time import perf_counter
from typing import Any

from bridge.runs.files import files_in
from bridge.runs.pulse import Pulse
from bridge.runs.sandbox import Modules
from bridge.runs.seeding import seeded
from bridge.runs.snapshot import Snapshot
from policies.interface import Task
from policies.learning import modelfile
from policies.learning.learner import Learner
from policies.registry import NO_TORCH, make_policy, refuse_settings
from scenarios.episode import blame
from scenarios.errors import InputError, RunError
from scenarios.model import Scenario
from scenarios.model.history import NOTHING, History

Curve = list[dict[str, float]]


@dataclass
class Prepared:
    """A policy that is ready to run, on this scenario or another that it fits."""

    name: str
    policy: Any
    settings: Mapping[str, Any] = field(default_factory=dict)  # those that it was made with
    curve: Curve = field(default_factory=list)
    training_time: float = 0.0
    trained: bool = False  # by fogbridge, and not loaded
    trained_on: History | None = NOTHING  # None if that is not known
    model: Path | None = None  # where `train` has saved it
    snapshot: Snapshot | None = None  # for a user's file: its files, and the modules that it has imported
    modules: Modules | None = None

    def load(self, model: Path, trained_on: History | None) -> None:
        if not hasattr(self.policy, "load"):
            raise InputError(f"{model}: {self.name} has no load method, so it takes no model")
        call(self.policy, "load", model)
        self.trained_on = trained_on
        self.curve = self.policy.curve if isinstance(self.policy, Learner) else []

    def train(self, scenario: Scenario, pulse: Pulse, after_round: Callable[[], None] = lambda: None) -> None:
        policy, curve = self.policy, Curve()
        pulse.begin(f"training {self.name}", policy.rounds if isinstance(policy, Learner) else 0)

        def report(point: Mapping[str, float]) -> None:
            curve.append({"round": len(curve) + 1} | {key: float(value) for key, value in point.items()})
            pulse.meter[0] = -int(curve[-1]["round"])
            after_round()

        start = perf_counter()
        with seeded(scenario.seed, "train"):
            call(policy, "train", replace(Task.of(scenario), report=report))
        self.training_time, self.trained = perf_counter() - start, True
        self.curve = policy.curve if isinstance(policy, Learner) else curve
        earlier = NOTHING if isinstance(policy, Learner) else self.trained_on  # ours resume on one table only
        self.trained_on = earlier and earlier | History.of(scenario.training_requests)

    def saved(self, scratch: Path) -> dict[str, bytes]:
        """The model's files, with its history beside it if the format is the user's own."""
        (folder := scratch / "saved").mkdir()
        call(self.policy, "save", model := folder / self.model_name)
        if self.trained_on and not isinstance(self.policy, Learner):
            for written in list(folder.glob(f"{model.name}*")):  # a library may add a suffix of its own
                modelfile.write_history(written, self.trained_on)
        return files_in(folder)

    @property
    def model_name(self) -> str:
        return "model.safetensors" if isinstance(self.policy, Learner) else "model.bin"

    @property
    def needs_training(self) -> bool:
        return learns(self.policy) and not (isinstance(self.policy, Learner) and self.policy.curve)


def make_for_scenario(name: str, spec: Any, settings: Mapping[str, Any], scenario: Scenario) -> Prepared:
    """As `make`, for a scenario that has what the policy needs."""
    prepared = make(name, spec, settings, scenario.seed)
    if uses_training_requests(prepared.policy) and not (
        isinstance(spec, Prepared) or scenario.training_requests
    ):
        raise InputError(f"{scenario.name}: no instance is left for {name} to train on; lower requests.count")
    return prepared


def make(name: str, spec: Any, settings: Mapping[str, Any], seed: int) -> Prepared:
    """The untrained policy, or one that was given ready. This finds a wrong name or setting."""
    if isinstance(spec, Prepared):
        refuse_settings(
            name, spec.policy, {k: v for k, v in settings.items() if spec.settings.get(k, ...) != v}
        )
        return replace(spec, name=name)
    with seeded(seed, "make"):
        prepared = Prepared(name, make_policy(spec, settings), settings)
    policy = prepared.policy
    if isinstance(policy, Learner) and policy.curve:
        prepared.curve, prepared.trained_on = policy.curve, policy.trained_on
    elif getattr(policy, "trained_elsewhere", False):
        prepared.trained_on = None
    return prepared


def get_ready(
    prepared: Prepared,
    spec: Any,
    model: Path | None,
    trained_on: History | None,
    scenario: Scenario,
    pulse: Pulse,
) -> None:
    """Load the policy's model, or else train it if it learns. The user's own object is left as it is."""
    if isinstance(spec, Prepared) or not (model or prepared.needs_training):
        return
    if prepared.policy is spec:
        prepared.policy = copy.deepcopy(spec)
    if model:
        prepared.load(model, trained_on)
    else:
        prepared.train(scenario, pulse)


def learns(policy: Any) -> bool:
    """Whether it has a `train` method of its own: a torch module's only switches modes."""
    method = getattr(policy, "train", None)
    return callable(method) and not (getattr(method, "__module__", None) or "").startswith("torch.")


def uses_training_requests(policy: Any) -> bool:
    return learns(policy) or getattr(policy, "needs_training_requests", False)


def call(policy: Any, method: str, argument: Any) -> Any:
    """Call one of a policy's methods, and put down to the policy whatever unforeseen it raises."""
    try:
        return getattr(policy, method)(argument)
    except (InputError, RunError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        if isinstance(error, OSError) and isinstance(policy, Learner):
            raise
        if isinstance(error, ModuleNotFoundError) and error.name == "torch" and isinstance(policy, Learner):
            raise RunError(f"{policy.name} cannot {method}, since {NO_TORCH}") from None
        raise blame(error, f"in {method}") from error
