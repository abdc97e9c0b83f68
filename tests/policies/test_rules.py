import pytest
from hypothesis import given
from hypothesis import strategies as st

from policies.interface import Task
from policies.registry import make_policy
from scenarios.simulation.ledger import Outcome
from tests.helpers import build, play, random_scenario

RULES = ["cheapest", "nearest", "best-fit", "round-robin", "random", "least-loaded", "soonest"]
SCENARIO = build(
    [
        {"name": "cheap", "cpu": 2, "cpu_cost": 0.1},
        {"name": "near", "cpu": 9, "cpu_cost": 2},
        {"name": "fast", "cpu": 9, "mips": 2500},
        {"name": "snug", "cpu": 1},
    ],
    [{"cpu": 1}] * 5,
    [
        {"gateway": "g", "node": name, "latency": 0.01 * (name != "near")}
        for name in ("cheap", "near", "fast", "snug")
    ],
)


@pytest.mark.parametrize(
    ("rule", "plan"),
    [
        ("cheapest", [0, 0, 2, 2, 2]),
        ("nearest", [1, 1, 1, 1, 1]),
        ("best-fit", [3, 0, 0, 1, 1]),
        ("round-robin", [0, 1, 2, 3, 0]),
        ("least-loaded", [2, 0, 1, 3, 2]),
        ("soonest", [2, 2, 1, 0, 3]),
    ],
)
def test_each_rule_places_as_worked_by_hand(rule, plan):
    assert play(SCENARIO, make_policy(rule).place).booking.plan.tolist() == plan


@given(st.sampled_from(RULES), st.integers(0, 10_000))
def test_a_rule_declines_only_when_nothing_fits_and_repeats_after_start(rule, seed):
    scenario, policy, plans = random_scenario(seed, requests=30, leases=True, load=2), make_policy(rule), []

    def place(request, nodes):
        answer = policy.place(request, nodes)
        assert (answer is None) == (not nodes.fits.any())
        return answer

    for _ in range(2):
        if hasattr(policy, "start"):
            policy.start(Task.of(scenario))
        booking = play(scenario, place).booking
        assert set(booking.outcome) <= {Outcome.ADMITTED, Outcome.DECLINED}
        plans.append(booking.plan.tolist())
    assert plans[0] == plans[1]
