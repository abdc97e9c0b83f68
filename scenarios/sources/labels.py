"""The names in a text column, and their numbers. A name that is refused raises ValueError."""

from collections.abc import Iterable

import numpy as np

from scenarios.errors import suggest
from scenarios.model import Ints
from scenarios.model.tables import ANY, TIERS


class Labels:
    """Numbers names in order of first mention. Once it is `closed`, a new name is a mistake."""

    def __init__(self, names: Iterable[str] = (), closed: bool = False) -> None:
        self._codes, self.closed = {name: code for code, name in enumerate(dict.fromkeys(names))}, closed

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self._codes)

    def __len__(self) -> int:
        return len(self._codes)

    def __call__(self, name: str) -> int:
        if self.closed and name not in self._codes:
            raise ValueError(f"is unknown; {suggest(name, self._codes)}")
        return self._codes.setdefault(name, len(self._codes))

    def codes_in(self, order: Iterable[str]) -> Ints:
        """Per number, the name's place in another order; -1 if that leaves it out."""
        place = {name: code for code, name in enumerate(order)}
        return np.array([place.get(name, -1) for name in self._codes], np.int64)


class Tiers(Labels):
    """The labels of nodes come first. What requests name may also be `any`, or several labels."""

    def __init__(self) -> None:
        super().__init__(TIERS)

    @property
    def labels(self) -> list[str]:
        return [name for name in self.names if name != ANY and "/" not in name]

    @property
    def settled(self) -> tuple[str, ...]:
        """In an order that the order of the requests does not change."""
        return *self.labels, *sorted(set(self.names) - set(self.labels))

    def of_node(self, name: str) -> int:
        if "/" in name or name.casefold() == ANY:
            raise ValueError("is not one tier; only a request may name several")
        return self(name.casefold())

    def of_request(self, name: str) -> int:
        parts, labels = {part.strip() for part in name.casefold().split("/")}, self.labels
        if not name or ANY in parts:
            return self(ANY)
        for part in sorted(parts.difference(labels)):
            raise ValueError(f"is unknown; {suggest(part, [*labels, ANY])}")
        return self("/".join(sorted(parts)))
