import numpy as np
import pytest

from policies.pricing.market import Market, Rates
from policies.pricing.pacing import quote
from policies.rules.scores import cheapest, least
from tests.helpers import build, play


def node(name, size, cost=1):
    return {"name": name, "tier": "edge", "cpu": size, "memory": size, "cpu_cost": cost, "memory_cost": 0}


def request(size, **columns):
    return {"gateway": "g", "tier": "edge", "cpu": size, "memory": size, **columns}


class Quoted:
    """Takes the least cost plus charge, unless the displacement is above 1."""

    def __init__(self, scenario, horizon=None):
        unused = Market.of(scenario.topology, scenario.training_requests, horizon)
        self.market, self.displacements, self.charges = unused.opened(unused.base), [], []
        self.booking = play(scenario, self.place).booking

    def place(self, request, nodes):
        charge = np.zeros(len(nodes))
        asked = request.gateway_index, request.tier_index, np.array(request.demand), request.duration
        displacement = quote(self.market, Rates(), *asked, nodes.free.copy(), charge)
        self.displacements.append(displacement)
        self.charges.append(charge)
        return None if displacement > 1 else least(nodes.cost + charge, nodes)


def test_ample_room_is_free():
    run = Quoted(build([node("a", 1000), node("b", 1000, 2)], [request(1)] * 200))
    assert not any(run.displacements)
    assert not np.any(run.charges[:150])
    assert (run.booking.plan == 0).all()


def test_the_price_of_a_cheap_node_rises_to_what_it_saves():
    scenario = build([node("a", 500), node("b", 2000, 2)], [request(1)] * 1000)
    run = Quoted(scenario)
    assert run.booking.admitted == 1000
    assert np.mean(run.charges[500:900], axis=0) == pytest.approx([1, 0], abs=0.1)
    assert (run.booking.plan[800:] == 0).any()  # it was not used up early
    assert run.market.learnt()[0].sum() > 0 == run.market.learnt()[1].sum()


def test_in_overload_the_large_requests_are_declined():
    scenario = build([node("a", 95)], ([request(10)] + [request(1)] * 9) * 10)
    assert play(scenario, cheapest).booking.admitted == 45 + 5
    assert Quoted(scenario, horizon=100).booking.admitted == 90
    assert 75 < Quoted(scenario).booking.admitted < 90  # the price of doubting a guessed horizon


def test_equal_requests_are_never_declined_while_they_fit():
    plan = Quoted(build([node("a", 50)], [request(1)] * 100)).booking.plan
    assert (plan[:50] == 0).all()


def test_a_gateway_confined_to_a_small_node_rations_it_though_the_tier_has_room():
    paths = [{"gateway": "g", "node": "a"}, {"gateway": "h", "node": "b"}]
    requests = ([request(10), request(10, gateway="h")] + [request(1)] * 9) * 10
    plan = Quoted(build([node("a", 95), node("b", 1000)], requests, paths), horizon=110).booking.plan
    assert np.bincount(plan + 1).tolist() == [10, 90, 10]


@pytest.mark.parametrize(("capacity", "declines"), [(100, False), (12, True)])
def test_with_leases_scarcity_is_a_matter_of_occupancy(capacity, declines):
    requests = [request(1 if turn % 10 else 10, arrival=turn, duration=10) for turn in range(500)]
    scenario = build([node("a", capacity)], requests)
    run = Quoted(scenario)
    assert (max(run.displacements) > 1) == declines
    assert run.booking.admitted >= max(play(scenario, cheapest).booking.admitted, 450)


def test_a_run_that_outlasts_its_training_table_is_served():
    requests = ([request(4)] + [request(1)] * 4) * 100
    scenario = build([node("a", 900)], requests, training_requests=requests[:5])
    assert Quoted(scenario).booking.admitted == 500


def test_a_run_far_shorter_than_its_training_table_keeps_most_and_with_its_horizon_all():
    requests = [request(size) for size in np.random.default_rng(0).lognormal(0, 1, 3000).tolist()]
    capacity = 1.15 * sum(row["cpu"] for row in requests[:300])
    scenario = build([node("a", capacity)], requests[:300], training_requests=requests)
    assert Quoted(scenario).booking.admitted > 0.75 * 300
    assert Quoted(scenario, horizon=300).booking.admitted == 300
