"""What a learner makes of a hidden `slowdown`, from nothing but response times."""

from functools import lru_cache

import numpy as np

from policies.interface import Task
from policies.learning.episodes import resample
from scenarios.model import UNPLACED, Floats
from scenarios.simulation.scoring import Scorer

_EPISODES, _REQUESTS = 4, 5000


@lru_cache(maxsize=1)
def belief_of(task: Task) -> Floats | None:
    """kinds x nodes, or None if nothing is hidden. Requests are sent at random, and some will meet no queue.

    factor = the least of (response time - travel alone) / (length / mips), among those that came back
    """
    if not task.topology.conditions.hides_slowdown:
        return None
    seen, rng = task.topology, task.rng(0, 1)
    least = np.full(seen.slowdown.shape, np.inf)
    for _ in range(_EPISODES):
        world, requests = resample(task, rng, _REQUESTS)
        requests = requests.take(requests.order)
        eligible, scorer = seen.eligible[requests.gateway, requests.tier], Scorer(world, requests)
        scorer((rng.random(eligible.shape) * eligible).argmax(axis=1)[None])
        plan, jobs = scorer.stepper.books.plan, scorer.stepper.clock.jobs
        back = (plan != UNPLACED) & (jobs["dropped"] == 0) & (requests.length > 0)
        asked, node = requests.take(back), plan[back]
        travel = 2 * seen.latency[asked.gateway, node] + asked.size / seen.throughput[asked.gateway, node]
        taken = jobs["back"][back] - asked.arrival - travel
        np.minimum.at(least, (asked.kind, node), np.maximum(taken * seen.mips[node] / asked.length, 1e-6))
    # A pair from which nothing came back is taken to be as slow as the slowest.
    return np.where(np.isfinite(least), least, least.max(where=np.isfinite(least), initial=1.0))
