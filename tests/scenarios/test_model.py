"""What a scenario may say of tiers, devices, resources, the network and its own columns."""

import pickle

import numpy as np
import pytest
import yaml

from scenarios.errors import InputError
from scenarios.loading import from_document, load_scenario
from scenarios.results.export import write_scenario
from scenarios.simulation.metrics import per_link, per_request, summarise
from tests.helpers import build, offloading_document, play, put

STUDY = yaml.safe_load("""
objective: {response_time: 1, device_energy: 0.2, late: 1}
overdue: drop
nodes:
  - {name: phone, tier: device, mips: 1000, queue: fifo, idle_power: 0.25, busy_power: 2.25}
  - {name: mast, tier: edge, mips: 5000, cores: 2, idle_power: 10, busy_power: 30}
  - {name: dc, tier: cloud, mips: 10000, cores: 8, queue: fifo}
links:
  - {from: phone, to: mast, latency: 0.01, bandwidth: 0.02, power: 1, network_cost: 100}
  - {from: mast, to: dc, latency: 0.06, bandwidth: 0.01, power: 3}
requests:
  - {gateway: phone, arrival: 7, length: 800, input_size: 0.002, response_size: 0.0002, deadline: 0.5}
""")


def shown(scenario, *names):
    """What the first request is shown."""
    seen = []
    play(scenario, lambda request, nodes: seen.append([getattr(nodes, name).tolist() for name in names]))
    return seen[0]


@pytest.mark.parametrize(
    ("node", "outcome", "taken", "energy", "device_energy", "cost"),
    [
        (0, "dropped", 0.5, 2 * 0.5, 2 * 0.5, 0),
        (1, "admitted", 0.11 + 0.02 + 0.16, 0.11 + 10 * 0.16, 0.11, 0.22),
        (2, "dropped", 0.5, 0.1 + 3 * 0.22 + 30 / 8 * 0.08, 0.1, 0.22),
    ],
)
def test_one_request_gets_the_figures_worked_out_by_hand(node, outcome, taken, energy, device_energy, cost):
    scenario, results = from_document(STUDY), []
    played = play(scenario, lambda *_: node, finished=lambda _, result: results.append(result))
    late = outcome == "dropped"
    value = taken + 0.2 * device_energy + late
    assert results == [pytest.approx((node, outcome, taken, late, energy, device_energy, cost, value))]
    row, summary = per_request(scenario, played), summarise(scenario, played)
    assert [row[name][0] for name in results[0]._fields[1:]] == pytest.approx(results[0][1:])
    assert (summary["objective_value"], summary["late_rate"], summary["admitted"]) == pytest.approx(
        (value, float(late), 1)
    )
    assert (summary["makespan"], summary["energy"]) == pytest.approx((taken, 90.25 * taken + energy))
    assert summary["link_energy"] == pytest.approx(per_link(scenario, played)["energy"].sum())


def test_path_columns_follow_from_the_route():
    assert shown(from_document(STUDY), "local", "latency", "hops", "network_cost", "travel") == [
        [True, False, False],
        pytest.approx([0, 0.01, 0.07]),
        [0, 1, 2],
        [0, 100, 100],
        pytest.approx([0, 0.13, 0.47]),
    ]


def test_the_late_rate_counts_requests_with_a_deadline_and_those_not_admitted():
    rows = [{"deadline": 0.5}, {"deadline": 9}, {"deadline": 9, "cpu": 2}, {}]
    scenario = build([{"name": "n", "cpu": 1, "cores": 4}], rows, objective="late")
    summary = summarise(scenario, play(scenario, lambda *_: 0))
    assert (summary["late_rate"], summary["objective_value"]) == pytest.approx((2 / 3, 1 / 3))


@pytest.mark.parametrize(
    ("tier", "eligible"),
    [
        (None, [1, 1, 1]),
        ("Any", [1, 1, 1]),
        ("FOG", [1, 0, 0]),
        ("cloud / fog", [1, 0, 1]),
        ("medium", [0, 0, 0]),
    ],
)
def test_a_request_may_go_to_the_tiers_that_it_names(tier, eligible):
    nodes = [{"name": name, "tier": name} for name in ("Fog", "edge", "cloud")]
    assert shown(build(nodes, [{"tier": tier}]), "eligible") == [eligible]


def test_a_device_serves_only_its_own_gateway_but_another_namesake_serves_all():
    nodes = [{"name": "a", "tier": "device"}, {"name": "b", "tier": "device"}, {"name": "c"}]
    scenario = build(nodes, [{"gateway": name} for name in "abc"])
    np.testing.assert_array_equal(scenario.topology.route, [[1, 0, 1], [0, 1, 1], [0, 0, 1]])


