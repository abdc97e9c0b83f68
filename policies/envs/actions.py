"""What an RL agent's actions mean: one for each of a list of nodes, and last one that declines."""

from typing import Any

import numpy as np

from scenarios.errors import InputError, suggest
from scenarios.model import Bools, Ints, Topology
from scenarios.request import Request
from scenarios.view import Nodes

ACTIONS = ("all", "reachable")


def reachable(nodes: Nodes) -> Ints:
    """The nodes that this gateway has a route to: its own machine, and then the others by latency."""
    order = np.lexsort((nodes.latency, ~nodes.local))
    return order[nodes.route[order]]


class Actions:
    """With "all", action k is node k. With "reachable" it is the k-th of `reachable(nodes)`.

    The mask offers to decline a request that fits only if `decline` is true.
    """

    def __init__(self, topology: Topology, which: str, decline: bool) -> None:
        if which not in ACTIONS:
            raise InputError(f"actions: '{which}' is unknown; {suggest(str(which), ACTIONS)}")
        self.in_table_order, self._decline = which == "all", decline
        self.width = len(topology) if self.in_table_order else int(topology.route.sum(axis=1).max())
        """How many actions are nodes. A gateway that reaches fewer has spare ones, which decline."""
        self._by_gateway: dict[int, Ints] = {}

    def offered(self, request: Request, nodes: Nodes) -> Any:
        """An index into any of `nodes`' arrays: the node of each action."""
        if self.in_table_order:
            return slice(None)
        if request.gateway_index not in self._by_gateway:
            self._by_gateway[request.gateway_index] = reachable(nodes)
        return self._by_gateway[request.gateway_index]

    def mask(self, request: Request, nodes: Nodes) -> Bools:
        mask, fits = np.zeros(self.width + 1, bool), nodes.fits[self.offered(request, nodes)]
        mask[: len(fits)], mask[-1] = fits, self._decline or not fits.any()
        return mask

    def node(self, action: int, request: Request, nodes: Nodes) -> int | None:
        """The action as a policy's answer."""
        if not 0 <= action <= self.width:
            raise ValueError(
                f"action {action} is neither a node (0 to {self.width - 1}) nor {self.width}, to decline"
            )
        if self.in_table_order:
            return action if action < self.width else None
        offered = self.offered(request, nodes)
        return int(offered[action]) if action < len(offered) else None
