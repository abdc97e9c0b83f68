"""Where each gateway, switch and node stands in a drawing of the topology."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from scenarios.model import Bools, Floats, Ints, Scenario, Table

_COORDINATES = {("longitude", "latitude"): ("Longitude (°)", "Latitude (°)"), ("x", "y"): ("x", "y")}


@dataclass(frozen=True)
class Map:
    names: Sequence[str]
    points: Floats  # places x 2
    is_node: Bools
    is_gateway: Bools
    links: Ints  # links x 2 places
    rows: Mapping[int, str] = field(default_factory=dict)  # labels by height, if the places stand in rows
    axes: tuple[str, str] | None = None  # their labels, if the places have coordinates
    north: float = np.inf  # places with no coordinates stand above this

    @classmethod
    def of_scenario(cls, scenario: Scenario) -> Self:
        """The nodes come first, in their own order."""
        topology = scenario.topology
        ends = topology.links.ends if topology.links else ()
        names = list(
            dict.fromkeys([*topology.names, *topology.gateways, *(e for pair in ends for e in pair)])
        )
        index = {name: place for place, name in enumerate(names)}
        links = np.array([[index[end] for end in pair] for pair in ends], np.int64).reshape(-1, 2)
        is_node, is_gateway = np.arange(len(names)) < len(topology), np.isin(names, topology.gateways)
        kinds = np.where(is_gateway, "gateways", "switches").astype(object)
        kinds[is_node] = np.array(topology.tiers, object)[topology.tier]
        graph = is_node, is_gateway, links
        axes, known = _coordinates(scenario)
        if len(set(known.values())) > 1:
            points, north = _on_coordinates(np.array([known.get(n, (np.nan,) * 2) for n in names]), kinds)
            return cls(names, points, *graph, axes=axes, north=north)
        level = _hops(is_gateway, links) if ends else _by_tier(scenario, is_gateway)
        if (level[links[:, 0]] == level[links[:, 1]]).sum() > len(links) / 3:  # a mesh, and no hierarchy
            return cls(names, _spread(len(names), links), *graph)
        rows = {int(row): ", ".join(dict.fromkeys(kinds[level == row])) for row in np.unique(level)}
        return cls(names, _in_rows(level, links), *graph, rows)

    @classmethod
    def of_program(cls, devices: Table) -> Self:
        names = list(devices["node"])
        index = {name: place for place, name in enumerate(names)}
        pairs = [(place, index[parent]) for place, parent in enumerate(devices["parent"]) if parent in index]
        links = np.array(pairs, np.int64).reshape(-1, 2)
        depth = _hops(~np.isin(np.arange(len(names)), links[:, 0]), links)
        points = _in_rows(depth.max() - depth, links)
        rows = {int(depth.max() - row): f"level {row}" for row in np.unique(depth)}
        return cls(names, points, np.ones(len(names), bool), np.zeros(len(names), bool), links, rows)


def _coordinates(scenario: Scenario) -> tuple[tuple[str, str], dict[str, tuple[float, float]]]:
    """The nodes' own columns, if `extra` carries such; otherwise the positions that the sources gave."""
    extra = {name.lower(): each for name, each in scenario.topology.extra.items() if each.dtype.kind in "fi"}
    known = {name: (east, north) for name, (north, east) in scenario.positions.items()}
    for (x, y), axes in _COORDINATES.items():
        if x in extra and y in extra:
            own = zip(scenario.topology.names, extra[x], extra[y], strict=True)
            given = {name: (east, north) for name, east, north in own if np.isfinite(east + north)}
            return axes, (known if x == "longitude" else {}) | given
    return _COORDINATES["longitude", "latitude"], known


def _on_coordinates(points: Floats, kinds: np.ndarray) -> tuple[Floats, float]:
    """Places that have none stand in a row for each kind, above the others."""
    lacking, (west, _), (east, north) = np.isnan(points[:, 0]), np.nanmin(points, 0), np.nanmax(points, 0)
    size = max(east - west, north - np.nanmin(points[:, 1]))
    for row, kind in enumerate(reversed(dict.fromkeys(kinds[lacking])), 1):
        count = (chosen := lacking & (kinds == kind)).sum()
        points[chosen, 0] = (west + east) / 2 + size * ((np.arange(count) + 0.5) / count - 0.5)
        points[chosen, 1] = north + size * (0.05 + 0.12 * row)
    return points, north + 0.05 * size if lacking.any() else np.inf


def _by_tier(scenario: Scenario, is_gateway: Bools) -> Ints:
    """Above the gateways, a row for each tier: the usual ones in their order, and others by their latency."""
    topology, level = scenario.topology, np.zeros(len(is_gateway), np.int64)
    servers = ~is_gateway[: len(topology)]

    def distance(tier: int) -> tuple[int, float]:
        latency = topology.latency[topology.route & (topology.tier == tier)]
        rank = {"device": 0, "edge": 1, "cloud": 3}.get(topology.tiers[tier], 2)
        return rank, latency.mean() if len(latency) else np.inf

    for row, tier in enumerate(sorted(np.unique(topology.tier[servers]), key=distance), 1):
        level[: len(topology)][servers & (topology.tier == tier)] = row
    return level


def _hops(sources: Bools, links: Ints) -> Ints:
    """From the nearest source. A place that none reaches is beyond all the others."""
    hops, both = np.where(sources, 0, -1), np.concatenate([links, links[:, ::-1]])
    while len(reached := both[(hops[both[:, 0]] == hops.max()) & (hops[both[:, 1]] < 0), 1]):
        hops[reached] = hops.max() + 1
    return np.where(hops < 0, hops.max() + 1, hops)


def _in_rows(level: Ints, links: Ints) -> Floats:
    """Evenly along each row, in the order of their neighbours above and then below: few links cross."""
    x, both = np.zeros(len(level)), np.concatenate([links, links[:, ::-1]])
    for rows, side in ((np.unique(level)[::-1], 1), (np.unique(level), -1)):
        for row in rows:
            (places,) = np.nonzero(level == row)
            here, there = both[(level[both[:, 0]] == row) & (level[both[:, 1]] == row + side)].T
            count, total = (np.bincount(here, each, len(level))[places] for each in (None, x[there]))
            if side < 0 and not count.all():
                continue
            pull = np.where(count > 0, total / np.maximum(count, 1), 1)
            x[places[np.argsort(pull, kind="stable")]] = (np.arange(len(places)) + 0.5) / len(places)
    return np.stack([x, level], axis=1)


def _spread(count: int, links: Ints) -> Floats:
    import networkx

    graph = networkx.empty_graph(count)
    graph.add_edges_from(links.tolist())
    return np.array(list(networkx.spring_layout(graph, seed=0).values()))
