"""What `fdqn-paper` is shown of each node, and what that is worth."""

import numpy as np
import pytest

from benchmarks.families import family
from policies.fdqn import PaperFDQN
from policies.interface import Task
from tests.helpers import build, play

NODES = [
    {"name": "a", "tier": "edge", "cpu": 10, "memory": 20, "cpu_cost": 1},
    {"name": "b", "tier": "cloud", "cpu": 40, "memory": 40, "cpu_cost": 0.1},
]
PATHS = [
    {"gateway": gateway, "node": node, "bandwidth": bandwidth, "distance": distance, "hops": 3}
    for gateway, node, bandwidth, distance in [("g", "a", 1, 2), ("g", "b", 100, 200), ("h", "a", 10, 20)]
]


def shown(*requests):
    """Node a's row for each request, when both gateways have half of each node and always choose a."""
    usual = {"gateway": "g", "tier": "edge", "cpu": 1, "memory": 2}
    rows = [usual | {"arrival": turn} | row for turn, row in enumerate(requests)]
    scenario = build(NODES, rows, PATHS, training_requests=[usual, usual | {"gateway": "h"}])
    learner, task, seen = PaperFDQN(rounds=0), Task.of(scenario), []
    learner.train(task)
    learner.agents.silence()
    learner.attraction[0], learner.shares[:], learner.agents.replay.stored[:] = -0.25, 0.5, 1
    learner.start(task)

    def place(request, nodes):
        assert learner.place(request, nodes) == 0
        seen.append(learner._sight.rows[0, 4:].copy())
        return 0

    play(scenario, place)
    return np.array(seen)


def cpu_left(*requests):
    squashed = shown(*requests)[:, 0]
    return pytest.approx(squashed / (1 - abs(squashed)), abs=1e-4)


def test_an_action_has_the_figures_of_section_iv_b():
    own, other = shown({}, {"gateway": "h", "tier": "cloud"})
    assert own[:4] == pytest.approx([4 / (4 + 1), 4 / 10, 8 / (8 + 2), 8 / 10])
    assert own[4:] == pytest.approx([1, 0, 0, 0, -0.25, 1])
    assert other[4:] == pytest.approx([1, 0.5, 0.5, 0, -0.25, 0])


def test_in_a_run_a_gateway_counts_down_its_own_share_by_what_is_admitted():
    assert cpu_left({"cpu": 2}, {"gateway": "h"}, {"cpu": 11}, {}) == [3, 4, 3 - 11, 2]


def test_a_lease_gives_its_share_back_in_a_run():
    assert cpu_left({"cpu": 3, "duration": 2}, {}, {}) == [2, 1, 3]


def test_a_share_is_no_more_than_the_node_has_left():
    assert cpu_left({"cpu": 8, "gateway": "h"}, {}) == [-3, 1]


def test_agents_that_see_availability_avoid_the_full_nodes_that_blind_ones_choose():
    scenario = family("tight", 2000, 1, overrides={"paths.gateways": 1, "nodes.edge": 8, "nodes.medium": 4})
    task, admitted = Task.of(scenario), []
    for availability in (True, False):
        learner = PaperFDQN(rounds=12, update_every=4, epsilon_decay=2e-4, availability=availability)
        learner.train(task)
        learner.start(task)
        admitted.append(play(scenario, learner.place).booking.admitted / 2000)
    assert admitted[0] > 0.95 > 0.85 > admitted[1]
