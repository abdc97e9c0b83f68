"""What the tests of the clock share."""

import numpy as np

from tests.helpers import offloading_document

_TIMES = ("arrival", "deadline", "duration", "latency", "length", "input_size", "response_size", "delay")


def in_tenths(value, key=None):
    """A document of round numbers with 0.1 s for each 0.125 s, so that its ties hold only up to rounding."""
    if isinstance(value, dict):
        return {name: in_tenths(each, name) for name, each in value.items()}
    if isinstance(value, list):
        return [in_tenths(each) for each in value]
    return round(value * 0.8, 9) if value and key in _TIMES else value


def document_of(seed, **keys):
    """In turn: no ties, exact ties, and ties up to rounding."""
    document = offloading_document(seed, ties=seed % 3 > 0, **keys)
    return in_tenths(document) if seed % 3 == 2 else document


def scatter(request, nodes):
    """Any eligible node, whatever the load, and the same one each time. A few requests are declined."""
    rng = np.random.default_rng(request.row)
    return None if rng.random() < 0.05 else int(rng.choice(np.flatnonzero(nodes.eligible)))
