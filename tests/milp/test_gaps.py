import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.families import family
from milp import together
from milp.gaps import grade, reference, response_time_bound
from policies.rules import blind
from policies.rules import scores as rules
from scenarios.model import UNPLACED
from tests.helpers import build, play, random_scenario
from tests.milp.oracle import edge, feasible_bookings


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FOGBRIDGE_CACHE", str(tmp_path))
    return tmp_path


@given(st.integers(0, 999), st.sampled_from([0.6, 1.5]), st.booleans(), st.integers(0, 10**6))
def test_gaps_are_exact_on_tiny_instances(seed, load, leases, pick):
    scenario = random_scenario(seed, requests=6, load=load, leases=leases)
    bookings = feasible_bookings(scenario)
    chosen = bookings[pick % len(bookings)]
    most = max(each.admitted for each in bookings)
    least = min(
        each.cost for each in bookings if ((each.plan == UNPLACED) == (chosen.plan == UNPLACED)).all()
    )
    result = grade(scenario, chosen.plan)
    assert (result.admitted_bound, result.cost_bound) == (most, pytest.approx(least, rel=1e-6))
    assert result.admission_gap == (1 - chosen.admitted / most if most else 0)
    assert result.cost_gap == pytest.approx(chosen.cost / least - 1 if least else 0, abs=1e-5)
    assert (result.admission_uncertainty, result.cost_uncertainty) == (0, pytest.approx(0, abs=1e-5))


@pytest.mark.parametrize("name", ["hot", "overload", "leases"])
def test_no_policy_beats_the_bounds(name):
    scenario = family(name, 1500, seed=2)
    plans = [
        play(scenario, place).booking.plan for place in (rules.cheapest, rules.best_fit, blind.Random().place)
    ]
    for plan in [*plans, reference(scenario).plan]:
        result = grade(scenario, plan)
        assert 0 <= result.admission_uncertainty <= result.admission_gap
        assert 0 <= result.cost_uncertainty <= result.cost_gap
    assert result.admission_gap < 0.002
    assert result.cost_gap < 0.02
    if name != "leases":
        assert result.cost_uncertainty == pytest.approx(result.cost_gap)


def test_turning_requests_away_does_not_look_cheap():
    result = grade(edge([(1, 1), (9, 3)], [1, 1, 1, 1]), np.array([1, -1, -1, -1]))
    assert (result.admission_gap, result.cost_gap) == (0.75, pytest.approx(2))


def test_zero_cost_and_nothing_admitted():
    scenario = edge([(1, 0), (1, 1)], [1])
    free, dear, none = (grade(scenario, np.array([node])) for node in (0, 1, UNPLACED))
    assert (free.cost_gap, dear.cost_gap, dear.cost_uncertainty) == (0, math.inf, 0)
    assert (none.admission_gap, none.cost_gap) == (1, 0)
    assert grade(edge([(1, 1)], [2]), np.array([UNPLACED])).admission_gap == 0


def test_a_plan_that_uses_the_ledgers_tolerance_does_not_beat_the_bound():
    result = grade(edge([(1, 1), (1, 1000)], [0.5, 0.5 + 9e-10, 0.1]), np.array([0, 0, 1]))
    assert 0 <= result.cost_gap < 1e-6


def test_the_cache_serves_any_plan_of_the_same_set_and_survives_damage(cache, monkeypatch):
    scenario = family("hot", 2000, seed=3)
    cheapest, nearest = (play(scenario, place).booking.plan for place in (rules.cheapest, rules.nearest))
    assert ((cheapest == UNPLACED) == (nearest == UNPLACED)).all()
    cold = grade(scenario, nearest)
    for damage, path in zip((slice(0), slice(-30), slice(20, None)), cache.rglob("*.zip"), strict=True):
        path.write_bytes(path.read_bytes()[damage])
    assert grade(scenario, cheapest).cost_bound == cold.cost_bound
    monkeypatch.setattr(together, "narrow_all", None)
    assert grade(scenario, nearest) == cold


def test_runs_at_once_on_a_cold_cache_agree(cache):
    scenario = family("overload", 2000, seed=3)
    plan = play(scenario, rules.cheapest).booking.plan
    with ThreadPoolExecutor(3) as pool:
        assert len(set(pool.map(grade, [scenario] * 3, [plan] * 3))) == 1


def test_a_search_cut_short_is_true_and_is_not_cached(cache):
    scenario = family("hot", 2000, seed=3)
    plan = play(scenario, rules.cheapest).booking.plan
    hurried = grade(scenario, plan, time_limit=0)
    assert not list(cache.rglob("*.zip"))
    assert hurried.cost_gap - hurried.cost_uncertainty <= grade(scenario, plan).cost_gap < hurried.cost_gap


def test_response_time_bound_is_each_request_alone_on_its_best_node():
    nodes = [
        {"name": name, "tier": "edge", "cpu": cpu, "memory": 9, "mips": mips}
        for name, cpu, mips in (("slow", 9, 1000), ("fast", 1, 4000))
    ]
    paths = [{"gateway": "g", "node": node["name"], "latency": 0.1, "bandwidth": 2} for node in nodes]
    rows = [
        {"tier": "edge", "cpu": cpu, "memory": 1, "length": 2000, "response_size": 1} for cpu in (1, 2, 1)
    ]
    scenario = build(nodes, rows, paths)
    assert response_time_bound(scenario, np.array([0, 0, -1])) == pytest.approx(0.7 + (0.5 + 2) / 2)
    assert math.isnan(response_time_bound(scenario, np.full(3, UNPLACED)))


def test_no_run_responds_sooner_than_the_bound():
    scenario = family("balancing", 500, seed=1)
    played = play(scenario, rules.soonest)
    assert 0 < response_time_bound(scenario, played.booking.plan) < np.nanmean(played.timing.response_time)


def test_leases_in_overload_leave_little_slack():
    scenario = family(
        "leases", 3000, 1, None, {"nodes.load": dict.fromkeys(("cloud", "medium", "edge"), 1.1)}
    )
    result = grade(scenario, play(scenario, rules.cheapest).booking.plan)
    assert result.cost_uncertainty < 0.02 < result.cost_gap
