from dataclasses import replace

import numpy as np
import pytest

from benchmarks.families import family
from milp.gaps import grade
from policies.fdqn import FDQN
from policies.fdqn.fills import FULLEST, PROGRESS
from policies.interface import Task
from policies.rules.scores import cheapest
from scenarios.loading import from_document
from scenarios.simulation.ledger import Outcome
from tests.helpers import build, offloading_document, play, random_scenario


def trained(scenario, **settings):
    (learner := FDQN(prices=False, **settings)).train(Task.of(scenario))
    return learner


def booked(learner, scenario, **changes):
    learner.start(replace(Task.of(scenario), **changes))
    return play(scenario, learner.place).booking


def test_it_starts_as_cheapest_and_learns_a_look_ahead_that_holds_on_other_nodes():
    hot, other = family("hot", 2000, 1), family("hot", 2000, 2, overrides={"nodes.edge": 12})
    assert (booked(trained(hot, rounds=0), hot).plan == play(hot, cheapest).booking.plan).all()
    learner = trained(hot, rounds=10)
    for scenario in (hot, other):
        ours, greedy = (
            grade(scenario, each.plan)
            for each in (booked(learner, scenario), play(scenario, cheapest).booking)
        )
        assert ours.admission_gap < 0.003 and ours.cost_gap < 0.25 * greedy.cost_gap


def test_a_trials_return_is_what_the_requests_that_it_pushes_elsewhere_lose():
    """Each pays 2 more on the dear node, which is twice the spread of costs. That node has room to spare."""
    nodes = [
        {"name": "cheap", "tier": "edge", "cpu": 500, "memory": 500, "cpu_cost": 1, "memory_cost": 0},
        {"name": "dear", "tier": "edge", "cpu": 1e6, "memory": 1e6, "cpu_cost": 3, "memory_cost": 0},
    ]
    replay = trained(build(nodes, [{"tier": "edge", "cpu": 1, "memory": 1}] * 1000), rounds=1).agents.replay
    rows = replay.rows[0, : replay.stored[0]]
    returns, progress, fill = rows[:, 1], (rows[:, 2 + PROGRESS] + 1) / 2, (rows[:, 2 + FULLEST] + 1) / 2
    on_cheap, on_dear = (fill > 0.01) & (progress < 0.3), (fill < 0.001) & (progress > 0.01)
    assert on_cheap.sum() > 30 and returns[on_cheap] == pytest.approx(-2, rel=0.05)
    assert on_dear.sum() > 30 and not returns[on_dear].any()


def test_a_resumed_training_equals_an_unbroken_one(tmp_path):
    scenario = random_scenario(2, requests=150, gateways=3, leases=True)
    trained(scenario, rounds=2).save(tmp_path / "model")
    (resumed := FDQN(rounds=3)).load(tmp_path / "model")
    resumed.train(Task.of(scenario))
    np.testing.assert_equal(resumed.arrays(), trained(scenario, rounds=3).arrays())


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(3))
def test_with_gpus_unlimited_nodes_and_a_run_that_overruns_it_names_only_nodes_that_fit(seed):
    scenario = replace(from_document(offloading_document(seed)), objective="cost")
    learner = trained(scenario, rounds=2)
    assert np.isfinite(learner.agents.replay.rows).all()
    assert set(booked(learner, scenario, horizon=5).outcome) <= {Outcome.ADMITTED, Outcome.DECLINED}
