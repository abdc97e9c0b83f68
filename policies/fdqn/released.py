"""The features by which the `response_time` models of version 0.1.0 judge a node."""

import numpy as np

from policies.fdqn.actions import TINY
from scenarios.model import Floats
from scenarios.request import Request
from scenarios.view import Nodes

INPUTS = 8
"""The width of such a model's first layer: the two features of declining, and then these."""


def features(request: Request, nodes: Nodes) -> Floats:
    """A row for each node that fits: its load, speed and travel, against the best among them."""
    running, backlog, travel, mips = (
        column[nodes.fits] for column in (nodes.running, nodes.backlog, nodes.travel, nodes.mips)
    )
    work = (running + 1) * request.length
    promise = work / mips + travel + TINY
    return np.column_stack(
        [
            np.minimum(np.log(promise / promise.min(initial=np.inf)), 5),
            np.log1p(running),
            np.minimum(np.log1p(backlog / (work + TINY)), 5),
            travel / promise,
            np.maximum(np.log(mips / mips.max(initial=0)), -5),
            np.full(len(mips), np.log1p(running.sum() / max(len(mips), 1))),
        ]
    )
