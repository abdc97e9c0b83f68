import pytest

from milp.explain import explain
from milp.optimum import optimise
from tests.helpers import build
from tests.milp.oracle import edge


def explained(scenario):
    return explain(scenario.topology, scenario.requests, optimise(scenario.topology, scenario.requests))


def test_each_declined_request_has_its_reason_and_resource():
    nodes = [{"name": tier, "tier": tier, "cpu": 10, "memory": 10} for tier in ("edge", "cloud")]
    paths = [{"gateway": gateway, "node": node} for gateway, node in (["a", "edge"], ["b", "cloud"])]
    rows = [
        ("a", "edge", 11, 1),
        ("a", "edge", 1, 11),
        ("a", "cloud", 1, 1),
        ("a", "medium", 1, 1),
        ("a", "edge", 1, 4),
        ("a", "edge", 1, 4),
        ("a", "edge", 1, 7),
    ]
    rows = [dict(zip(("gateway", "tier", "cpu", "memory"), row, strict=True)) for row in rows]
    explanation = explained(build(nodes, rows, paths))
    assert explanation.declined[["request", "reason", "resource"]].to_numpy().tolist() == [
        [0, "too large", "cpu"],
        [1, "too large", "memory"],
        [2, "no route", ""],
        [3, "no node in its tier", ""],
        [6, "no room", "memory"],
    ]
    tier = explanation.tiers.set_index("tier").loc["edge"]
    assert tier[["requests", "admitted", "fit_nowhere", "no_room", "short_of"]].tolist() == [
        5,
        2,
        2,
        1,
        "memory",
    ]
    assert tier["memory_demand"] == pytest.approx(1.5)


def test_a_lease_is_turned_away_by_a_peak_later_in_its_stay():
    short = [{"cpu": 0.6, "arrival": at, "duration": 0.5} for at in range(1, 8)]
    declined = explained(edge([(1, 1)], [{"cpu": 0.5, "arrival": 0, "duration": 6}, *short])).declined
    assert declined[["request", "reason", "resource"]].to_numpy().tolist() == [[0, "no room", "cpu"]]


def test_one_more_unit_is_worth_what_solving_again_with_it_shows():
    def optimum(cpu, count):
        scenario = edge([(cpu, 1), (20, 4)], [0.5] * count)
        return optimise(scenario.topology, scenario.requests)

    roomy, overloaded = (explained(edge([(10, 1), (20, 4)], [0.5] * count)).nodes for count in (40, 80))
    assert roomy["saving_per_cpu"].tolist() == pytest.approx(
        [optimum(10, 40).cost - optimum(11, 40).cost, 0], abs=0.01
    )
    assert not roomy["admissions_per_cpu"].any()
    gained = optimum(11, 80).admitted - optimum(10, 80).admitted
    assert overloaded["admissions_per_cpu"].tolist() == pytest.approx([gained, gained], rel=0.01)
