"""A critic's policy in a real run. It decides with the same kernel as in training."""

import itertools
from collections.abc import Callable

from policies.learning.critic import Critic, choose
from policies.learning.outlook import Outlook
from scenarios.request import Request
from scenarios.simulation.jit import entry_point
from scenarios.view import Nodes

Placer = Callable[[Request, Nodes], int]
"""Gives a node's index, or `UNPLACED`."""


def placer(outlook: Outlook, critic: Critic) -> Placer:
    turns, decide = (
        itertools.count(),
        entry_point(choose, outlook, critic, (0, 0, 0, 0.0, 0.0, 0.0, 0.0, 0.0)),
    )

    def place(request: Request, nodes: Nodes) -> int:
        outlook.fits[:] = nodes.fits
        outlook.running[:], outlook.backlog[:], outlook.coming[:] = nodes.load
        if outlook.weights.cost:
            outlook.cost[:] = nodes.cost
        sizes = request.length, request.input_size, request.response_size, request.arrival, request.deadline
        return decide(outlook, critic, (next(turns), request.gateway_index, request.kind_index, *sizes))

    return place
