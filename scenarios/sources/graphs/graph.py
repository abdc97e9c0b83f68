"""What a topology file holds, in the form that the rule for columns takes."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from scenarios.files.cells import Cells, heading
from scenarios.model import Table

Record = Mapping[str, Any]


@dataclass
class Part:
    """The nodes or the links."""

    places: list[str]  # of each row, for a message
    own: Sequence[Record]  # the file's attributes
    derived: dict[str, Sequence[Any]]  # our columns, in our units, for where the user maps no other
    used: Mapping[str, Sequence[str]]  # by derived column, the attributes that it came from
    remarks: dict[str, str] = field(default_factory=dict)  # by derived column, what is said if it is used

    def cells(self, source: str) -> Cells:
        titles = {heading(key): key for record in self.own for key in record}
        evened = [{heading(key): value for key, value in record.items()} for record in self.own]
        columns: dict[str, Sequence[str]] = {name: [text(row.get(name)) for row in evened] for name in titles}
        return Cells(source, columns, lambda row: f"{source}, {self.places[row]}", titles=titles)


@dataclass
class Graph:
    nodes: Part
    links: Part
    gateways: list[str] = field(default_factory=list)  # if the format says where requests enter
    directed: bool = False
    positions: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # as in `Scenario`


def text(value: Any) -> str:
    return "" if value is None else str(value)


def merge_links(links: Table, directed: bool) -> tuple[Table, str]:
    """One link for each pair of places, with the least latency; and what is to be said of that."""
    groups: dict[frozenset[str], list[int]] = {}
    for row, ends in enumerate(zip(links["from"], links["to"], strict=True)):
        if ends[0] != ends[1]:
            groups.setdefault(frozenset(ends), []).append(row)
    latency = links.get("latency", np.zeros(len(links["from"])))
    bandwidth = links.get("bandwidth", np.ones(len(latency)))
    kept = [min(rows, key=lambda row: latency[row]) for rows in groups.values()]
    merged = {name: values[kept] for name, values in links.items()}
    merged["bandwidth"] = np.zeros(len(kept))
    for index, rows in enumerate(groups.values()):
        each_way: dict[str, float] = defaultdict(float)
        for row in rows:
            each_way[links["from"][row] if directed else ""] += bandwidth[row]
        merged["bandwidth"][index] = min(each_way.values())
    if len(kept) == len(latency):
        return merged, ""
    return merged, (
        f"{len(latency):,} edges make {len(kept):,} links: parallel ones add their bandwidth, "
        "opposite ones keep the lesser, and loops are left out"
    )
