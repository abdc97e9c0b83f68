"""The columns of the three tables: which are names, which are numbers, and what may be left out."""

import math
from dataclasses import dataclass
from typing import Any

from scenarios.model import TIERS


@dataclass(frozen=True)
class Column:
    meaning: str
    default: float | None = None  # for a number that may be left out
    assumed: str = ""  # for a name that may be left out
    required: bool = False
    text: bool = False
    positive: bool = False
    may_be_blank: bool = False  # a blank cell gets the default; without one, the resolver fills it in
    internal: bool = False  # only fogbridge writes it


Layout = dict[str, Column]

NODES: Layout = {
    "name": Column("Unique among the nodes.", required=True, text=True),
    "tier": Column("Default: edge.", text=True, assumed="edge"),
    "cpu": Column("Capacity, in the unit of the requests' cpu.", required=True, positive=True),
    "memory": Column("Capacity. May be left out if no request needs memory.", positive=True),
    "cpu_cost": Column("Cost of one unit of CPU.", 1),
    "memory_cost": Column("Cost of one unit of memory.", 0),
    "mips": Column("Processor speed, MI/s.", 1000, positive=True),
    "idle_power": Column(
        "W while nothing runs. Default: 80, or busy_power if that is less.", may_be_blank=True
    ),
    "busy_power": Column(
        "W while anything runs. Default: 110, or idle_power if that is more.", may_be_blank=True
    ),
}
PATHS: Layout = {
    "gateway": Column("The gateways are those named here.", required=True, text=True),
    "node": Column("A node's name.", required=True, text=True),
    "latency": Column("One way, s.", 0),
    "bandwidth": Column("Gb/s.", 1, positive=True),
    "distance": Column("km.", 1),
    "hops": Column("Hop count.", 1),
    "network_cost": Column("Cost of one Gb of response.", 0),
}
REQUESTS: Layout = {
    "gateway": Column("May be left out if there is one gateway.", text=True),
    "tier": Column("May be left out if all nodes are of one tier.", text=True),
    "cpu": Column("CPU held.", required=True),
    "memory": Column("Memory held.", 0),
    "response_size": Column("Gb.", 0),
    "arrival": Column("s.", 0),
    "length": Column("Work, MI.", 1000),
    "duration": Column(
        "How long the room is held, s. Blank: to the end.", math.inf, positive=True, may_be_blank=True
    ),
    "instance_key": Column("In resolved tables: which instance of a trace this is.", 0, internal=True),
}
IDLE_POWER, BUSY_POWER = 80.0, 110.0
REMARKS = (
    "index",
    "id",
    "row",
    "request",
    "#",
    "no",
    "no.",
    "unnamed:_0",
    "note",
    "notes",
    "comment",
    "comments",
)
"""Columns that any table may have, and that are not read."""


def rows_schema(layout: Layout) -> dict[str, Any]:
    """The JSON Schema of a table given as a list of rows."""
    properties: dict[str, Any] = {name: {} for name in ("id", "notes", "comment")}
    for name, column in layout.items():
        if column.internal:
            continue
        number = {"type": "number", "exclusiveMinimum" if column.positive else "minimum": 0}
        kind = {"enum": list(TIERS)} if name == "tier" else {} if column.text else number
        properties[name] = {"description": column.meaning, **kind}
    required = [name for name, column in layout.items() if column.required]
    row = {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
    return {"type": "array", "minItems": 1, "items": row}
