import numpy as np
import pytest

from policies.wodrl.auction import LEVELS
from policies.wodrl.balancing import Balancing
from policies.wodrl.pricing import Pricing
from policies.wodrl.tables import Schedule, estimate, new_tables
from scenarios.model import UNPLACED
from scenarios.simulation.ledger import cost_matrix
from tests.helpers import build, play, random_scenario


@pytest.mark.parametrize("kind", [Pricing, Balancing])
@pytest.mark.parametrize("leases", [False, True])
def test_every_whale_of_a_population_plays_as_it_does_in_a_real_run(kind, leases):
    scenario = random_scenario(1, requests=300, nodes=8, gateways=3, leases=leases, load=3 if leases else 1.2)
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


def test_an_idle_node_is_worth_the_discounted_sum_of_what_it_would_save():
    """Only the slow node has room, and every request would take 3 units less on the fast one."""
    nodes = [
        {"name": "fast", "tier": "edge", "cpu": 0.5, "memory": 1e6, "mips": 4000},
        {"name": "slow", "tier": "edge", "cpu": 1e6, "memory": 1e6, "mips": 1000},
    ]
    rows = [
        {"tier": "edge", "cpu": 1, "memory": 1, "length": 100, "arrival": 10 * (1 + t)} for t in range(200)
    ]
    problem, table = learnt(Balancing, build(nodes, rows), 0.25)
    gamma = 0.25 ** (1 / 2)
    fast, slow = (table[cell : cell + LEVELS - 1] for cell in problem.layout)
    assert fast == pytest.approx(3 * gamma / (1 - gamma), rel=0.01)
    assert slow == pytest.approx(0, abs=1e-6)
