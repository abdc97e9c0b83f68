"""The rules that offloading studies compare with: every request goes to the same kind of place."""

import numpy as np

from policies.interface import Task
from scenarios.errors import InputError
from scenarios.model import UNPLACED, Bools
from scenarios.request import Request
from scenarios.view import Nodes


class AllLocal:
    """The gateway's own machine."""

    def start(self, task: Task) -> None:
        if (task.topology.own == UNPLACED).all():
            raise InputError("all-local: no gateway has a machine of its own, which is a node with its name")

    def place(self, request: Request, nodes: Nodes) -> int | None:
        return _first(nodes.fits & nodes.local)


class _AllInTier:
    """The node of one tier with the least travel, and among those the fewest running for each core."""

    tier: str

    def start(self, task: Task) -> None:
        if task.topology.tiers.index(self.tier) not in task.topology.tier:
            raise InputError(f"all-{self.tier}: the scenario has no node of tier {self.tier}")

    def place(self, request: Request, nodes: Nodes) -> int | None:
        among, travel = nodes.fits & (nodes.tier_index == nodes.tiers.index(self.tier)), nodes.travel
        among &= travel <= travel.min(where=among, initial=np.inf) * (1 + 1e-9)
        if np.count_nonzero(among) < 2:
            return _first(among)
        return int(np.where(among, nodes.running / nodes.cores, np.inf).argmin())


class AllEdge(_AllInTier):
    tier = "edge"


class AllCloud(_AllInTier):
    tier = "cloud"


def _first(among: Bools) -> int | None:
    return node if among[node := int(among.argmax())] else None
