"""A column is declared once, as a field of its table. The schema, view, export and wire follow."""

import functools
import hashlib
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from scenarios.model.arrays import frozen


@dataclass(frozen=True)
class Column:
    meaning: str
    default: float | None = None  # for a number that may be left out
    assumed: str = ""  # for a name that may be left out
    required: bool = False
    text: bool = False
    choices: tuple[str, ...] = ()  # of a name, in any letter case
    positive: bool = False
    whole: bool = False
    may_be_blank: bool = False  # a blank cell gets the default; without one, the resolver fills it in
    free: bool = False  # the user's own: numbers or text, whichever it turns out to hold
    internal: bool = False  # only fogbridge writes it, and no policy sees it
    of_paths: bool = False  # it has an entry for each gateway and node
    wire: bool = False  # the clock needs it, so Java is sent it
    since: int = 1  # the version of the scenario format that brought it


Layout = dict[str, Column]


def column(*arguments: Any, **options: Any) -> Any:
    """A dataclass field that is a `Column`. One that came after version 1 may be left out."""
    declared = Column(*arguments, **options)
    optional: dict[str, Any] = {"default": None} if declared.since > 1 else {}
    return field(metadata={"column": declared}, **optional)


@dataclass(frozen=True, eq=False)
class Columns:
    """A table of read-only arrays."""

    def __post_init__(self) -> None:
        for name, each in layout_of(type(self)).items():
            if getattr(self, name) is None:
                fill = np.full(len(self), each.default or 0, np.int64 if each.text else float)
                object.__setattr__(self, name, fill)
            frozen(getattr(self, name))

    def __len__(self) -> int:
        raise NotImplementedError

    def uses(self, name: str) -> bool:
        """Whether a column has anything but its default."""
        return bool((getattr(self, name) != (layout_of(type(self))[name].default or 0)).any())

    @functools.cached_property
    def digest(self) -> str:
        """SHA-256 of the contents. A table that version 1 could hold has the digest that it had then."""
        digest, layout = hashlib.sha256(), layout_of(type(self))
        for each in fields(self):
            value, declared = getattr(self, each.name), layout.get(each.name)
            if not declared:
                digest.update(repr(value).encode() if each.compare else b"")
            elif declared.since == 1:
                digest.update(value.tobytes())
            elif self.uses(each.name) and not declared.internal:
                digest.update(each.name.encode() + value.tobytes())
        for name, value in self._further().items():
            plain = value.tolist() if isinstance(value, np.ndarray) else value
            digest.update((name + repr(plain)).encode())
        return digest.hexdigest()

    def _further(self) -> dict[str, Any]:
        """What else the digest covers, where it is in use."""
        return {}


def layout_of(table: type) -> Layout:
    return {each.name: each.metadata["column"] for each in fields(table) if "column" in each.metadata}


def numbers(layout: Layout) -> list[str]:
    """The columns that hold a user's numbers."""
    return [name for name, each in layout.items() if not (each.text or each.internal)]


def on_the_wire(layout: Layout) -> list[str]:
    return [name for name, each in layout.items() if each.wire]
