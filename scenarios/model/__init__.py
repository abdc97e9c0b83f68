"""A resolved scenario: validated tables as read-only arrays, whatever they were made from."""

from scenarios.model.arrays import Bools, Floats, Ints, Table, frozen, stream
from scenarios.model.objective import Objective
from scenarios.model.scenario import Scenario
from scenarios.model.tables import UNPLACED, Requests, Topology

__all__ = [
    "UNPLACED",
    "Bools",
    "Floats",
    "Ints",
    "Objective",
    "Requests",
    "Scenario",
    "Table",
    "Topology",
    "frozen",
    "stream",
]
