import numpy as np
import pytest

from scenarios.model import UNPLACED
from scenarios.simulation.stepper import Stepper, finish, look, reset, show, step
from tests.helpers import play, random_scenario


@pytest.mark.parametrize("leases", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_compiled_it_shows_books_and_times_what_a_run_does_and_again_after_a_reset(seed, leases):
    scenario = random_scenario(seed, requests=200, nodes=5, leases=leases, load=4)
    requests, rng = scenario.requests, np.random.default_rng(seed)
    stepper = Stepper.of(scenario.topology, requests, timed=True)
    fits, running, (cost, backlog, coming) = np.empty(5, bool), np.empty(5, int), np.empty((3, 5))

    def place(request, nodes):
        turn, node = requests.turn[request.row], int(rng.integers(-1, 5))
        show(stepper, turn, fits, cost)
        look(stepper.clock, stepper.past, stepper.books.plan, turn, running, backlog, coming)
        np.testing.assert_equal(
            (fits, cost, running, backlog), (nodes.fits, nodes.cost, nodes.running, nodes.backlog)
        )
        step(stepper, turn, node)
        return None if node == UNPLACED else node

    for _ in range(2):
        played = play(scenario, place)
        finish(stepper.clock, stepper.books.plan)
        assert 0 < played.booking.admitted < 200
        np.testing.assert_equal(stepper.books.plan[requests.turn], played.booking.plan)
        np.testing.assert_equal(
            stepper.clock.jobs["back"][requests.turn] - requests.arrival, played.timing.response_time
        )
        reset(stepper)
