from dataclasses import replace

import numpy as np
import pytest

from benchmarks.families import family
from milp.gaps import grade
from policies.interface import Task
from policies.pricing.shifts import Shifts
from policies.registry import make_policy
from tests.helpers import play

SWAP = {"requests.swap_at": 0.5}
BRIEF = {"priced": {"solves": 8}, "paced": {}, "fdqn": {"rounds": 10}, "wodrl": {"rounds": 8, "effort": 0.3}}


def alarms(task, gateways):
    shifts = Shifts(task)
    return [turn for turn, gateway in enumerate(gateways.tolist()) if shifts.changed(gateway)], shifts


def booked(scenario, name, task=None):
    policy, task = make_policy(name, BRIEF[name]), task or Task.of(scenario)
    if hasattr(policy, "train"):
        policy.train(task)
    policy.start(task)
    return play(scenario, policy.place).booking


@pytest.mark.parametrize("gateways", [2, 10, 300])
def test_steady_demand_raises_no_alarm(gateways):
    scenario = family("hot", 20_000, 1, overrides={"paths.gateways": gateways})
    assert alarms(Task.of(scenario), scenario.requests.gateway)[0] == []


def test_a_swap_is_noticed_soon_and_the_training_requests_are_moved_to_match():
    task = Task.of(scenario := family("swap", 4000, 1))
    turns, shifts = alarms(task, scenario.requests.gateway)
    assert 2000 < turns[0] < 2080 and len(turns) < 10
    zipf = 1 / np.arange(10, 0, -1)
    moved = shifts.moved(task.requests, task.rng())
    assert np.bincount(moved.gateway) / 4000 == pytest.approx(zipf / zipf.sum(), abs=0.03)


def test_bursts_are_no_change_if_training_had_them_and_raise_few_alarms_if_not():
    task, rng = Task.of(family("hot", 4000, 1)), np.random.default_rng(0)
    known, bursts = rng.integers(10, size=(2, 100)).repeat(40, axis=1)
    assert alarms(replace(task, requests=replace(task.requests, gateway=known)), bursts)[0] == []
    assert 0 < len(alarms(task, np.tile(bursts, 10))[0]) < 60


@pytest.mark.parametrize("name", BRIEF)
def test_prices_follow_a_swap_that_training_did_not_have(name):
    scenario = family("swap", 3000, 2, overrides={"nodes.edge": 12, "paths.gateways": 6})
    gaps = grade(scenario, booked(scenario, name).plan)
    assert gaps.admission_gap < 0.003 and gaps.cost_gap < 0.045


@pytest.mark.parametrize(
    ("name", "horizon"), [("leases", 1000), ("overload", 1000), ("hot", None), ("hot", 400)]
)
def test_a_swap_costs_no_admissions_with_leases_overload_or_a_wrong_horizon(name, horizon):
    steady, swapped = (family(name, 1000, 1, overrides={"requests.skew": 1} | each) for each in ({}, SWAP))
    task = replace(Task.of(steady), horizon=horizon)
    assert booked(swapped, "paced", task).admitted > 0.99 * booked(steady, "paced", task).admitted
