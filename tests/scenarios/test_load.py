import numpy as np
import pytest

from scenarios.loading import from_document
from scenarios.results.load import load_over_time
from tests.helpers import build, offloading_document, play


def test_load_queue_and_room_worked_by_hand():
    requests = [
        {"arrival": 10, "length": 3000, "cpu": 1, "duration": 1},
        {"arrival": 11, "length": 1000, "cpu": 2},
        {"arrival": 12, "cpu": 9},
    ]
    scenario = build([{"name": "n", "cpu": 4, "mips": 1000, "queue": "fifo"}], requests)
    played = play(scenario, lambda *_: 0)  # the first is there from 0 to 3 s, the second from 1 to 4 s
    table = load_over_time(scenario, played.booking.plan, played.timing.response_time, 14, steps=2)
    figures = [table[name].tolist() for name in ("time", "load", "queue", "cpu_held")]
    assert figures == [[1, 3], [2, 0], [1.5, 1.5], [0.375, 0.5]]


@pytest.mark.parametrize("seed", range(3))
def test_each_nodes_queue_obeys_littles_law(seed):
    scenario, rng = from_document(offloading_document(seed)), np.random.default_rng(seed)
    played = play(
        scenario, lambda _, nodes: rng.choice(np.flatnonzero(nodes.fits)) if nodes.fits.any() else None
    )
    plan, timing, count = played.booking.plan, played.timing, len(scenario.topology)
    queue = load_over_time(scenario, plan, timing.response_time, timing.end)["queue"].reshape(-1, count)
    spent = np.bincount(plan[plan >= 0], timing.response_time[plan >= 0], count)
    assert spent.any() and queue.mean(axis=0) * (timing.end - scenario.start) == pytest.approx(
        spent, abs=1e-6
    )
