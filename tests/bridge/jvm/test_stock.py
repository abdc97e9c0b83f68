"""iFogSim's device as it is: what it gives, and what it is not asked to run."""

import numpy as np
import pytest

from scenarios.errors import InputError
from tests.bridge.jvm.support import first_node, java_stack, requests, topology, watched_run
from tests.helpers import build

pytestmark = pytest.mark.ifogsim


@pytest.mark.parametrize(("length", "seconds", "joules"), [(1000, 1.1, 55), (10, 0.11, 5.5)])
def test_the_stock_device_finishes_late_and_bills_for_it(stock, length, seconds, joules):
    timing = stock.simulate(topology([1000]), requests([1], length), first_node)
    assert timing.response_time == pytest.approx([seconds])
    assert timing.busy_time == pytest.approx([seconds])
    assert timing.energy - 100 * timing.end == pytest.approx([joules])


def test_a_tuple_that_the_stock_device_loses_has_no_response_and_stays_running(stock):
    running = []

    def in_turn(live):
        running.append(live()[0].tolist())
        return len(running) - 1

    timing = stock.simulate(topology([1000, 1000]), requests([1, 100], [11_000, 1000]), in_turn)
    assert np.isnan(timing.response_time).tolist() == [True, False]
    assert running == [[0, 0], [1, 0]]


@pytest.mark.parametrize(("mips", "length"), [(0.2, 1), (1e10, 1), (1, 1e13)])
def test_the_stock_device_refuses_units_that_it_cannot_hold(stock, mips, length):
    with pytest.raises(InputError, match="stock iFogSim needs"):
        stock.simulate(topology([mips]), requests([0], length), first_node)


@pytest.mark.parametrize(
    ("node", "keys", "reason"),
    [
        ({"cores": 2}, {}, "node n: stock iFogSim cannot run 2 `cores`"),
        ({"queue": "fifo"}, {}, "node n: stock iFogSim cannot run `queue: fifo`"),
        ({}, {"overdue": "drop"}, "cannot run `overdue: drop`"),
        ({}, {"links": [{"from": "g", "to": "n"}]}, "cannot run `links`"),
        ({}, {"slowdown": [{"kind": "k", "node": "n", "factor": 1e5}]}, "slowdown included"),
    ],
)
def test_what_the_stock_device_cannot_express_is_refused_before_any_decision(stock, node, keys, reason):
    scenario = build(
        [{"name": "n", **node}], [{"gateway": "g", "deadline": 1, "kind": "k", "length": 1e9}], **keys
    )
    with pytest.raises(InputError, match=reason):
        stock.simulate(scenario.topology, scenario.requests, lambda live: pytest.fail("it was asked"))
    assert stock.simulate(topology([1000]), requests([1], 10), first_node).end == pytest.approx(1.11)


@pytest.mark.parametrize(("hide", "backlog"), [([], 1000), (["slowdown"], 500)])
def test_the_stock_device_takes_uploads_slowdown_and_a_delayed_view(stock, hide, backlog):
    request = {"gateway": "g", "kind": "k", "length": 500, "input_size": 2, "deadline": 1}
    scenario = build(
        [{"name": "n", "mips": 1000, "idle_power": 100, "busy_power": 150}],
        [{**request, "arrival": arrival} for arrival in (1, 11)],
        [{"gateway": "g", "node": "n", "latency": 0.25, "bandwidth": 4}],
        slowdown=[{"kind": "k", "node": "n", "factor": 2}],
        view={"delay": 9.5, "hide": hide},
    )
    _, policy = watched_run(stock, scenario.topology, scenario.requests)
    assert np.ravel(policy.loads[1]).tolist() == [1, backlog, backlog]  # at 1.5 s it was still on its way
    assert (policy.endings[0], policy.told_before[0]) == (
        pytest.approx((0, 0.75 + 1.1 + 0.25, False, 50, 0)),
        1,
    )


def test_it_runs_under_cloudsims_own_loop(stock):
    assert "CloudSim.startSimulation" in java_stack(stock)
