"""Groups that are too large for one table. With a tiny allowance of memory, small ones are treated so."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.families import family
from milp.bounds.bracket import Bracket
from milp.bounds.dual import solve_dual
from milp.bounds.sampled import Sample
from milp.budget import Budget
from milp.group import Costs
from milp.search.narrowing import Effort, narrow
from milp.splitting import split
from policies.rules.scores import cheapest
from scenarios.loading import from_document, load_scenario
from scenarios.model import UNPLACED
from scenarios.simulation.ledger import candidates, cost_matrix
from tests.helpers import offloading_document, play, random_scenario
from tests.milp.oracle import exhaustive


def narrowed(group, rounds=1):
    bracket = Bracket(group)
    narrow(bracket, Effort(rounds=rounds), Budget())
    return bracket


def one_tier(name, requests, nodes, load):
    return family(name, requests, 1, None, {"nodes": {"cloud": 0, "medium": 0, "edge": nodes, "load": load}})


@pytest.mark.parametrize("seed", range(3))
def test_blocks_hold_every_allowed_pair_once_with_its_cost(seed):
    scenario = from_document(offloading_document(seed, requests=60))
    expected = np.where(
        candidates(scenario.topology, scenario.requests),
        cost_matrix(scenario.topology, scenario.requests),
        np.inf,
    )
    found, visits = np.full(expected.shape, np.inf), np.zeros(len(expected))
    for group in split(scenario.topology, scenario.requests):
        for rows, nodes in replace(group, most_cells=20).blocks():
            found[np.ix_(group.rows[rows], group.nodes[nodes])] = group.cost_of(rows, nodes)
            visits[group.rows[rows]] += 1
    assert (found == expected).all()
    assert (visits == np.isfinite(expected).any(axis=1)).all()


@settings(max_examples=25)
@given(st.integers(0, 999), st.sampled_from([0.6, 1.3, 2.5]), st.booleans(), st.integers(0, 600))
def test_bounds_bracket_exhaustive_search_whenever_time_runs_out(seed, load, leases, looks):
    scenario = random_scenario(seed, requests=6, load=load, leases=leases, tiers=1)
    groups = [replace(group, most_cells=8) for group in split(scenario.topology, scenario.requests)]
    ticks = iter(range(looks, -9999, -1))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Budget, "left", property(lambda self: next(ticks, -9999)))
        brackets = [narrowed(group) for group in groups]
    best = exhaustive(scenario)
    assert sum(each.best.admitted for each in brackets) <= best.admitted
    assert sum(each.admitted_bound for each in brackets) >= best.admitted
    assert sum(each.cost_bound for each in brackets) <= best.cost * (1 + 1e-12)


@pytest.mark.parametrize(("name", "load"), [("hot", 0.9), ("overload", 1.25), ("leases", 0.7)])
def test_a_sample_comes_close_to_the_whole_table(name, load):
    scenario = one_tier(name, 2000, 20, load)
    (group,) = split(scenario.topology, scenario.requests)
    whole, sampled = narrowed(group), narrowed(replace(group, most_cells=30_000))
    assert "cost" not in vars(sampled.group)
    assert whole.best.admitted <= sampled.admitted_bound <= 1.01 * sampled.best.admitted
    assert sampled.best.cost <= 1.1 * sampled.cost_bound
    if sampled.best.admitted <= whole.best.admitted:
        assert sampled.cost_bound <= whole.best.cost


def test_a_sample_still_bounds_nodes_that_are_full():
    scenario = one_tier("overload", 4000, 40, 1.25)
    admitted = play(scenario, cheapest).booking.plan != UNPLACED
    (group,) = split(scenario.topology, scenario.requests, admitted)
    best = solve_dual(group, group.cost, Budget(), decline=np.inf).value
    for pairs in (3000, 4000, 5000, 6000):
        sample = Sample(group, pairs, Budget())
        assert 0.93 * best < sample.prove(sample.search(np.inf, 120)).value < 1.001 * best


def test_other_costs_are_read_in_blocks_too():
    scenario = one_tier("tight", 500, 10, 0.8)
    costs = Costs("by node", lambda requests, nodes: np.outer(requests.length, 1 + nodes))
    (group,) = split(scenario.topology, scenario.requests, costs=costs)
    whole, sampled = narrowed(group), narrowed(replace(group, most_cells=4000))
    assert sampled.best.cost == pytest.approx(group.requests.length @ (1 + sampled.best.plan))
    assert 0.9 * whole.best.cost <= sampled.cost_bound <= whole.best.cost


def test_devices_that_reach_few_nodes_take_no_table_of_all_pairs():
    scenario = load_scenario("offloading", overrides={"nodes.device.count": 1000, "requests.count": 30_000})
    tracemalloc.start()
    try:
        brackets = [narrowed(group) for group in split(scenario.topology, scenario.requests)]
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert sum(each.best.admitted for each in brackets) == 30_000
    assert peak < 8 * 30_000 * 1000 / 2
