from dataclasses import replace

import numpy as np
import pytest

from benchmarks.families import family
from policies.interface import Task
from policies.learning.episodes import resample
from tests.helpers import random_scenario


@pytest.mark.parametrize(("limit", "horizon", "load"), [(4000, None, 1), (1000, None, 1), (4000, 8000, 2)])
def test_a_rehearsal_has_the_load_of_the_run(limit, horizon, load):
    task = replace(Task.of(random_scenario(1, requests=4000)), horizon=horizon)
    topology, requests = resample(task, task.rng(), limit)
    assert len(requests) == limit
    expected = load * task.requests.cpu.sum() / task.topology.cpu.sum()
    assert requests.cpu.sum() / topology.cpu.sum() == pytest.approx(expected, rel=0.05)


def test_a_rehearsal_for_response_time_keeps_the_arrival_rate():
    task = Task.of(family("balancing", 4000, 1))
    _, requests = resample(task, task.rng(), 1000)
    assert np.ptp(requests.arrival) == pytest.approx(np.ptp(task.requests.arrival) / 4, rel=0.1)
