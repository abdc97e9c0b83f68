"""What a policy is shown of a request: its row, and later what became of it."""

import functools
from collections import namedtuple
from collections.abc import Iterator
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from scenarios.model import Requests, Topology
from scenarios.model.columns import numbers
from scenarios.model.tables import NAMED, REQUESTS

_BLOCK = 4096


class Request(tuple[Any, ...]):
    """One row of the requests table, with its `row` number, and each name's `_index`.

    `duration` and `deadline` are infinite where the row has none. `demand` has an amount for each resource.
    """

    __slots__ = ()
    kind, kind_index = "", 0

    if TYPE_CHECKING:

        def __getattr__(self, column: str) -> Any: ...

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (self._fields, self._resources, tuple(self))


# Reading a column costs time at every decision, so those that a table does not use are the class's.
_OPTIONAL = [name for name in numbers(REQUESTS) if REQUESTS[name].since > 1]
for _name in _OPTIONAL:
    setattr(Request, _name, float(REQUESTS[_name].default or 0))


class Result(NamedTuple):
    """What became of an admitted request. Energies are joules above idle."""

    node: int
    outcome: str  # "admitted", or "dropped"
    response_time: float  # its deadline, if it was dropped
    late: bool
    energy: float
    device_energy: float
    cost: float
    objective: float


def in_order(topology: Topology, requests: Requests, first: int = 0) -> Iterator[Request]:
    """The requests in the order of decision, from a turn on."""
    labels = {"gateway": topology.gateways, "tier": topology.tiers, "kind": topology.kinds}
    named = {name: np.array(labels[name], object) for name in NAMED if name != "kind" or topology.kinds[1:]}
    own = [
        name
        for name in numbers(REQUESTS)
        if name not in _OPTIONAL or name in topology.resources or requests.uses(name)
    ]
    fields = *named, *own, *requests.extra, "row", *(f"{name}_index" for name in named)
    make = functools.partial(tuple.__new__, _class_with(fields, topology.resources))  # twice `_make`'s speed
    for start in range(first, len(requests), _BLOCK):
        rows = requests.order[start : start + _BLOCK]
        codes = [getattr(requests, name)[rows] for name in named]
        columns = [
            *(names[code] for names, code in zip(named.values(), codes, strict=True)),
            *(getattr(requests, name)[rows] for name in own),
            *(values[rows] for values in requests.extra.values()),
            rows,
            *codes,
        ]
        yield from map(make, zip(*(column.tolist() for column in columns), strict=True))


@functools.cache
def _class_with(fields: tuple[str, ...], resources: tuple[str, ...]) -> Any:
    demand = property(itemgetter(*map(fields.index, resources)))
    members = {"__slots__": (), "_resources": resources, "demand": demand}
    return type("Request", (namedtuple("Request", fields), Request), members)


def _restored(fields: tuple[str, ...], resources: tuple[str, ...], values: tuple[Any, ...]) -> Request:
    return _class_with(fields, resources)(*values)
