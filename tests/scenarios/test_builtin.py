import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from policies.rules import scores as rules
from scenarios.loading import from_document
from tests.helpers import build, play, random_scenario

NODE = {"name": "a", "cpu": 9, "mips": 1000, "idle_power": 10, "busy_power": 60}


@pytest.mark.parametrize(
    ("jobs", "ends"),
    [
        ([(1, 1000)], [2]),
        ([(1, 10)], [1.01]),
        ([(1, 11000)], [12]),
        ([(1, 1000), (1.5, 1000)], [2.5, 3]),
        ([(1, 0)], [1]),
    ],
)
def test_work_ends_when_processor_sharing_says(jobs, ends):
    scenario = build([NODE], [{"cpu": 1, "arrival": at, "length": length} for at, length in jobs])
    timing = play(scenario, rules.cheapest).timing
    assert scenario.requests.arrival + timing.response_time == pytest.approx(ends)
    assert timing.energy[0] == pytest.approx(10 * ends[-1] + 50 * sum(length for _, length in jobs) / 1000)


def test_the_path_adds_latency_both_ways_and_the_transfer():
    path = {"gateway": "g", "node": "a", "latency": 0.1, "bandwidth": 4}
    scenario = build([NODE], [{"cpu": 1, "response_size": 2}], [path])
    assert play(scenario, rules.cheapest).timing.response_time[0] == pytest.approx(0.1 + 1 + 0.1 + 0.5)


@pytest.mark.parametrize("spread", [0, 1, 2])
def test_mean_response_is_that_of_an_m_g_1_queue_whatever_the_lengths(spread):
    requests = {"count": 100_000, "rate": 0.6, "length_spread": spread, "mean_response_size": 0}
    scenario = from_document({"nodes": [NODE | {"cpu": 1e9, "memory": 1e9}], "requests": requests})
    assert play(scenario, lambda *_: 0).timing.response_time.mean() == pytest.approx(1 / (1 - 0.6), rel=0.05)


def remaining_work(scenario, plan, node, until):
    """Plain processor sharing on one node: each job's MI left at `until`, and when it ended."""
    requests, mips = scenario.requests, scenario.topology.mips[node]
    left = {row: requests.length[row] for row in np.flatnonzero(plan == node)}
    lands = {
        row: requests.arrival[row] + scenario.topology.latency[requests.gateway[row], node] for row in left
    }
    now, ends = 0.0, {}
    while left and now < until:
        present = [row for row in left if lands[row] <= now]
        stops = [until, *(lands[row] for row in left if lands[row] > now)]
        stop = min(stops + [now + left[row] * len(present) / mips for row in present])
        for row in present:
            left[row] -= (stop - now) * mips / len(present)
            if left[row] < 1e-7:
                ends[row] = stop
                del left[row]
        now = stop
    return left, ends


@given(st.integers(0, 10_000))
def test_times_and_live_state_match_a_plain_simulation(seed):
    scenario = random_scenario(seed, requests=25, load=0.5)
    topology, requests, seen = scenario.topology, scenario.requests, {}

    def place(request, nodes):
        seen[request.row] = nodes.running, nodes.backlog
        return rules.cheapest(request, nodes)

    played = play(scenario, place)
    plan = played.booking.plan
    for node in range(len(topology)):
        for row, end in remaining_work(scenario, plan, node, np.inf)[1].items():
            path = requests.gateway[row], node
            back = topology.latency[path] + requests.response_size[row] / topology.bandwidth[path]
            assert played.timing.response_time[row] == pytest.approx(end + back - requests.arrival[row])
        for row, (running, backlog) in seen.items():
            earlier = np.where(requests.turn < requests.turn[row], plan, -1)
            left, _ = remaining_work(scenario, earlier, node, requests.arrival[row])
            assert (running[node], backlog[node]) == (len(left), pytest.approx(sum(left.values()), abs=1e-5))


def test_looking_at_the_live_state_changes_no_time():
    scenario = random_scenario(3, requests=200)
    looking = play(scenario, lambda request, nodes: (nodes.backlog, rules.cheapest(request, nodes))[1])
    np.testing.assert_array_equal(
        looking.timing.response_time, play(scenario, rules.cheapest).timing.response_time
    )