@pytest.mark.parametrize(
    ("keys", "paths", "taken"),
    [
        ({"version": 2}, None, 1),
        ({"overdue": "drop"}, [{"gateway": "n", "node": "m"}], 1),
        ({"version": 2}, [{"gateway": "n", "node": "n", "latency": 1}], 1 + 2 + 3),
        ({}, None, 1 + 3),
        ({}, [{"gateway": "n", "node": "m"}], np.nan),
    ],
)
def test_a_gateways_own_machine_takes_no_travel_but_in_version_1(keys, paths, taken, tmp_path):
    nodes = [{"name": name, "cpu": 1} for name in "nm"]
    scenario = build(nodes, [{"gateway": "n", "cpu": 1, "response_size": 3}], paths, **keys)
    for each in (scenario, load_scenario(write_scenario(scenario, tmp_path))):
        np.testing.assert_allclose(play(each, lambda *_: 0).timing.response_time, [taken])


def test_a_node_has_no_limit_on_the_cpu_or_memory_that_it_leaves_out_and_no_gpu():
    nodes = [{"name": "plain"}, {"name": "card", "gpu": 1, "gpu_cost": 5, "cpu": 2}]
    scenario = build(nodes, [{"cpu": 1e9, "memory": 1e9}, {"gpu": 1}, {"gpu": 1}])
    booking = play(scenario, lambda _, nodes: nodes.fits.argmax()).booking
    assert (booking.plan.tolist(), booking.cost) == ([0, 1, -1], 1e9 + 5)


def test_extra_columns_reach_the_policy_as_numbers_text_or_truth(here):
    put("jobs.csv", "length;Priority;Owner Name;private\n1;1,5;ann;TRUE\n2;;=bob;false\n")
    jobs = {"csv": "jobs.csv", "columns": {"owner": "Owner Name"}}
    scenario = build([{"name": "n", "zone": "north"}], jobs, extra=["Priority", "owner", "private", "zone"])
    for each in (scenario, load_scenario(write_scenario(scenario, here / "out"))):
        seen = []
        play(each, lambda request, nodes, seen=seen: seen.append(pickle.loads(pickle.dumps(request))))
        np.testing.assert_equal(
            [(r.Priority, r.owner, r.private) for r in seen], [(1.5, "ann", True), (np.nan, "=bob", False)]
        )
        assert shown(each, "zone") == [["north"]]


@pytest.mark.parametrize("seed", range(12))
def test_every_feature_survives_being_written_out(seed, tmp_path):
    scenario = from_document(offloading_document(seed, start=seed % 3 or None))
    assert load_scenario(write_scenario(scenario, tmp_path)).digest == scenario.digest


@pytest.mark.parametrize("name", ["small", "offloading"])
def test_so_does_a_generated_scenario(name, tmp_path):
    scenario = load_scenario(name)
    assert load_scenario(write_scenario(scenario, tmp_path)).digest == scenario.digest


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"paths": [{"gateway": "phone", "node": "dc"}]}, "paths or links, not both"),
        ({"objective": {"latency": 1}}, "objective.*'response_time'"),
        ({"objective": {"late": 0}}, "some term a weight above 0"),
        ({"start": 8}, "start: 8 is after the first arrival"),
        ({"links": [*STUDY["links"], {"from": "dc", "to": "mast"}]}, "'dc' and 'mast' are joined twice"),
        ({"links": [{"from": "dc", "to": "dc"}]}, "joins 'dc' to itself"),
        ({"requests": [{"gateway": "phome"}]}, "'phome' is on no link; did you mean 'phone'"),
        ({"requests": [{"deadline": 0}]}, "deadline '0' must be greater than zero"),
        ({"nodes": [{"name": "phone", "cores": 1.5}]}, "cores '1.5' is not a whole number"),
        ({"nodes": [{"name": "phone", "queue": "lifo"}]}, "queue 'lifo' is unknown; did you mean 'fifo'"),
        ({"slowdown": [{"kind": "video", "node": "dc", "factor": 2}]}, "no request has any of its kinds"),
        ({"slowdown": [{"kind": "video", "node": "dx", "factor": 2}]}, "node 'dx' is unknown"),
        ({"extra": ["colour"]}, "neither the nodes nor the requests have a column 'colour'"),
        ({"extra": ["fits"]}, "'fits' is a name of fogbridge's own"),
        ({"extra": ["my column"]}, "cannot be read as request.my column"),
        ({"view": {"hide": ["mips"]}}, "should be 'slowdown'"),
    ],
)
def test_what_cannot_work_is_refused_with_the_reason(changes, message):
    with pytest.raises(InputError, match=message):
        from_document(STUDY | changes)
