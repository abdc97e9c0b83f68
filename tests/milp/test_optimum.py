import _thread
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.families import family
from milp.budget import Budget
from milp.optimum import optimise
from scenarios.simulation.ledger import replay
from tests.helpers import build, random_scenario
from tests.milp.oracle import edge, exhaustive

seeds, loads = st.integers(0, 999), st.sampled_from([0.5, 0.9, 1.3, 2.5])


def solve(scenario, time_limit=60, **options):
    solution = optimise(scenario.topology, scenario.requests, time_limit, **options)
    booking = replay(scenario.topology, scenario.requests, solution.plan)
    assert (booking.plan == solution.plan).all()
    assert (booking.admitted, booking.cost) == (solution.admitted, solution.cost)
    return solution


@given(seeds, loads, st.booleans(), st.integers(1, 2))
def test_equals_exhaustive_search(seed, load, leases, tiers):
    scenario = random_scenario(seed, requests=6, load=load, leases=leases, tiers=tiers)
    solution, best = solve(scenario), exhaustive(scenario)
    assert solution.status == "optimal"
    assert solution.admitted == solution.admitted_bound == best.admitted
    assert solution.cost == pytest.approx(best.cost, rel=1e-6)
    assert solution.cost_bound <= best.cost * (1 + 1e-12)


@given(seeds, loads, st.booleans(), st.integers(0, 150))
def test_bounds_bracket_exhaustive_search_whenever_time_runs_out(seed, load, leases, looks):
    scenario = random_scenario(seed, requests=6, load=load, leases=leases, tiers=1)
    ticks = iter(range(looks, 0, -1))
    with pytest.MonkeyPatch.context() as patch:  # a clock that runs out after so many looks at it
        patch.setattr(Budget, "left", property(lambda self: next(ticks, 0)))
        solution = solve(scenario)
    best = exhaustive(scenario)
    assert solution.admitted <= best.admitted <= solution.admitted_bound
    assert solution.cost_bound <= min(best.cost, solution.cost) * (1 + 1e-12)
    if solution.status == "optimal":
        assert (solution.admitted, solution.cost) == (best.admitted, pytest.approx(best.cost, rel=1e-6))


@given(seeds, loads, st.booleans(), st.tuples(*[st.sampled_from([1e-9, 1e-3, 1, 1e9])] * 3))
def test_units_do_not_matter(seed, load, leases, units):
    scenario, (cpu, memory, money) = random_scenario(seed, requests=12, load=load, leases=leases), units
    topology, requests = scenario.topology, scenario.requests
    rescaled = replace(
        scenario,
        topology=replace(
            topology,
            cpu=topology.cpu * cpu,
            memory=topology.memory * memory,
            cpu_cost=topology.cpu_cost * money / cpu,
            memory_cost=topology.memory_cost * money / memory,
            network_cost=topology.network_cost * money,
        ),
        requests=replace(requests, cpu=requests.cpu * cpu, memory=requests.memory * memory),
    )
    before, after = solve(scenario), solve(rescaled)
    assert (after.status, after.admitted) == ("optimal", before.admitted)
    assert after.cost / money == pytest.approx(before.cost, rel=2e-6)


@given(seeds, loads, st.booleans(), st.permutations(range(5)))
def test_the_order_of_nodes_does_not_matter(seed, load, leases, order):
    scenario = random_scenario(seed, requests=12, nodes=5, load=load, leases=leases)
    columns = {column.name: getattr(scenario.topology, column.name) for column in fields(scenario.topology)}
    arrays = {name: each[..., order] for name, each in columns.items() if isinstance(each, np.ndarray)}
    before, after = solve(scenario), solve(replace(scenario, topology=replace(scenario.topology, **arrays)))
    assert (after.status, after.admitted) == ("optimal", before.admitted)
    assert after.cost == pytest.approx(before.cost, rel=2e-6)


