"""YAML without its traps: 1.2 numbers, names kept as typed, no repeated keys, no tags, bounded aliases."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from scenarios.errors import InputError
from scenarios.files.text import open_text
from scenarios.files.validation import Location
from scenarios.model import limits

_NAME_KEYS = {"name", "gateway", "node"}
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,40})")
_DECIMAL = re.compile(r"[-+]?(\.[0-9]+|(0|[1-9][0-9]*)(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_Parser = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


@dataclass
class Document:
    """Plain data, and the line on which each part of it starts."""

    source: str
    data: Any = None
    lines: dict[tuple[str | int, ...], int] = field(default_factory=dict)

    def place(self, location: Location) -> str:
        """The file and line of a part, or of the nearest part around it."""
        for length in range(len(location), 0, -1):
            if line := self.lines.get(tuple(location[:length])):
                return f"{self.source}, line {line}"
        return self.source


def read_yaml(path: Path) -> Document:
    with open_text(path) as file:
        text = file.read(limits.YAML_BYTES + 1)
    limits.check(len(text), limits.YAML_BYTES, "characters (put large tables in CSV files)", str(path))
    return parse_yaml(text, str(path))


def parse_yaml(text: str, source: str) -> Document:
    try:
        return _Builder(yaml.parse(text, _Parser), source).build()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = " (indent with spaces, not tabs)" if "\t" in "".join(text.split("\n")[line - 1 : line]) else ""
        raise InputError(f"{source}, line {line}: not valid YAML: {error.problem}{hint}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{source}: not valid YAML: {' '.join(str(error).split())}") from None


class _Builder:
    def __init__(self, events: Iterator[yaml.Event], source: str) -> None:
        self._events, self._document = events, Document(source)
        self._anchors: dict[str, tuple[Any, int]] = {}  # the value, and how many values it holds
        self._count = 0

    def build(self) -> Document:
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                if self._document.data is not None:
                    raise self._error(event, "a second YAML document; keep one to a file")
                self._document.data = self._value(event, ())
        return self._document

    def _value(self, event: Any, at: tuple[str | int, ...]) -> Any:
        before = self._count
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._error(event, f"*{event.anchor} names no finished anchor")
            value, size = self._anchors[event.anchor]
            self._add(event, size)
            return value
        self._add(event, 1)
        if len(at) > limits.YAML_DEPTH:
            raise self._error(event, f"nested deeper than the limit of {limits.YAML_DEPTH}")
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise self._error(event, f"the tag {event.tag} is not allowed; a scenario is plain data")
        if isinstance(event, yaml.ScalarEvent):
            is_time = len(at) == 3 and isinstance(at[1], int) and at[2] == "arrival"  # floats lose digits
            is_text = event.style or event.tag or is_time or (at and at[-1] in _NAME_KEYS)
            value = event.value if is_text else _typed(event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._part(item, item, (*at, index)) for index, item in enumerate(self._children())]
        else:
            value = self._mapping(at)
        if event.anchor:
            self._anchors[event.anchor] = value, self._count - before
        return value

    def _mapping(self, at: tuple[str | int, ...]) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for key in self._children():
            if not isinstance(key, yaml.ScalarEvent):
                raise self._error(key, "a key must be plain text")
            if key.value in mapping:
                raise self._error(key, f"the key '{key.value}' is repeated; keep one of them")
            mapping[key.value] = self._part(key, next(self._events), (*at, key.value))
        merged = mapping.pop("<<", [])
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, dict):
                raise InputError(f"{self._document.place((*at, '<<'))}: '<<' can only merge mappings")
            mapping = defaults | mapping
        return mapping

    def _part(self, start: Any, event: yaml.Event, at: tuple[str | int, ...]) -> Any:
        if len(at) < 3 or not isinstance(at[-2], int):  # a table's cells are found by their row
            self._document.lines[at] = start.start_mark.line + 1
        return self._value(event, at)

    def _children(self) -> Iterator[yaml.Event]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _add(self, event: yaml.Event, size: int) -> None:
        self._count += size
        if self._count > limits.YAML_VALUES:
            raise self._error(event, f"expands to more than the limit of {limits.YAML_VALUES:,} values")

    def _error(self, event: Any, cause: str) -> InputError:
        return InputError(f"{self._document.source}, line {event.start_mark.line + 1}: {cause}")


def _typed(text: str) -> Any:
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _DECIMAL.fullmatch(text) else _WORDS.get(text.lower(), text)
