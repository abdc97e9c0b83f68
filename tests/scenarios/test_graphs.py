import json
import math

import networkx
import pytest

from scenarios.errors import InputError
from scenarios.loading import from_document, load_scenario
from scenarios.results.export import write_scenario

DEGREE = 6371.0088 * math.pi / 180 / 200_000  # s, along the equator


@pytest.fixture
def graphml(tmp_path):
    def read(graph, nodes=None, links=None):
        networkx.write_graphml(graph, path := str(tmp_path / "net.graphml"))
        document = {"nodes": {"graph": path, **(nodes or {})}, "requests": [{"gateway": "A"}]}
        return from_document(document | ({"links": {"graph": path, **links}} if links else {}))

    return read


def test_a_topology_zoo_file(graphml):
    graph = networkx.MultiGraph()
    graph.add_node(0, label="A", Latitude=0.0, Longitude=0.0, Country="x")
    graph.add_node(1, label="None")
    graph.add_node(2, label="None", Latitude=0.0, Longitude=2.0)
    graph.add_edges_from([(0, 1), (1, 0), (2, 2)], LinkSpeedRaw=1e10)
    graph.add_edge(1, 2, LinkLabel="leased")
    scenario = graphml(graph, {"defaults": {"mips": 5}})
    topology, notes = scenario.topology, " ".join(scenario.notes)
    assert (topology.names, topology.mips.tolist()) == (("A", "None-1", "None-2"), [5] * 3)
    assert topology.links.bandwidth.tolist() == [20, 1]
    assert topology.latency[0].tolist() == pytest.approx([0, DEGREE, 2 * DEGREE])
    for said in (
        "not read: Country.",
        "LinkLabel",
        "1 nodes that have no position",
        "bandwidth is 1 for 1 of 4",
    ):
        assert said in notes


def test_attributes_follow_the_rule_for_columns(graphml):
    graph = networkx.DiGraph()
    graph.add_node("A", mips=7, tier="device")
    graph.add_edges_from([("A", "B"), ("B", "A")], delay=20, bandwidth=3)
    with pytest.raises(InputError, match=r"columns: \{latency: delay\}"):
        graphml(graph)
    topology = graphml(graph, links={"columns": {"latency": "delay"}, "scale": {"latency": 0.001}}).topology
    assert topology.mips.tolist() == [7, 1000]
    assert (topology.links.latency.tolist(), topology.links.bandwidth.tolist()) == ([0.02], [3])


def test_an_edge_list_may_give_both_directions():
    links = [{"from": "g", "to": "a", "latency": 1}, {"from": "a", "to": "g", "latency": 1}]
    document = {"nodes": [{"name": "a"}], "links": links, "requests": [{"gateway": "g"}]}
    assert from_document(document).topology.links.ends == (("g", "a"),)
    links[1]["latency"] = 2
    with pytest.raises(InputError, match="joined twice"):
        from_document(document)


def device(name, level, mips, up):
    sizes = {"mips": mips, "ram": 64, "upBw": up, "downBw": 1, "ratePerMips": 0.5}
    return {"name": name, "type": "FOG_DEVICE", "level": level, **sizes}


def test_an_ifogsim_topology(tmp_path):
    nodes = [device("dc", 0, 9000, 1), device("isp", 1, 2000, 500), device("phone", 2, 1000, 20)]
    nodes += [{"name": "eeg", "type": "SENSOR"}, {"name": "screen", "type": "ACTUATOR"}]
    ends = [("DC", "isp", 100.0), ("phone", "isp", 4.0), ("eeg", "phone", 6.0), ("screen", "phone", 1.0)]
    links = [dict(zip(("source", "destination", "latency"), each, strict=True)) for each in ends]
    (path := tmp_path / "topo").write_text(json.dumps({"nodes": nodes, "links": links}, indent=1), "utf-8")
    scenario = from_document({"nodes": str(path), "requests": {"count": 5}})
    topology = scenario.topology
    assert (topology.names, topology.gateways) == (("dc", "isp", "phone"), ("eeg",))
    assert [topology.tiers[code] for code in topology.tier] == ["cloud", "medium", "edge"]
    assert (topology.mips[0], topology.memory[0], topology.cpu_cost[0]) == (9000, 64, 0.5)
    assert topology.latency[0].tolist() == pytest.approx([0.11, 0.01, 0.006])
    assert topology.links.bandwidth.tolist()[:2] == [0.5, 0.02]
    assert "downBw" in scenario.notes[0] and "1 actuators are left out" in " ".join(scenario.notes)
    assert load_scenario(write_scenario(scenario, tmp_path)).digest == scenario.digest


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        ("<graphml><graph>", "not valid GraphML"),
        ('{"nodes": [', "not valid JSON"),
        ('{"nodes": []}', "not an iFogSim topology"),
        ('{"nodes": [{"name": "a", "type": "FOG_DEVICE"}], "links": []}', "a: level None is not a number"),
        ('{"nodes": [], "links": [{"source": "a"}]}', "source 'a' is unknown"),
    ],
)
def test_a_bad_topology_is_refused(tmp_path, saved, message):
    (path := tmp_path / "topo").write_text(saved, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        from_document({"nodes": str(path), "requests": {"count": 1}})
