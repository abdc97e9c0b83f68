"""Routes against NetworkX on exact fractions."""

import itertools

import numpy as np
import pytest

from tests.helpers import build
from tests.scenarios.reference import best_route

LATENCIES = {
    "any": np.random.default_rng(0).uniform(0, 0.1, 50).tolist(),
    "none": [0],
    "tied": [0, 1, 2, 3],
    "tied but for rounding": [0.1, 0.2, 0.3, 0.4, 0.7, 0.8],
    "nearly tied": [0.01, 0.02, 0.020000000001, 0.030000000001, 0.03],
    "tiny beside huge": [1e-9, 2e-9, 5e-9, 1e-6, 100],
}


def routes_of(links, gateways, nodes):
    """The places on each route."""
    topology = build(
        [{"name": name} for name in nodes], [{"gateway": name} for name in gateways], links=links
    ).topology
    routes, found = topology.routes, {}
    for gateway, node in zip(*routes.exists.nonzero(), strict=True):
        channels = routes.channels[routes.first[gateway, node] :][: routes.hops[gateway, node]]
        hops = [topology.links.ends[each // 2][:: -1 if each % 2 else 1] for each in channels]
        assert all(one[1] == other[0] for one, other in itertools.pairwise(hops))
        assert topology.latency[gateway, node] == pytest.approx(topology.links.latency[channels // 2].sum())
        found[topology.gateways[gateway], topology.names[node]] = [hops[0][0], *(hop[1] for hop in hops)]
    return found


@pytest.mark.parametrize("latencies", LATENCIES)
@pytest.mark.parametrize("seed", range(8))
def test_a_route_has_the_least_latency_then_the_fewest_hops_then_the_first_links(seed, latencies):
    rng = np.random.default_rng(seed)
    pairs = rng.permutation(list(itertools.combinations("abcdefghij", 2)))[: rng.integers(8, 20)]
    links = [
        {"from": str(one), "to": str(other), "latency": float(rng.choice(LATENCIES[latencies]))}
        for one, other in map(rng.permutation, pairs)
    ]
    places = np.unique(pairs).tolist()
    gateways, nodes = places[:5], places[3:]
    expected = {ends: best_route(links, *ends) for ends in itertools.product(gateways, nodes)}
    assert routes_of(links, gateways, nodes) == {
        ends: route for ends, route in expected.items() if route and len(route) > 1
    }


@pytest.mark.parametrize(
    ("direct", "route"), [(0.8, ["g", "n"]), (0.7999999999, ["g", "n"]), (0.8000000001, ["g", "s", "n"])]
)
def test_rounding_makes_no_route_longer_but_a_tenth_of_a_nanosecond_does(direct, route):
    ways = [("g", "s", 0.1), ("s", "n", 0.7), ("g", "n", direct)]  # 0.1 + 0.7 < 0.8 in binary
    links = [dict(zip(("from", "to", "latency"), way, strict=True)) for way in ways]
    assert routes_of(links, ["g"], ["n"]) == {("g", "n"): route}
