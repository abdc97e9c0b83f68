import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenarios.simulation.ledger import Outcome, replay
from tests.helpers import build, random_scenario


def outcomes(scenario, plan):
    booking = replay(scenario.topology, scenario.requests, np.array(plan))
    return [Outcome(code).name.lower() for code in booking.outcome]


def test_cost_is_equation_1():
    scenario = build(
        [{"name": "a", "cpu": 9, "memory": 9, "cpu_cost": 2, "memory_cost": 3}],
        [{"cpu": 1, "memory": 2, "response_size": 4}],
        [{"gateway": "g", "node": "a", "network_cost": 5}],
    )
    assert replay(scenario.topology, scenario.requests, np.array([0])).cost == 1 * 2 + 2 * 3 + 4 * 5


def test_each_failure_has_its_reason_and_holds_nothing():
    nodes = [{"name": "a", "cpu": 2}, {"name": "b", "cpu": 9, "tier": "cloud"}, {"name": "c", "cpu": 9}]
    paths = [{"gateway": "g", "node": name} for name in "ab"]
    scenario = build(nodes, [{"cpu": cpu, "tier": "edge"} for cpu in (1, 1, 1, 3, 2)], paths)
    assert outcomes(scenario, [-1, 1, 2, 0, 0]) == [
        "declined",
        "wrong_tier",
        "no_route",
        "no_room",
        "admitted",
    ]


def test_requests_are_decided_by_arrival_and_then_by_row():
    scenario = build([{"name": "a", "cpu": 1}], [{"cpu": 1, "arrival": at} for at in (2, 1, 1)])
    assert outcomes(scenario, [0, 0, 0]) == ["no_room", "admitted", "no_room"]


@pytest.mark.parametrize("unit", [1e-9, 1, 1e12])
def test_room_is_judged_to_a_billionth_of_capacity(unit):
    sizes = [0.1] * 10 + [0.9e-9, 0.2e-9]
    scenario = build([{"name": "a", "cpu": unit}], [{"cpu": size * unit} for size in sizes])
    assert outcomes(scenario, [0] * 12) == ["admitted"] * 11 + ["no_room"]


@pytest.mark.parametrize(("next_arrival", "outcome"), [(0.2999, "no_room"), (0.3, "admitted")])
def test_a_lease_is_over_at_its_end_and_not_before(next_arrival, outcome):
    rows = [{"cpu": 1, "arrival": 0.1, "duration": 0.2}, {"cpu": 1, "arrival": next_arrival}]
    assert outcomes(build([{"name": "a", "cpu": 1}], rows), [0, 0])[1] == outcome


@given(st.integers(0, 10_000), st.booleans())
def test_it_admits_just_what_the_definition_admits(seed, leases):
    scenario = random_scenario(seed, requests=30, leases=leases, load=1.5)
    topology, requests = scenario.topology, scenario.requests
    plan = np.random.default_rng(seed).integers(-1, len(topology), len(requests))
    expected = np.full(len(requests), -1)
    for row in sorted(range(len(requests)), key=lambda row: requests.arrival[row]):
        node = plan[row]
        holding = (expected == node) & (requests.arrival + requests.duration > requests.arrival[row])
        holding[row] = True
        if (
            node >= 0
            and topology.tier[node] == requests.tier[row]
            and topology.route[requests.gateway[row], node]
            and requests.cpu[holding].sum() <= topology.cpu[node]
            and requests.memory[holding].sum() <= topology.memory[node]
        ):
            expected[row] = node
    assert replay(topology, requests, plan).plan.tolist() == expected.tolist()
