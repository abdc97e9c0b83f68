"""From a policy's name to a policy that is ready to run: made, and then loaded or trained."""

import copy
import random
import shutil
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
from tqdm import tqdm

from bridge import sources
from policies.interface import Task
from policies.learner import Learner
from policies.plugins import entry_points
from policies.registry import BUILT_IN, make_policy, name_of
from scenarios.episode import blame
from scenarios.errors import InputError, RunError, suggest
from scenarios.files.text import sha256_of
from scenarios.model import Scenario, stream
from scenarios.results import write_csv

Curve = list[dict[str, float]]


@dataclass(frozen=True)
class Choice:
    """A policy as the user gave it."""

    spec: Any  # a name, or from Python a function, class or object
    model: Path | None = None
    folder: Path | None = None  # a copy of its source, to use in place of the original

    @property
    def name(self) -> str:
        return name_of(self.spec)

    def make(self, scenario: Scenario) -> Any:
        """The untrained policy. This finds a wrong name or setting, and costs little."""
        seed_globals(scenario.seed, "make")
        policy = make_policy(self.spec, scenario, folder=self.folder)
        if self.model and not hasattr(policy, "load"):
            raise InputError(f"{self.model}: {self.name} has no load method, so it takes no model")
        if self.model and not self.model.exists():
            raise InputError(f"{self.model}: no such model file")
        if self.needs_training_requests(policy) and not len(scenario.training_requests):
            raise InputError(
                f"{scenario.name}: no instance is left for {self.name} to train on; lower requests.count"
            )
        return policy

    def needs_training_requests(self, policy: Any) -> bool:
        return learns(policy) or self.spec == "priced"

    def keep(self, stage: Path) -> dict[str, str]:
        """Copy the user's source and model into a result folder. Returns their digests."""
        digests = {}
        if isinstance(self.spec, str) and self.spec not in BUILT_IN:
            sources.unpack(sources.gather(self.spec, self.folder), stage / sources.saved_at(self.spec))
            digests[self.spec] = sources.digest(self.spec, self.folder)
        if self.model and self.model.is_file():
            (stage / self.kept_model).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(self.model, stage / self.kept_model)
            digests[str(self.model)] = sha256_of(self.model)
        return digests

    @property
    def kept_model(self) -> str:
        return f"models/{sources.folder_name(self.name)}/{self.model.name if self.model else ''}"


@dataclass
class Prepared:
    """A policy that is ready to run, on this scenario or another that it fits."""

    name: str
    policy: Any
    curve: Curve = field(default_factory=list)
    training_time: float = 0.0
    trained: bool = False
    saw_training_requests: bool = False

    def save(self, folder: Path) -> None:
        """Write the learning curve, and the model if it was trained here and can be saved."""
        if self.curve:
            keys = dict.fromkeys(key for point in self.curve for key in point)
            write_csv(folder / "curve.csv", {key: [point.get(key) for point in self.curve] for key in keys})
        if self.trained and hasattr(self.policy, "save"):
            call(self.policy, "save", folder / model_name(self.policy))


def model_name(policy: Any) -> str:
    return "model.safetensors" if isinstance(policy, Learner) else "model.bin"


def learns(policy: Any) -> bool:
    """Whether it has a `train` method of its own: a torch module's only switches modes."""
    method = getattr(policy, "train", None)
    return callable(method) and not (getattr(method, "__module__", None) or "").startswith("torch.")


def check_settings(scenario: Scenario, choices: list[Choice], also_known: Iterable[str] = ()) -> None:
    """Refuse settings for a policy that does not exist, and any policy that cannot be made."""
    known = [*BUILT_IN, *also_known, *(choice.name for choice in choices)]
    for name in scenario.settings:
        if name not in known and ":" not in name and not name.endswith(".py") and name not in entry_points():
            raise InputError(f"{scenario.name}: policies.{name}: unknown policy; {suggest(name, known)}")
    for choice in choices:
        if not isinstance(choice.spec, Prepared):
            policy = choice.make(scenario)
            if choice.model and isinstance(policy, Learner):
                policy.load(choice.model)
                policy.start(Task.of(scenario))


def prepare(choice: Choice, scenario: Scenario, progress: bool = False) -> Prepared:
    if isinstance(choice.spec, Prepared):
        return choice.spec
    policy = choice.make(scenario)
    prepared = Prepared(choice.name, policy, saw_training_requests=choice.needs_training_requests(policy))
    if choice.model:
        call(policy, "load", choice.model)
    elif learns(policy) and not (isinstance(policy, Learner) and policy.curve):
        if policy is choice.spec:  # the user's own object is left as it is, for the next seed
            prepared.policy = copy.deepcopy(policy)
        train(prepared, scenario, progress)
    if isinstance(prepared.policy, Learner):
        prepared.curve = prepared.policy.curve
    return prepared


def train(
    prepared: Prepared, scenario: Scenario, progress: bool, after_round: Callable[[], None] | None = None
) -> None:
    policy = prepared.policy
    prepared.curve = list(policy.curve) if isinstance(policy, Learner) else []
    total = policy.rounds if isinstance(policy, Learner) else None
    label = f"training {prepared.name}"
    with tqdm(
        total=total, initial=len(prepared.curve), desc=label, unit="round", disable=not progress
    ) as bar:

        def report(point: Mapping[str, float]) -> None:
            prepared.curve.append(
                {"round": len(prepared.curve) + 1} | {k: float(v) for k, v in point.items()}
            )
            bar.set_postfix({key: point[key] for key in ("score",) if key in point}, refresh=False)
            bar.update()
            if after_round:
                after_round()

        seed_globals(scenario.seed, "train")
        start = perf_counter()
        call(policy, "train", replace(Task.of(scenario), report=report))
        prepared.training_time, prepared.trained = perf_counter() - start, True


def call(policy: Any, method: str, argument: Any) -> None:
    """Call one of a policy's methods, and put down to the policy whatever unforeseen it raises."""
    try:
        getattr(policy, method)(argument)
    except (InputError, RunError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        if isinstance(error, OSError) and isinstance(policy, Learner):
            raise
        raise blame(error, f"in {method}") from error


def seed_globals(seed: int, stage: str) -> None:
    """Seed the libraries' global generators, so that a policy that uses them repeats too."""
    seed = int(stream(seed, f"globals to {stage}").integers(2**32))
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002 - this is the generator that users' code draws from
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
