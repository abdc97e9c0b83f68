"""fogbridge run small --policy examples/my_policy.py:place"""

import numpy as np

from scenarios.view import Nodes, Request


def place(request: Request, nodes: Nodes, caution: float = 0.5) -> int | None:
    """The cheapest node that fits, where a fuller node counts as dearer."""
    if not nodes.fits.any():
        return None
    fullness = 1 - nodes.free_cpu / nodes.cpu
    return int(np.where(nodes.fits, nodes.cost * (1 + caution * fullness), np.inf).argmin())
