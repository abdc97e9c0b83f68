"""What the tests of planners share."""

import numpy as np

from policies.planners.plans import replaying
from tests.helpers import build, play


def played(scenario, plan):
    return play(scenario, replaying(plan, len(scenario.requests), len(scenario.topology)))


def batch(times, **keys):
    """A scenario from a matrix of run times, requests x nodes."""
    return build(
        [{"name": f"n{node}", "mips": 1, "queue": "fifo"} for node in range(len(times[0]))],
        [{"kind": f"k{row}", "length": 1} for row in range(len(times))],
        slowdown=[
            {"kind": f"k{row}", "node": f"n{node}", "factor": float(time)}
            for (row, node), time in np.ndenumerate(times)
        ],
        **{"objective": "makespan"} | keys,
    )
