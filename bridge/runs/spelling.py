"""Getting each setting to its policy, however the policy's name is spelt, or else refusing it."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from bridge.runs.choice import Choice
from policies import plugins
from policies.learning import modelfile
from policies.registry import BUILT_IN, target_of
from scenarios.errors import InputError, suggest
from scenarios.loading import Overrides, ScenarioSource, split_key


class Speller:
    """Renames `policies.NAME` to the name by which a command has that policy.

    A scenario's or a sweep's file may also hold settings for other policies. There, a path may be relative to
    the file's `folder`.
    """

    def __init__(self, choices: Mapping[str, Choice], folder: Path) -> None:
        self._choices, self._folder = choices, folder
        self._keys = list(dict.fromkeys(key for choice in choices.values() for key in choice.keys))
        specs = {choice.spec for choice in choices.values() if choice.is_named}
        self._identities = {spec: _identity(spec, Path()) for spec in sorted(specs)}

    def source(self, source: ScenarioSource) -> ScenarioSource:
        document = source.document
        if not (isinstance(document.data, dict) and "policies" in document.data):
            return source
        block = self.block(document.data["policies"], document.place(["policies"]))
        return replace(source, document=replace(document, data=document.data | {"policies": block}))

    def block(self, given: Any, place: str, own: bool = False) -> Any:
        """A whole `policies:` block. One of the wrong shape is left for the scenario's check to refuse."""
        if not (isinstance(given, Mapping) and all(isinstance(each, Mapping) for each in given.values())):
            return given
        block: dict[str, dict[str, Any]] = {}
        for spelling, settings in given.items():
            earlier = block.setdefault(name := self._name(spelling, place, own), {})
            for key in earlier.keys() & settings.keys():
                if earlier[key] != settings[key]:
                    raise InputError(f"{place}: policies.{name}.{key} has two values, under two spellings")
            earlier |= settings
        return block

    def overrides(self, overrides: Overrides, place: str, own: bool) -> dict[str, Any]:
        """With `own` they were given for this very command, so each must reach one of its policies."""
        respelt = {}
        for key, value in overrides.items():
            match split_key(key):
                case ["policies"]:
                    value = self.block(value, place, own)
                case ["policies", spelling, *rest]:
                    key = ".".join(["policies", name := self._name(spelling, place, own), *rest])
                    if own and rest == ["rounds"]:
                        self._check_rounds(name, value)
            respelt[key] = value
        return respelt

    def reaches(self, key: str, policies: list[str]) -> bool:
        """Whether a respelt key is a setting of one of these policies, or of no policy at all."""
        first, *rest = split_key(key)
        return (
            first != "policies" or not rest or any(rest[0] in self._choices[each].keys for each in policies)
        )

    def _name(self, spelling: str, place: str, own: bool) -> str:
        if spelling in self._keys:
            return spelling
        for folder in (Path(), self._folder):
            meant = _identity(spelling, folder)
            matches = [spec for spec, identity in self._identities.items() if identity == meant]
            if len(matches) > 1:
                raise InputError(f"{place}: policies.{spelling} may mean {' or '.join(matches)}")
            if matches:
                return matches[0]
        known = [*self._keys, *BUILT_IN]
        if not self._is_real(spelling):
            raise InputError(f"{place}: policies.{spelling}: unknown policy; {suggest(spelling, known)}")
        if own:
            raise InputError(
                f"{place}: policies.{spelling}: that policy is not run here, so this would do nothing; "
                f"{suggest(spelling, self._keys)}"
            )
        return spelling

    def _is_real(self, spelling: str) -> bool:
        """Whether it names a policy that exists, or at least cannot be a slip for one that is run."""
        if ":" not in spelling and not spelling.endswith(".py"):
            return target_of(spelling) is not None
        if all(choice.is_ours for choice in self._choices.values()):
            return True
        meant = [_identity(spelling, folder) for folder in (Path(), self._folder)]
        return any(plugins.defines(Path(file), name) for file, name in meant)

    def _check_rounds(self, key: str, rounds: Any) -> None:
        """A model refuses any other setting itself, but takes `rounds` in case it is trained further."""
        for choice in self._choices.values():
            if key in choice.keys and choice.model and choice.is_ours:
                trained = len(modelfile.read(Path(choice.model))[0].curve)
                if rounds != trained:
                    raise InputError(
                        f"{choice.model}: the model was trained with rounds = {trained}, not {rounds}"
                    )


def _identity(spelling: str, folder: Path) -> tuple[str, str]:
    """The file and the name in it that a spelling stands for."""
    where, name = plugins.split((target_of(spelling) or spelling).replace("\\", "/"))
    file = folder / Path(where).expanduser() if where.endswith(".py") else plugins.module_file(where, folder)
    if (
        file
        and spelling.endswith(".py")
        and plugins.defines(file, "plan")
        and not plugins.defines(file, name)
    ):
        name = "plan"
    return os.path.normcase(os.path.realpath(file)) if file else where, name