@pytest.mark.parametrize(("over", "admitted"), [(0, 20), (5e-10, 20), (2e-9, 18), (1e-7, 18), (1e-5, 18)])
def test_room_is_judged_as_the_ledger_does(over, admitted):
    solution = solve(edge([(1, 1), (1, 2)], [0.1 * (1 + over)] * 22))
    assert (solution.status, solution.admitted) == ("optimal", admitted)


def test_a_cheaper_plan_that_overflows_within_the_solvers_tolerance_is_refused():
    scenario = edge([(1, 1), (2, 5)], [0.3, 0.5, 0.5000001, 0.4])
    solution = solve(scenario)
    assert (solution.status, solution.cost) == ("optimal", pytest.approx(exhaustive(scenario).cost, rel=1e-6))


def test_many_equal_requests_are_proven_where_the_lp_bound_is_too_high():
    solution = solve(edge([(1, cost) for cost in range(1, 21)], [0.35] * 1000))
    assert (solution.status, solution.admitted) == ("optimal", 40)
    assert solution.cost == pytest.approx(0.7 * sum(range(1, 21)))


def test_a_lease_frees_its_room_at_the_instant_it_ends():
    leases = [{"cpu": 1, "arrival": 0.1, "duration": 0.2}, {"cpu": 1, "arrival": 0.3, "duration": 1}]
    solution = solve(edge([(1, 1)], [*leases, {"cpu": 1, "arrival": 1.2}]))
    assert (solution.status, solution.admitted) == ("optimal", 2)


def test_free_nodes_and_nothing_to_admit_are_optimal():
    free, nothing = solve(edge([(1, 0), (1, 0)], [0.4, 0.4, 0.6, 0.6, 0.9])), solve(edge([(1, 1)], [2, 3]))
    assert (free.status, free.admitted, free.cost, free.gap) == ("optimal", 4, 0, 0)
    assert (nothing.status, nothing.admitted_bound, nothing.cost_bound) == ("optimal", 0, 0)


def test_a_tier_without_nodes_admits_nothing():
    rows = [{"tier": tier, "cpu": 0.5, "memory": 0.5} for tier in ("edge", "cloud")]
    solution = solve(build([{"name": "e", "tier": "edge", "cpu": 1, "memory": 1}], rows))
    assert (solution.status, solution.plan.tolist()) == ("optimal", [0, -1])


@pytest.mark.parametrize(
    ("name", "gap"), [("tight", 1e-3), ("hot", 2e-3), ("overload", 2e-2), ("leases", 2e-2)]
)
def test_thousands_of_requests_are_certified_and_repeat(name, gap):
    scenario = family(name, 3000, seed=1)
    first = solve(scenario, 600, gap=gap)
    assert first.admitted == first.admitted_bound
    assert 0 <= first.gap <= gap
    with ThreadPoolExecutor(1) as pool:
        assert (pool.submit(solve, scenario, 600, gap=gap).result().plan == first.plan).all()


def test_no_time_at_all_still_gives_a_plan_and_says_it_is_unproven():
    solution = solve(family("hot", 300, seed=1), 0)
    assert solution.status == "bounded"
    assert solution.admitted > 250


def test_with_no_time_to_compile_the_prices_still_give_a_fair_plan(monkeypatch):
    monkeypatch.setattr(Budget, "nearly_spent", True)
    monkeypatch.setattr("milp.search.annealers.compiled", lambda group: False)
    monkeypatch.setattr("milp.search.annealers.Annealer.KERNEL", None)
    assert solve(family("hot", 3000, seed=1)).gap < 0.04


def test_ctrl_c_returns_the_best_plan_after_bounds_that_only_tightened():
    seen = []

    def watch(bounds):
        seen.append(bounds)
        if bounds.admitted == 3000 and bounds.gap < 0.01:
            _thread.interrupt_main()

    solution = solve(family("hot", 3000, seed=1), 600, progress=watch)
    assert (solution.interrupted, solution.status) == (True, "bounded")
    assert solution.gap < 0.01
    assert [each.cost_bound for each in seen] == sorted(each.cost_bound for each in seen)
