"""A generated `slowdown`: how well each server suits each kind of request."""

from collections.abc import Sequence

import numpy as np

from scenarios.errors import InputError
from scenarios.model import Ints, Table, limits, stream
from scenarios.sources.generators.values import Positive, Uniform


class SlowdownBlock(Uniform):
    """A factor for each kind and each node that is not a device, with a uniform logarithm."""

    low: Positive


def draw_slowdown(block: SlowdownBlock, kinds: Sequence[str], servers: Ints, seed: int, source: str) -> Table:
    """The first of the `kinds` is that of requests with none, which are not slowed."""
    if len(kinds) < 2:
        raise InputError(f"{source}: no request has a kind; generated ones get them from `kinds: 4`")
    if not len(servers):
        raise InputError(f"{source}: it is drawn for servers, and every node is a device")
    limits.check(len(kinds) * len(servers), limits.FACTORS, "kinds x nodes", source)
    # factor = low x (high / low)^u, with u uniform in [0, 1)
    u = np.concatenate([stream(seed, f"slowdown.{kind}").random(len(servers)) for kind in kinds[1:]])
    return {
        "kind": np.repeat(np.arange(1, len(kinds)), len(servers)),
        "node": np.tile(servers, len(kinds) - 1),
        "factor": block.low * (block.high / block.low) ** u,
    }
