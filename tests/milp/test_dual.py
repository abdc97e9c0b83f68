import numpy as np
import pytest
from scipy.optimize import linprog

from milp.bounds.dual import solve_dual
from milp.bounds.prices import capacity_prices
from milp.budget import Budget
from milp.splitting import split
from tests.helpers import random_scenario
from tests.milp.oracle import edge


def relaxation(group, cost, decline):
    """The LP by SciPy, with capacity constrained at every arrival."""
    requests, (nodes, count) = group.requests, cost.shape
    live = (requests.turn <= requests.turn[:, None]) & (requests.turn[:, None] < requests.release)
    live = np.unique(live, axis=0)
    result = linprog(
        np.append(np.nan_to_num(cost, posinf=1e6), np.full(count, decline)),
        np.vstack([np.kron(np.eye(nodes, nodes + 1), live * size) for size in group.size]),
        np.repeat([*group.topology.cpu, *group.topology.memory], len(live)),
        np.tile(np.eye(count), nodes + 1),
        np.ones(count),
    )
    return result.fun


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("load", [0.9, 1.5])
@pytest.mark.parametrize(("leases", "slack"), [(False, 1e-4), (True, 5e-3)])
def test_the_bound_reaches_the_lp_and_never_passes_it(seed, load, leases, slack):
    scenario = random_scenario(seed, requests=80, nodes=4, tiers=1, load=load, leases=leases)
    (group,) = split(scenario.topology, scenario.requests)
    exact = relaxation(group, group.cost, 20)
    assert (
        exact * (1 - slack) <= solve_dual(group, group.cost, Budget(), decline=20).value <= exact * (1 + 1e-9)
    )


def test_pricing_few_instants_still_gives_a_bound():
    scenario = random_scenario(1, requests=80, nodes=4, tiers=1, load=1.5, leases=True)
    (group,) = split(scenario.topology, scenario.requests)
    assert len(group.thinned(2).instants) < len(group.instants)
    assert solve_dual(group, group.cost, Budget(), decline=20, detail=2).value <= relaxation(
        group, group.cost, 20
    )


def test_a_full_node_is_worth_its_saving_over_the_next():
    scenario = edge([(10, 1), (10, 3), (100, 7)], [1] * 25)
    prices = capacity_prices(scenario.topology, scenario.requests)
    assert prices.capacity[0] == pytest.approx([6, 4, 0], abs=0.03)
    assert not prices.capacity[1].any()


def test_prices_follow_the_room_and_the_demand_that_are_left():
    scenario = edge([(10, 1), (10, 3), (100, 7)], [1] * 25)
    left = np.array([[2.0, 100], [10, 100], [100, 100]])
    prices = capacity_prices(scenario.topology, scenario.requests, left, copies=0.2)
    assert prices.capacity[0] == pytest.approx([2, 0, 0], abs=0.03)


def test_in_overload_the_marginal_request_pays_all_that_an_admission_is_worth():
    scenario = edge([(10, 1)], [1] * 6 + [2] * 6)
    prices = capacity_prices(scenario.topology, scenario.requests)
    assert 2 * (1 + prices.capacity[0][0]) == pytest.approx(prices.admission[2], rel=0.01)
