"""A policy as the user gave it, fixed when the command starts."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from bridge.runs.prepared import Prepared
from bridge.runs.pulse import Pulse
from bridge.runs.snapshot import Snapshot, import_roots
from bridge.runs.userfiles import relative
from policies import plugins
from policies.learning import modelfile
from policies.registry import BUILT_IN, full_spec, name_of
from scenarios.errors import InputError, suggest
from scenarios.files.cache import source_digest
from scenarios.model.history import History

ORIGINAL = "original"
"""The policy that leaves an iFogSim program its own placement."""
OURS = (*BUILT_IN, ORIGINAL)

Models = Mapping[str, str | Path] | str | Path | None
"""Saved models by policy, or the only policy's."""


@dataclass(frozen=True)
class Pickled:
    """An object on its way to a worker."""

    payload: bytes


@dataclass(frozen=True, eq=False)
class Choice:
    name: str  # how results name it
    spec: Any  # a name, or from Python a function, class or object
    snapshot: Snapshot = field(default_factory=Snapshot)
    model: str | None = None  # a saved model, by its name in the snapshot
    trained_on: History | None = None  # that model's, if it is known

    @classmethod
    def of(cls, policy: Any, label: str | None = None) -> Self:
        """`policy` may be `Label=SPEC`."""
        if isinstance(policy, Prepared):
            snapshot = (policy.snapshot or Snapshot(roots=import_roots())).for_one_run()
            return cls(label or policy.name, policy, snapshot, trained_on=policy.trained_on)
        if not isinstance(policy, str):
            return cls(label or name_of(policy), policy, Snapshot(roots=import_roots()))
        before, equals, after = policy.partition("=")
        is_file = os.path.exists(plugins.split(policy)[0])
        if equals and before and os.path.basename(before) == before and not is_file:
            label, policy = before.strip(), after.strip()
        return cls(label or policy, policy, Snapshot() if policy in OURS else Snapshot.of(full_spec(policy)))

    def with_model(self, model: str | Path | None) -> Self:
        if model is None:
            return self
        if not self.snapshot.take(name := relative(model, self.snapshot.folder)):
            raise InputError(f"{model}: no such model file")
        self.snapshot.take(modelfile.history_file(Path(name)).as_posix())
        return replace(self, model=name, trained_on=modelfile.read_history(Path(model)))

    @property
    def is_named(self) -> bool:
        return isinstance(self.spec, str)

    @property
    def is_ours(self) -> bool:
        return self.is_named and self.spec in OURS

    @property
    def model_digest(self) -> str | None:
        return self.snapshot.files[self.model].digest if self.model else None

    @property
    def keys(self) -> list[str]:
        """The names that its settings go under, the most general first."""
        return list(dict.fromkeys([self.spec if self.is_named else name_of(self.spec), self.name]))

    def settings(self, by_policy: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
        return {name: value for key in self.keys for name, value in by_policy.get(key, {}).items()}

    def installed_code(self) -> str:
        """A digest of fogbridge's source, and of the policy's if it is installed, on this machine."""
        packages = list(plugins.OUR_PACKAGES)
        if self.snapshot.package:
            packages.append(Path(self.snapshot.package).stem)
        return hashlib.sha256("".join(map(source_digest, packages)).encode()).hexdigest()

    def timing(self, pulse: Pulse, subject: str) -> AbstractContextManager[None]:
        """Hold `start` or `plan` to the timeout. Ours may compile or solve there, and so have none."""
        return nullcontext() if self.is_ours else pulse.timing(subject)

    def for_one_run(self, spec: Any) -> Self:
        return replace(self, spec=spec, snapshot=self.snapshot.for_one_run())


def choices_of(policies: Iterable[Any] | Mapping[str, Any], models: Models = None) -> dict[str, Choice]:
    """By name. A mapping gives each policy a label."""
    labelled = policies.items() if isinstance(policies, Mapping) else ((None, each) for each in policies)
    choices: dict[str, Choice] = {}
    for label, policy in labelled:
        if (choice := policy if isinstance(policy, Choice) else Choice.of(policy, label)).name in choices:
            raise InputError(f"policies: '{choice.name}' is given twice")
        choices[choice.name] = choice
    for name, model in (models if isinstance(models, Mapping) else dict.fromkeys(choices, models)).items():
        if name not in choices:
            raise InputError(f"--model {name}={model}: expected POLICY=FILE; {suggest(name, choices)}")
        choices[name] = choices[name].with_model(model)
    return choices
