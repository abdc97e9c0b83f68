"""What `nodes` expects for a request, against what then happens to it."""

import pytest

from scenarios.loading import from_document
from tests.helpers import build, play
from tests.scenarios.support import document_of, scatter


def outcomes(scenario, place):
    """For each admitted row: its estimates on its node, and its result."""
    expected, found = {}, {}

    def watch(request, nodes):
        longest = request.deadline if scenario.topology.conditions.drops else float("inf")
        expected[request.row] = (
            nodes.expected_time.clip(max=longest),
            *(nodes.late, nodes.energy, nodes.device_energy, nodes.objective),
        )
        return place(request, nodes)

    def finished(request, result):
        real = result.response_time, result.late, result.energy, result.device_energy, result.objective
        found[request.row] = (
            [float(each[result.node]) for each in expected[request.row]],
            list(map(float, real)),
        )

    play(scenario, watch, finished=finished)
    return found


@pytest.mark.parametrize("seed", range(18))
def test_on_an_idle_system_every_estimate_is_exact(seed):
    document = document_of(seed, view={})
    document["objective"] |= {"makespan": 0.001}
    document["requests"] = [row | {"arrival": 50 * turn} for turn, row in enumerate(document["requests"])]
    found = outcomes(from_document(document), scatter)
    assert len(found) > 20
    for expected, real in found.values():
        assert expected == pytest.approx(real, abs=1e-9)


@pytest.mark.parametrize("overdue", ["finish", "drop"])
@pytest.mark.parametrize("deadline", [0.5, 2, 2.7, 9])
@pytest.mark.parametrize("queue", ["fifo", "shared"])
def test_behind_work_on_one_core_every_estimate_is_exact(queue, deadline, overdue):
    lengths = [3000] if queue == "shared" else [500, 2000, 500]
    rows = [{"length": each} for each in lengths] + [{"arrival": 0.6, "length": 1200, "deadline": deadline}]
    weights = {"response_time": 1, "late": 2, "device_energy": 0.1}
    scenario = build(
        [{"name": "a", "tier": "device", "queue": queue}], rows, overdue=overdue, objective=weights
    )
    expected, real = outcomes(scenario, lambda *_: 0)[len(lengths)]
    assert expected == pytest.approx(real)


@pytest.mark.parametrize("bandwidths", [[1], [1, 4], [4, 1], [2, 1, 8]])
@pytest.mark.parametrize("length", [100, 900, 3000])
def test_in_a_burst_of_equal_requests_through_links_and_one_core_every_estimate_is_exact(bandwidths, length):
    """Whichever of the links and the node is the narrowest."""
    places = ["g", *"st"[: len(bandwidths) - 1], "a"]
    links = [
        {"from": places[at], "to": places[at + 1], "bandwidth": each, "latency": 0.7, "power": 2}
        for at, each in enumerate(bandwidths)
    ]
    rows = [{"gateway": "g", "input_size": 1, "length": length}] * 6
    scenario = build([{"name": "a", "queue": "fifo"}], rows, links=links, objective="response_time")
    found = outcomes(scenario, lambda *_: 0)
    assert len(found) == 6
    for expected, real in found.values():
        assert expected == pytest.approx(real)
