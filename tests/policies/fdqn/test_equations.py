"""Each equation of the paper against numbers worked by hand."""

import math
from types import SimpleNamespace

import numpy as np
import pytest

from policies.fdqn import equations
from policies.fdqn.agents import Agents
from policies.fdqn.availability import Sight
from policies.fdqn.local import Round, play
from policies.fdqn.settings import PaperSettings
from scenarios.simulation.ledger import Books
from tests.helpers import build

EDGE = 2


def scenario(*requests):
    nodes = [
        {"name": "cloud", "tier": "cloud", "cpu": 100, "memory": 100, "cpu_cost": 0.05},
        {"name": "edge", "tier": "edge", "cpu": 10, "memory": 10, "cpu_cost": 1},
    ]
    paths = [
        {"gateway": "g", "node": "cloud", "bandwidth": 100, "distance": 100, "hops": 100},
        {"gateway": "g", "node": "edge", "bandwidth": 1, "distance": 5, "hops": 2},
        {"gateway": "h", "node": "cloud", "bandwidth": 100, "distance": 50, "hops": 100},
    ]
    rows = [{"gateway": "g", "tier": "edge", "cpu": 1, "memory": 1} | row for row in requests or [{}]]
    return build(nodes, rows, paths)


def played(*requests, draws=(0.0, 0.9), epsilon_decay=0.0):
    """One agent with a share of 5 CPU and 4 memory on each node. The default draws explore the edge node."""
    made, turns = scenario(*requests), len(requests)
    agents = Agents.new(1, [4, 2], turns, np.random.default_rng(0))
    agents.networks.flat[:] = [0] * 8 + [1, 0]  # the network prefers the cloud
    now = Round(
        states=np.arange(4 * turns, dtype=np.float32).reshape(turns, 4),
        following=np.roll(np.arange(turns), -1),
        held=np.ones(turns),
        agent_of=np.zeros(2, np.int64),
        draws=np.tile(draws, (turns, 1)),
        standing=equations.standing_reward(made.topology, np.array([0, -0.25]), PaperSettings()),
        sight=Sight.of(made.topology, np.zeros(2), np.ones((1, 2)), np.ones(3), agents.networks),
        asked=np.zeros((1, 2, 2)),
        scores=np.zeros(1),
        capacity_weight=1.0,
        epsilon_decay=epsilon_decay,
        epsilon_min=0.0,
    )
    books = Books.of(made.topology, made.requests)._replace(room=np.array([[5.0, 5.0], [4.0, 4.0]]))
    play(now, books, agents.networks, agents.replay, 0, turns)
    return SimpleNamespace(**now._asdict(), room=books.room.T[None]), agents.replay.rows[0]


def test_eqs_6_and_7_deduct_only_what_succeeds():
    now, _ = played({"cpu": 2, "memory": 3}, {"cpu": 1, "memory": 2}, {"tier": "cloud"}, {"cpu": 0.5})
    assert now.room[0].tolist() == [[5, 4], [5 - 2 - 0.5, 4 - 3 - 1]]
    assert now.asked[0].tolist() == [[0, 0], [2 + 1 + 0.5, 3 + 2 + 1]]


def test_a_lease_gives_its_share_back():
    now, _ = played({"cpu": 4, "arrival": 0, "duration": 1}, {"cpu": 3, "arrival": 1, "duration": 9})
    assert now.room[0, 1].tolist() == [2, 3]


def test_eq_8_adds_the_five_terms_and_the_score_adds_the_rewards():
    now, transitions = played({"cpu": 2, "memory": 3}, {"tier": "cloud", "cpu": 3, "memory": 1.5})
    right = math.log(3 + 1 + 1, 5) - 0.25 + 0.05 + 1 + 4
    wrong = -1 - math.exp(0.5) - 0.25 + 0.05 + 1 - 4
    assert transitions[0].tolist() == pytest.approx([1, right, 0, 1, 2, 3, 4, 5, 6, 7])
    assert transitions[1, 1] == pytest.approx(wrong)
    assert now.scores[0] == pytest.approx(right + wrong)


@pytest.mark.parametrize(
    ("weight", "expected"),
    [("attraction_weight", -0.25), ("energy_weight", 0.05), ("path_weight", 1), ("latency_weight", 1)],
)
def test_each_weight_scales_its_own_term(weight, expected):
    weights = {name: 0 for name in PaperSettings.model_fields if name.endswith("_weight")} | {weight: 10}
    reward = equations.standing_reward(scenario().topology, np.array([0, -0.25]), PaperSettings(**weights))
    assert reward[0, EDGE, 1] == pytest.approx(10 * expected)


@pytest.mark.parametrize(
    ("cpu", "memory", "expected"),
    [
        (14, 10, 3 * 2),
        (0, 0, 0),
        (-0.5, 9, -2.648721),
        (9, -0.25, -2.284025),
        (-0.5, -0.25, -3.117000),
        (-1e9, -1e9, -3.718282),
    ],
)
def test_eq_9(cpu, memory, expected):
    assert equations.capacity_reward(np.array([cpu, memory], float), 3.0) == pytest.approx(expected)


def test_eq_10():
    assert equations.energy_reward(scenario().topology) == pytest.approx([1, 0.05 / 1])


def test_eq_11():
    by_hand = np.array([[100 / (100 * 100), 1 / (2 * 5)], [100 / (100 * 50), 0]])
    assert equations.path_reward(scenario().topology) == pytest.approx(by_hand / 0.1)


def test_eq_12():
    reward = equations.latency_reward(scenario().topology, 2, 7)
    assert reward.tolist() == [[[2, -7], [-7, -7], [-7, 2]], [[2, -7], [-7, -7], [-7, -7]]]


def test_epsilon_is_the_chance_of_exploring_and_falls_at_each_step():
    _, transitions = played({}, {}, {}, {}, draws=(0.6, 0.9), epsilon_decay=0.25)
    assert transitions[:, 0].tolist() == [1, 1, 0, 0]


def test_attraction_falls_on_an_overloaded_node_and_recovers_on_an_idle_one():
    load = np.array([[[1.0, 0.1], [0.1, 0.2], [9, 9], [0, 0]], [[0.5, 0.1], [0.1, 0.2], [9, 9], [0, 0]]])
    after = equations.next_attraction(np.array([-0.2, -0.2, -0.95, -0.05]), load, 0.1)
    assert after == pytest.approx([-0.25, -0.14, -1, 0])


def test_shares_follow_demand_and_add_up_to_the_node():
    load = np.array([[[1.5, 0.4]], [[0.5, 0.2]]])
    shares = equations.next_shares(load, np.array([0.25, 0.75]))
    assert shares[:, 0] == pytest.approx(np.array([[0.75, 0.4 + 0.1], [0.25, 0.2 + 0.3]]))
