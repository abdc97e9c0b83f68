import json

import pytest

from benchmarks.families import family
from milp.optimum import optimise
from policies.planners.optimal import Optimal
from scenarios.loading import load_scenario
from tests.helpers import fogbridge, play, random_scenario


@pytest.mark.parametrize("leases", [False, True])
def test_replays_the_solvers_optimum_whatever_the_order_of_arrival(leases):
    scenario = random_scenario(5, requests=16, load=1.5, leases=leases)
    booking = play(scenario, Optimal(scenario).place).booking
    solution = optimise(scenario.topology, scenario.requests)
    assert booking.admitted == solution.admitted < 16
    assert booking.cost == pytest.approx(solution.cost, rel=1e-6)


def test_small_is_replayed_at_its_proven_optimum():
    scenario = load_scenario("small")
    policy = Optimal(scenario)
    assert policy.solution.status == "optimal"
    assert play(scenario, policy.place).booking.cost == policy.solution.cost


@pytest.mark.ifogsim
def test_ifogsim_reproduces_the_solvers_cost(tmp_path):
    done = fogbridge("run", "small", "--policy", "optimal", "--engine", "ifogsim", "--out", tmp_path)
    assert done.returncode == 0, done.stderr
    scenario, summary = load_scenario("small"), json.loads((tmp_path / "summary.json").read_bytes())
    assert summary["cost"] == pytest.approx(optimise(scenario.topology, scenario.requests).cost, rel=1e-6)


def test_a_large_plan_is_replayed_whole_from_the_cache_too():
    scenario = family("overload", 2000, seed=4)
    solved, recalled = Optimal(scenario), Optimal(scenario)
    booking = play(scenario, recalled.place).booking
    assert (booking.plan == solved.solution.plan).all()
    assert booking.cost == solved.solution.cost
    assert recalled.solution.cost_bound == solved.solution.cost_bound
