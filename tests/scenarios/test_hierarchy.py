import numpy as np
import pytest

from scenarios.errors import InputError
from scenarios.loading import from_document, load_scenario
from scenarios.results.export import write_scenario

FEW = {"requests.count": 50}


def offloading(seed=None, **settings):
    return load_scenario("offloading", seed, FEW | {key.replace("__", "."): v for key, v in settings.items()})


def test_a_device_reaches_itself_and_every_server_over_the_stated_links():
    topology = offloading().topology
    latency = dict(zip(topology.names, topology.latency[1], strict=True))
    reached = np.array(topology.names)[topology.route[1]].tolist()
    assert topology.gateways == tuple(f"device-{number}" for number in range(1, 25))
    assert reached == ["device-2", "edge-1", "edge-2", "edge-3", "cloud-1"]
    far_edge = 0.004 + 2 * 0.005 + 0.001
    assert [latency[name] for name in reached] == pytest.approx([0, far_edge, 0.005, far_edge, 0.069])
    assert topology.mips[-5:].tolist() == [1200, 4000, 5000, 6000, 12000]
    assert topology.queue[-5:].tolist() == [1, 0, 0, 0, 1]


@pytest.mark.parametrize(("points", "servers"), [(1, 4), (2, 5), (6, 2), (3, 0)])
def test_devices_and_servers_are_dealt_to_the_access_points(points, servers):
    topology = offloading(links__access_points=points, nodes__edge__count=servers).topology
    behind = [to for one, to in topology.links.ends if one.startswith("device")]
    assert {behind.count(f"ap-{number + 1}") for number in range(points)} == {24 // points}
    assert topology.route[:, 24:].all()


def test_without_devices_the_access_points_are_the_gateways():
    assert offloading(nodes__device__count=0).topology.gateways == ("ap-1", "ap-2", "ap-3")


def test_a_range_is_drawn_for_each_node_and_no_other_setting_shifts_it():
    unequal = {"nodes__edge__mips": {"low": 3000, "high": 7000}, "nodes__edge__count": 400}
    mips = offloading(**unequal).topology.mips[24:-1]
    assert np.percentile(mips, [0, 25, 50, 100]) == pytest.approx([3000, 4000, 5000, 7000], rel=0.06)
    assert offloading(**unequal, nodes__device__count=3).topology.mips[3:-1].tolist() == mips.tolist()
    assert offloading(8, **unequal).topology.mips[24] != mips[0]


def test_one_number_of_a_list_can_be_set():
    assert offloading(nodes__edge__mips__1=9).topology.mips[24:27].tolist() == [4000, 9, 6000]
    assert offloading().topology.mips[25] == 5000
    with pytest.raises(InputError, match="the list has 3 entries, counted from 0"):
        offloading(nodes__edge__mips__3=9)


def test_two_thousand_devices_keep_their_rate():
    scenario = offloading(nodes__device__count=2000, nodes__edge__count=100, requests__count=8000)
    assert scenario.topology.route.sum() == 2000 * 102
    assert 8000 / scenario.requests.arrival[-1] / 2000 == pytest.approx(2, rel=0.04)


def test_links_are_generated_for_written_nodes():
    nodes = [{"name": "phone", "tier": "device"}, {"name": "mast"}]
    scenario = from_document({"nodes": nodes, "links": {}, "requests": [{"arrival": 1}]})
    assert scenario.topology.links.ends == (("phone", "ap-1"), ("ap-1", "mast"))


def test_a_slowdown_is_log_uniform_on_servers_and_spares_devices():
    slowed = {"requests__kinds": 4, "slowdown": {"low": 0.5, "high": 4}}
    topology = offloading(**slowed, nodes__edge__count=500).topology
    assert topology.kinds == ("", "k1", "k2", "k3", "k4")
    assert (topology.slowdown[:, :24] == 1).all()
    quartiles = np.percentile(np.log2(topology.slowdown[1:, 24:]), [0, 25, 50, 75, 100])
    assert quartiles == pytest.approx([-1, -0.25, 0.5, 1.25, 2], abs=0.1)
    first, longer, other = (
        offloading(**slowed),
        offloading(**slowed, requests__load=2),
        offloading(8, **slowed),
    )
    assert (first.topology.slowdown == longer.topology.slowdown).all()
    assert (first.topology.slowdown[1:, 24:] != other.topology.slowdown[1:, 24:]).all()


@pytest.mark.parametrize("name", ["offloading", "deadlines"])
def test_resolved_tables_load_back_to_the_same_scenario(name, tmp_path):
    more = {"requests.kinds": 3, "slowdown": {"low": 0.5, "high": 4}, "nodes.edge.cpu": 9, "requests.cpu": 1}
    for settings in (FEW, FEW | more):
        scenario = load_scenario(name, 1, settings)
        assert load_scenario(write_scenario(scenario, tmp_path)).digest == scenario.digest


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"nodes__cloud": None}, "cloud has no effect, because no node has the tier cloud"),
        ({"nodes__edge__mip": 1}, "nodes.edge.mip: unknown key; did you mean 'mips'"),
        ({"nodes__edge__mips": 0}, "nodes.edge.mips: should be greater than 0"),
        ({"nodes__edge__mips": {"low": 2, "high": 1}}, "low, 2, is above high, 1"),
        ({"nodes__device__busy_power": 0.1}, "busy_power of device-1 is less than its idle_power"),
        ({"nodes": {"device": {"count": 0}}}, "the table is empty"),
        ({"nodes": [{"name": "a", "tier": "fog"}]}, "not for 'fog'"),
        ({"nodes": [{"name": "core"}]}, "'core' is the name of a generated switch"),
        ({"slowdown": {"low": 1, "high": 2}}, "no request has a kind"),
        ({"version": 1}, "need version 2"),
    ],
)
def test_mistakes_are_named(settings, cause):
    with pytest.raises(InputError, match=cause):
        offloading(**settings)
