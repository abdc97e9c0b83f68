"""Estimates and amounts as numbers between 0 and 1. They are compiled, because every step needs them."""

import numpy as np

from scenarios.model import Bools, Floats
from scenarios.simulation.jit import inner_kernel


@inner_kernel
def fill_merit(out: np.ndarray, estimate: Floats, eligible: Bools) -> None:
    """merit = the best eligible estimate / this node's: 1 for the best, and 0 if it is not eligible."""
    best = np.inf
    for node in range(len(out)):
        if eligible[node]:
            best = min(best, estimate[node])
    for node in range(len(out)):
        out[node] = 0.0 if not eligible[node] else best / estimate[node] if estimate[node] > 0 else 1.0


@inner_kernel
def fill_shares(out: np.ndarray, free: Floats, demand: tuple[float, ...], whole: Floats) -> None:
    """A row for each resource's free share, and then one for the share of each that the request needs."""
    for resource in range(len(free)):
        for node in range(out.shape[1]):
            out[resource, node] = min(free[resource, node] / whole[resource, node], 1)
            out[len(free) + resource, node] = min(demand[resource] / whole[resource, node], 1)
