"""An iFogSim program with a seed and settings. In a study, it takes the place of a scenario."""

import hashlib
import json
import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field

from bridge.jvm.ifogsim import digest_of, find_ifogsim
from bridge.jvm.jar import zipped
from bridge.programs import bundle
from bridge.runs.engines import require_ifogsim
from scenarios.errors import InputError
from scenarios.files.atomic import replacing
from scenarios.files.validation import Block, validated
from scenarios.files.yamlfile import Document
from scenarios.loading import Overrides, check_version, split_key

VERSION = 1
"""Of the JSON file that a result keeps, and of the archive beside it."""

_CLASS = re.compile(r"(?:\w+\.)*[A-Z][\w$]*")
_SIGNS = (
    "org/fog/mobilitydata/",
    "org/fog/placement/Microservices",
    "fogbridge/ifogsim/ModulePlacementPython",
)
_MAPS = ("properties", "fields")


def _text(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float | Path) else value


def _split_by(split: Any) -> BeforeValidator:
    return BeforeValidator(lambda value: split(_text(value)) if isinstance(_text(value), str) else value)


Text = Annotated[str, BeforeValidator(_text)]
Names = Annotated[list[Text], _split_by(lambda text: [text])]


class Settings(Block):
    seed: int = Field(0, ge=0, lt=2**63)
    objective: Literal["loop_delay", "network_usage", "cost"] = "loop_delay"
    args: Annotated[list[Text], _split_by(shlex.split)] = []
    properties: dict[str, Text] = {}
    fields: dict[str, Text] = {}
    """Static fields to set before `main` runs."""
    pinned: Names | None = None
    """The modules that stay where the program's `ModuleMapping` puts them."""
    classpath: Annotated[list[Text], _split_by(lambda text: text.split(os.pathsep))] = []
    files: Names = []
    """Files and folders that the program reads, if it does not name them."""
    policies: dict[str, dict[str, Any]] = {}


@dataclass(frozen=True, eq=False)
class Program:
    name: str
    main: str
    options: Settings
    files: bundle.Bundle
    contents: str  # the digest of `files`
    seems_fixed: bool  # its classes name neither mobility nor microservices
    seems_placed: bool  # nor `ModulePlacementPython`

    notes: ClassVar[tuple[str, ...]] = ()

    @property
    def seed(self) -> int:
        return self.options.seed

    @property
    def settings(self) -> Mapping[str, Mapping[str, Any]]:
        return self.options.policies

    @property
    def inputs(self) -> dict[str, str]:
        return {self.name: self.contents}

    @cached_property
    def digest(self) -> str:
        """SHA-256 of all that a policy meets, its own settings aside."""
        options = self.options.model_dump(exclude={"policies", "classpath", "files"})
        return hashlib.sha256(
            json.dumps([self.main, self.contents, options], sort_keys=True).encode()
        ).hexdigest()

    @property
    def file_name(self) -> str:
        return f"seed-{self.seed}-{hashlib.sha256(self._saved).hexdigest()[:8]}.json"

    def write(self, folder: Path) -> None:
        """Programs share an archive of their files if those are equal."""
        folder.mkdir(parents=True, exist_ok=True)
        if not (archive := folder / _archive(self.contents)).exists():
            with replacing(archive) as scratch:
                scratch.write_bytes(zipped(self.files))
        with replacing(folder / self.file_name) as scratch:
            scratch.write_bytes(self._saved)

    @classmethod
    def read(cls, path: Path) -> "Program":
        try:
            check_version(Document(str(path), saved := json.loads(path.read_bytes())), "program", VERSION)
            saved.pop("version", None)
            files = bundle.unzipped(path.with_name(_archive(saved["contents"])))
            saved |= {
                "options": validated(Settings, saved["options"], str(path)),
                "contents": digest_of(files),
            }
            return cls(files=files, **saved)
        except (OSError, json.JSONDecodeError, KeyError, TypeError) as error:
            raise InputError(f"{path}: not a program that fogbridge saved: {error}") from None

    @cached_property
    def _saved(self) -> bytes:
        options = self.options.model_dump(mode="json")
        plain = {
            name: getattr(self, name) for name in ("name", "main", "contents", "seems_fixed", "seems_placed")
        }
        return json.dumps({"version": VERSION, **plain, "options": options}, indent=2).encode()


def is_program(source: Any, overrides: Overrides) -> bool:
    """A `.java` file, or what looks like a class's name and is no file's."""
    if not isinstance(source, str | Path):
        return False
    if (name := str(source)).endswith(".java"):
        return True
    if not _CLASS.fullmatch(name) or Path(name).is_file() or name.lower().endswith((".yaml", ".yml")):
        return False
    if "." in name or "classpath" in overrides:
        return True
    return bool((ifogsim := find_ifogsim()) and f"{bundle.EXAMPLES}.{name}" in bundle.examples(ifogsim))


class ProgramSource:
    """As a `ScenarioSource`. Its code and files are read once, whatever the seed."""

    folder = Path()

    def __init__(self, source: str | Path) -> None:
        self._source = str(source)
        self._code: dict[Any, Any] = {}
        self._bundles: dict[Any, tuple[bundle.Bundle, str]] = {}

    def check(self, overrides: Overrides) -> Settings:
        given: dict[str, Any] = {}
        for key, value in overrides.items():
            first, *rest = split_key(key)
            # The name of a property or a field may hold dots.
            *path, last = [first, ".".join(rest)] if first in _MAPS and rest else [first, *rest]
            block = given
            for part in path:
                if not isinstance(inner := block.get(part, {}), Mapping):
                    raise InputError(f"{self._source}: cannot set {key}: {part} is not a block")
                block[part] = dict(inner)
                block = block[part]
            block[last] = value
            if value is None:
                del block[last]
        return validated(Settings, given, f"settings of {self._source}")

    def load(self, overrides: Overrides, trained_on: object = None) -> Program:
        options = self.check(overrides)
        if (key := tuple(options.classpath)) not in self._code:
            self._code[key] = bundle.take_code(self._source, options.classpath, require_ifogsim())
        main, code, texts = self._code[key]
        moves, orchestrates, asks = (any(name in text for text in texts) for name in _SIGNS)
        # iFogSim's own classes read `dataset`.
        named = *options.args, *options.properties.values(), *options.fields.values(), *["dataset/"] * moves
        if (whole := (key, named, tuple(options.files))) not in self._bundles:
            files = code | bundle.take_files([*texts, *named], options.files)
            same = (each for each in self._bundles.values() if each[0] == files)
            self._bundles[whole] = next(same, None) or (files, digest_of(files))
        return Program(
            main.rpartition(".")[2],
            main,
            options,
            *self._bundles[whole],
            not (moves or orchestrates),
            not asks,
        )


def _archive(contents: str) -> str:
    return f"program-{contents[:12]}.zip"
