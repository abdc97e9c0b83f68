"""A column is declared once, as a field of its table. The schema, view, export and wire follow."""

from dataclasses import dataclass, field, fields
from typing import Any


@dataclass(frozen=True)
class Column:
    meaning: str
    default: float | None = None  # for a number that may be left out
    assumed: str = ""  # for a name that may be left out
    required: bool = False
    text: bool = False
    choices: tuple[str, ...] = ()  # of a name, in any letter case
    positive: bool = False
    may_be_blank: bool = False  # a blank cell gets the default; without one, the resolver fills it in
    internal: bool = False  # only fogbridge writes it, and no policy sees it
    of_paths: bool = False  # it has an entry for each gateway and node
    wire: int = 0  # its place, from 1, among those that Java is sent


Layout = dict[str, Column]


def column(*arguments: Any, **options: Any) -> Any:
    """A dataclass field that is a `Column`."""
    return field(metadata={"column": Column(*arguments, **options)})


def layout_of(table: type) -> Layout:
    return {each.name: each.metadata["column"] for each in fields(table) if "column" in each.metadata}


def numbers(layout: Layout) -> list[str]:
    """The columns that hold a user's numbers."""
    return [name for name, each in layout.items() if not (each.text or each.internal)]


def on_the_wire(layout: Layout) -> list[str]:
    return sorted((name for name in layout if layout[name].wire), key=lambda name: layout[name].wire)
