"""Episodes to train on, resampled from the training requests."""

from dataclasses import replace

import numpy as np

from policies.interface import Task, world_of
from scenarios.model import Requests, Topology
from scenarios.model.tables import UNLIMITED

Episode = tuple[Topology, Requests]
_HELD_OUT = 4000


def held_out(task: Task) -> Episode:
    """The one episode that no round trains on or selects by."""
    return resample(task, task.rng(0, 2), _HELD_OUT)


def resample(task: Task, rng: np.random.Generator, limit: int) -> Episode:
    """At most `limit` rows like the training requests, at the load that the run will have.

    Arrivals keep their times and the other columns are drawn with replacement. A longer run is thinned, and
    capacities shrink with it. For a timed objective a stretch is cut out, which keeps the arrival rate.
    The topology is the true one, for a stepper to play on: a policy may see it only `as_seen`.
    """
    topology, requests = world_of(task), task.requests
    # Leases set the load themselves, however long the run is.
    run = len(requests) if requests.leased else task.horizon or len(requests)
    if not task.objective.timed:
        count = min(limit, run)
        turns = np.sort(rng.choice(len(requests), count, replace=count > len(requests)))
        share = count / run
    else:
        count = min(limit, run, len(requests))
        turns = np.arange(count) + rng.integers(len(requests) - count + 1)
        share = 1.0 if requests.leased else count / run
    drawn = requests.take(rng.integers(len(requests), size=count))
    return topology.with_capacity(
        np.where(topology.capacity < UNLIMITED, share, 1) * topology.capacity
    ), replace(drawn, arrival=requests.arrival[requests.order[turns]])
