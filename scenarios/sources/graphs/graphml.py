"""GraphML, with the attributes of the Internet Topology Zoo understood."""

import math
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from scenarios.errors import InputError
from scenarios.files.cells import heading, label
from scenarios.sources.graphs.graph import Graph, Part, Record, text

_KM_PER_SECOND = 200_000  # light in fibre
_EARTH_RADIUS_KM = 6371.0088
_POSITION = ("latitude", "longitude")


def read_graphml(path: Path) -> Graph:
    graph = _parse(path)
    nodes = {key: graph.graph.get("node_default", {}) | own for key, own in graph.nodes(data=True)}
    edges = [(a, b, graph.graph.get("edge_default", {}) | own) for a, b, own in graph.edges(data=True)]
    names = _names(nodes)
    links = Part(
        [f"edge {names[a]} - {names[b]}" for a, b, _ in edges],
        [{key: value for key, value in own.items() if key not in ("id", "key")} for *_, own in edges],
        {"from": [names[a] for a, _, _ in edges], "to": [names[b] for _, b, _ in edges]},
        {"bandwidth": ["linkspeedraw"]},
    )
    _derive_bandwidth(links)
    points = _derive_latency(links, graph, nodes, [edge[:2] for edge in edges])
    positions = {names[key]: _degrees(*point) for key, point in points.items()}
    own = [{key: value for key, value in each.items() if heading(key) != "name"} for each in nodes.values()]
    places = [f"node {name}" for name in names.values()]
    used = {"name": ["label", *_POSITION]}
    part = Part(places, own, {"name": list(names.values())}, used)
    return Graph(part, links, directed=graph.is_directed(), positions=positions)


def _parse(path: Path) -> Any:
    import networkx

    try:
        with warnings.catch_warnings(action="ignore"):  # of keys with no type, which are text anyway
            return networkx.read_graphml(path, force_multigraph=True)
    except Exception as error:  # it lets through whatever its XML reader and its types raise
        raise InputError(f"{path}: not valid GraphML: {error}") from None


def _get(record: Record, name: str) -> Any:
    return next((value for key, value in record.items() if heading(key) == name), None)


def _number(record: Record, name: str) -> float | None:
    try:
        return value if math.isfinite(value := float(_get(record, name))) else None
    except (TypeError, ValueError):
        return None


def _names(nodes: dict[str, Record]) -> dict[str, str]:
    """A node's name or label, or else its id. Nodes that share one get their id after it."""
    names = {
        key: " ".join(label(text(_get(own, "name") or _get(own, "label"))).split()) or key
        for key, own in nodes.items()
    }
    count = Counter(names.values())
    return {key: name if count[name] == 1 else f"{name}-{key}" for key, name in names.items()}


def _derive_bandwidth(links: Part) -> None:
    speeds = [_number(own, "linkspeedraw") for own in links.own]  # bit/s
    links.derived["bandwidth"] = [speed / 1e9 if speed else None for speed in speeds]


def _derive_latency(
    links: Part, graph: Any, nodes: dict[str, Record], ends: list[Any]
) -> dict[str, np.ndarray]:
    """Returns the points on the globe that it went by."""
    points = {}
    for key, own in nodes.items():
        latitude, longitude = (_number(own, name) for name in _POSITION)
        if latitude is not None and longitude is not None and abs(latitude) <= 90 and abs(longitude) <= 360:
            north, east = math.radians(latitude), math.radians(longitude)
            across = math.cos(north)
            points[key] = np.array([across * math.cos(east), across * math.sin(east), math.sin(north)])
    known = len(points)
    _place_among_neighbours(graph.to_undirected(as_view=True), points)
    links.derived["latency"] = [
        _km(points[a], points[b]) / _KM_PER_SECOND if a in points else None for a, b in ends
    ]
    if known:
        guessed = len(points) - known
        links.remarks["latency"] = f"latency is the great-circle distance at {_KM_PER_SECOND:,} km/s" + (
            f", with {guessed:,} nodes that have no position put amid their neighbours" if guessed else ""
        )
    return points


def _degrees(x: float, y: float, z: float) -> tuple[float, float]:
    return math.degrees(math.atan2(z, math.hypot(x, y))), math.degrees(math.atan2(y, x))


def _place_among_neighbours(graph: Any, points: dict[str, np.ndarray]) -> None:
    while placed := {
        key: np.mean(near, axis=0)
        for key in graph
        if key not in points and (near := [points[each] for each in graph[key] if each in points])
    }:
        points |= placed


def _km(one: np.ndarray, other: np.ndarray) -> float:
    # angle = atan2(|a x b|, a . b)
    return _EARTH_RADIUS_KM * math.atan2(float(np.linalg.norm(np.cross(one, other))), float(one @ other))
