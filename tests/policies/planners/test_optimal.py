import json

import pytest

from benchmarks.families import family
from milp.gaps import reference
from milp.optimum import optimise
from policies.planners.optimal import optimal
from policies.planners.problem import Problem
from scenarios.loading import load_scenario
from tests.helpers import fogbridge, random_scenario
from tests.policies.planners.support import played


@pytest.mark.parametrize("leases", [False, True])
def test_replays_the_solvers_optimum_whatever_the_order_of_arrival(leases):
    scenario = random_scenario(5, requests=16, load=1.5, leases=leases)
    booking = played(scenario, optimal(Problem(scenario))).booking
    solution = optimise(scenario.topology, scenario.requests)
    assert booking.admitted == solution.admitted < 16
    assert booking.cost == pytest.approx(solution.cost, rel=1e-6)


def test_small_is_replayed_at_its_proven_optimum():
    scenario = load_scenario("small")
    solution = reference(scenario)
    assert solution.status == "optimal"
    assert played(scenario, optimal(Problem(scenario))).booking.cost == solution.cost


@pytest.mark.ifogsim
def test_ifogsim_reproduces_the_solvers_cost(tmp_path):
    done = fogbridge("run", "small", "--policy", "optimal", "--engine", "ifogsim", "--out", tmp_path)
    assert done.returncode == 0, done.stderr
    scenario, summary = load_scenario("small"), json.loads((tmp_path / "summary.json").read_bytes())
    assert summary["cost"] == pytest.approx(optimise(scenario.topology, scenario.requests).cost, rel=1e-6)


def test_a_large_plan_is_replayed_whole_from_the_cache_too():
    scenario = family("overload", 2000, seed=4)
    solved = reference(scenario)
    booking = played(scenario, optimal(Problem(scenario))).booking
    assert (booking.plan == solved.plan).all()
    assert booking.cost == solved.cost
    assert reference(scenario).cost_bound == solved.cost_bound
