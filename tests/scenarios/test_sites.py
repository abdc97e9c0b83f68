"""iFogSim's file of sites."""

from pathlib import Path

import pytest

from bridge import api
from scenarios.errors import InputError
from scenarios.loading import from_document, load_scenario
from scenarios.results.export import write_scenario
from tests.helpers import put

SITES = """ID,Latitude,Longitude,Block,Level,Parent
0,48.0,2.0,0,0,-1
1,48.1,2.0,1,1,0
2,48.2,2.0,2,1,0
3,48.1,2.1,1,2,1
4,48.1,2.2,1,2,1
10,48.2,2.1,2,2,2
"""


@pytest.fixture(autouse=True)
def sites(here):
    put("sites.csv", SITES)


def load(keys=None, **block):
    return from_document(
        {"nodes": {"trace": "sites.csv", **block}, "requests": {"count": 200}, **(keys or {})}
    )


def latencies(topology, gateway):
    return dict(zip(topology.names, topology.latency[topology.gateways.index(gateway)] * 1000, strict=True))


def test_levels_are_tiers_and_parents_are_links():
    scenario = load()
    topology = scenario.topology
    assert topology.tier.tolist() == [0, 1, 1, 2, 2, 2]
    assert topology.gateways == ("site-3", "site-4", "site-10") and topology.route.all()
    expected = {"site-0": 104, "site-1": 4, "site-2": 204, "site-3": 0, "site-4": 8, "site-10": 208}
    assert latencies(topology, "site-3") == pytest.approx(expected)
    assert "sites.csv: columns not read: Block." in scenario.notes
    assert load_scenario(write_scenario(scenario, Path("out"))).digest == scenario.digest
    assert api.run(scenario, "cheapest", "builtin").rows[0]["admitted"] > 150


def test_a_site_that_is_left_out_still_passes_traffic_on():
    topology = load(medium=0, edge=1).topology
    (gateway,) = topology.gateways
    assert latencies(topology, gateway) == pytest.approx({"site-0": 104, gateway: 0})


def test_the_cloud_and_the_proxies_are_never_edge_sites():
    put("users.csv", "Latitude,Longitude\n48.1,2.1\n")
    scenario = load({"paths": {"trace": "users.csv", "gateways": 1}}, edge=6)
    assert scenario.topology.tier.tolist() == [0, 1, 1, 2, 2, 2] and not scenario.topology.links
    said = " ".join(scenario.notes)
    assert "edge is 6, but by their Level it has only 3" in said and "not read: Block, Parent" in said


@pytest.mark.parametrize(
    ("parent", "message"), [(9, "9, which no usable row has"), (3, "3, whose Level is not")]
)
def test_a_parent_must_be_a_site_above(parent, message):
    put("sites.csv", f"{SITES}11,48,2,1,2,{parent}\n")
    with pytest.raises(InputError, match=f"the Parent of site 11 is {message}"):
        load()
