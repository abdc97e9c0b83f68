from dataclasses import replace

import numpy as np
import pytest

from policies.learning.trials import CHOICE
from policies.wodrl.offloading import Offloading
from policies.wodrl.pricing import Pricing
from policies.wodrl.sarsa import learn_expected
from policies.wodrl.tables import Schedule, estimate, new_tables
from scenarios.model import UNPLACED
from scenarios.simulation.ledger import cost_matrix
from tests.helpers import build, play, random_scenario


@pytest.mark.parametrize("kind", [Pricing, Offloading])
@pytest.mark.parametrize("leases", [False, True])
def test_every_whale_of_a_population_plays_as_it_does_in_a_real_run(kind, leases):
    scenario = random_scenario(1, requests=300, nodes=8, gateways=3, leases=leases, load=3 if leases else 1.2)
    scenario = scenario if kind is Pricing else replace(scenario, objective="response_time")
    topology, requests, rng = scenario.topology, scenario.requests, np.random.default_rng(0)
    problem = kind(topology, requests, len(requests))
    table, whales = rng.normal(size=problem.cells), rng.uniform(-1, 1, (4, problem.dimensions))
    plays = problem.play(requests, table, whales)
    assert len(np.unique(plays.plans, axis=0)) == len(whales)
    dearest = (cost_matrix(topology, requests) * topology.eligible[requests.gateway, requests.tier]).max(
        axis=1
    )
    for whale, plan, total in zip(whales, *plays, strict=True):
        place = problem.placer(table, whale)
        real = play(scenario, lambda *seen, place=place: None if (node := place(*seen)) == UNPLACED else node)
        assert real.booking.plan[requests.order].tolist() == plan.tolist()
        cost = real.booking.cost + dearest[real.booking.plan == UNPLACED].sum()
        assert total == pytest.approx(cost if kind is Pricing else np.nansum(real.timing.response_time))


def learnt(kind, scenario, discount):
    problem, rng = (
        kind(scenario.topology, scenario.requests, len(scenario.requests)),
        np.random.default_rng(0),
    )
    tables = new_tables(2, problem.cells)
    for _ in range(30):
        problem.learn_from(scenario.requests, tables, Schedule(0.0, discount, 5.0), rng)
    return problem, estimate(tables)


def test_the_price_of_a_scarce_node_is_about_the_cost_that_it_saves():
    """By duality, room on the full cheap node is worth the difference in cost: two standard deviations."""
    nodes = [
        {"name": "cheap", "tier": "edge", "cpu": 500, "memory": 1e6, "cpu_cost": 1, "memory_cost": 0},
        {"name": "dear", "tier": "edge", "cpu": 5000, "memory": 1e6, "cpu_cost": 3, "memory_cost": 0},
    ]
    _, table = learnt(Pricing, build(nodes, [{"tier": "edge", "cpu": 1, "memory": 1}] * 1000), 0.5)
    cheap, dear = -table.reshape(2, 2).sum(axis=1)
    assert cheap - dear == pytest.approx(2, rel=0.15)


def test_expected_sarsa_learns_each_choice_against_the_epsilon_greedy_expectation():
    """Scores of 1, 3 and 2 turned out as 2, 2 and 2. The policy takes the first with chance 0.7 + 0.1."""
    choices = np.zeros((1, 3), CHOICE)
    choices["cell"], choices["first"], choices["known"] = [0, 2, 4], 1, [1, 3, 2]
    tables = new_tables(1, 6)
    learn_expected(tables, Schedule(0.3, 0.0, 1.0), choices, np.array([[-1.0, 1.0, 0.0]]))
    assert estimate(tables)[::2] == pytest.approx(np.array([-1, 1, 0]) - (0.8 * -1 + 0.1 * 1 + 0.1 * 0))
