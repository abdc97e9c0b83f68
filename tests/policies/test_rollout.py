from dataclasses import replace

import numpy as np
import pytest

from benchmarks.families import family
from policies.interface import Task
from policies.rollout import Rollout, book, rehearsal, show
from scenarios.model import UNPLACED
from tests.helpers import play, random_scenario


@pytest.mark.parametrize("leases", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_a_rollout_shows_and_books_what_the_ledger_does(seed, leases):
    scenario = random_scenario(seed, requests=200, nodes=5, leases=leases, load=4)
    rollout, rng = Rollout.of(scenario.topology, scenario.requests), np.random.default_rng(seed)
    fits, cost = np.empty(5, bool), np.empty(5)

    def place(request, nodes):
        turn, node = scenario.requests.turn[request.row], int(rng.integers(-1, 5))
        show(rollout, turn, fits, cost)
        assert (fits == nodes.fits).all()
        assert cost == pytest.approx(nodes.cost)
        book(rollout, turn, node)
        return None if node == UNPLACED else node

    booking = play(scenario, place).booking
    assert 0 < booking.admitted < 200
    assert (rollout.plan[scenario.requests.turn] == booking.plan).all()


def test_a_fresh_rollout_has_nothing_booked():
    scenario = random_scenario(0, nodes=1, tiers=1)
    rollout = Rollout.of(scenario.topology, scenario.requests)
    assert book(rollout, 0, 0) == 0
    fresh = rollout.fresh(scenario.topology)
    assert (fresh.plan == UNPLACED).all()
    assert fresh.cpu_room == pytest.approx(scenario.topology.cpu)


@pytest.mark.parametrize(("limit", "horizon", "load"), [(4000, None, 1), (1000, None, 1), (4000, 8000, 2)])
def test_a_rehearsal_has_the_load_of_the_run(limit, horizon, load):
    task = replace(Task.of(random_scenario(1, requests=4000)), horizon=horizon)
    topology, requests = rehearsal(task, task.rng(), limit)
    assert len(requests) == limit
    expected = load * task.requests.cpu.sum() / task.topology.cpu.sum()
    assert requests.cpu.sum() / topology.cpu.sum() == pytest.approx(expected, rel=0.05)


def test_a_rehearsal_for_response_time_keeps_the_arrival_rate():
    task = Task.of(family("balancing", 4000, 1))
    _, requests = rehearsal(task, task.rng(), 1000)
    assert np.ptp(requests.arrival) == pytest.approx(np.ptp(task.requests.arrival) / 4, rel=0.1)
