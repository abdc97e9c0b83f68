import numpy as np
import pytest

from scenarios.loading import from_document


def generate(nodes=None, **requests):
    return from_document({"nodes": nodes or {}, "paths": {}, "requests": {"count": 40_000, **requests}})


def load_of(scenario, tier):
    topology, requests = scenario.topology, scenario.requests
    return max(
        getattr(requests, name)[requests.tier == tier].sum()
        / getattr(topology, name)[topology.tier == tier].sum()
        for name in ("cpu", "memory")
    )


@pytest.mark.parametrize(
    ("tier", "count", "ratio", "ranges"),
    [
        (0, 2, 60, [(0.04, 0.0502), (100, 150), (100, 120), (100, 100)]),
        (1, 15, 3.75, [(0.12, 0.15), (10, 15), (10, 20), (12, 13)]),
        (2, 20, 1, [(0.97, 1.22), (1, 1.5), (3, 5), (1, 10)]),
    ],
)
def test_the_topology_is_within_table_2(tier, count, ratio, ranges):
    topology = generate().topology
    own = topology.tier == tier
    assert own.sum() == count
    assert topology.cpu[own] / topology.cpu[-1] == pytest.approx(ratio)
    for name, (low, high) in zip(("cpu_cost", "bandwidth", "distance", "hops"), ranges, strict=True):
        values = getattr(topology, name)[..., own]
        assert low <= values.min() <= values.max() <= high


def test_one_load_is_the_busiest_tiers_and_a_mapping_sets_each():
    assert max(load_of(generate({"load": 1.25}), tier) for tier in range(3)) == pytest.approx(1.25)
    scenario = generate({"load": {"cloud": 0.5, "edge": 2}})
    assert [load_of(scenario, tier) for tier in range(3)] == pytest.approx([0.5, 0.9, 2])


def test_with_leases_the_load_is_what_is_held_at_one_time():
    scenario = generate({"cloud": 0, "medium": 0, "load": 0.7}, rate=100, mean_duration=10)
    requests = scenario.requests
    held = [
        requests.cpu[(requests.arrival <= at) & (at < requests.arrival + requests.duration)].sum()
        for at in range(60, 390)
    ]
    assert np.mean(held) / scenario.topology.cpu.sum() == pytest.approx(0.7, rel=0.05)


def test_requests_have_the_traces_shares_and_sizes_and_the_asked_skew():
    requests = generate(skew=1).requests
    assert np.bincount(requests.tier) / len(requests) == pytest.approx([0.544, 0.093, 0.364], abs=0.01)
    assert np.percentile(requests.cpu[requests.tier == 2], [25, 50, 95]) == pytest.approx(
        [0.0052, 0.012, 0.097], rel=0.1
    )
    demand = np.bincount(requests.gateway)
    assert demand[0] / demand == pytest.approx(np.arange(1, 11), rel=0.1)


def test_utilisation_sets_the_arrival_rate():
    scenario = generate({"cloud": 0, "medium": 0, "speeds": [1, 8]}, utilisation=0.8)
    offered = scenario.requests.length.sum() / scenario.requests.arrival[-1]
    assert offered / scenario.topology.mips.sum() == pytest.approx(0.8, rel=0.02)
