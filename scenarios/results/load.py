"""Load and queues over time, from what any engine reports: each request's node and response time."""

import numpy as np

from scenarios.model import UNPLACED, Floats, Ints, Scenario, Table
from scenarios.simulation.ledger import share

STEPS = 50
_DECIMALS = 9  # beyond them, running sums hold only rounding


def load_over_time(
    scenario: Scenario, plan: Ints, response_time: Floats, until: float, steps: int = STEPS
) -> Table:
    """A row for each step and node, from the scenario's start. Each figure is a mean over its step.

    `load` is the work sent to the node, over what its cores can do. `queue` counts the requests that were
    sent there and are not yet answered or dropped. `cpu_held` and the like are shares of its capacity.
    """
    topology, requests = scenario.topology, scenario.requests.take(plan != UNPLACED)
    node, taken = plan[plan != UNPLACED], np.nan_to_num(response_time[plan != UNPLACED], nan=np.inf)
    edges, step = np.linspace(0, until - scenario.start or 1, steps + 1, retstep=True)
    arrival = requests.arrival - scenario.start

    def by_step(times: Floats, amounts: Floats) -> np.ndarray:
        """steps x nodes: the sum of the amounts at those times."""
        cells = np.minimum(times // step, steps - 1).astype(np.int64) * len(topology) + node
        return np.bincount(cells, amounts, steps * len(topology)).reshape(steps, -1)

    def present(span: Floats, amounts: Floats) -> Floats:
        # Up to t, an amount a from b to e has been present for a (t - b)+ - a (t - e)+.
        area = np.zeros((steps, len(topology)))
        for times, signed in ((arrival, amounts), (arrival + span, -amounts)):
            times = np.minimum(times, edges[-1])
            begun, amount_times = by_step(times, signed).cumsum(0), by_step(times, signed * times).cumsum(0)
            area += edges[1:, None] * begun - amount_times
        return np.diff(area, axis=0, prepend=0) / step

    work = requests.length * topology.slowdown[requests.kind, node] * (arrival <= edges[-1])
    figures = {
        "load": by_step(arrival, work) / (topology.mips * topology.cores * step),
        "queue": present(taken, np.ones(len(node))),
    }
    for resource, capacity in zip(topology.resources, topology.capacity, strict=True):
        held = present(requests.duration, getattr(requests, resource))
        figures[f"{resource}_held"] = share(held, capacity)
    return {
        "time": np.repeat(edges[:-1] + step / 2, len(topology)),
        "node": np.tile(np.array(topology.names, object), steps),
        **{name: np.maximum(each, 0).round(_DECIMALS).ravel() for name, each in figures.items()},
    }
