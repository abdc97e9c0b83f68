"""A graph of links that queue, and the route from each gateway to each node."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scenarios.model.arrays import Bools, Floats, Ints, Table
from scenarios.model.columns import Column, Columns, Layout, column, layout_of


@dataclass(frozen=True, eq=False)
class Links(Columns):
    """A link has two channels, each with a queue: `2 * link` runs from `from` to `to`, and the next back."""

    ends: tuple[tuple[str, str], ...]
    latency: Floats = column("s, after the message has been sent.", 0)
    bandwidth: Floats = column("Gb/s, in each direction.", 1, positive=True)
    network_cost: Floats = column("Cost of one Gb.", 0)
    power: Floats = column("W while it sends.", 0)

    def __len__(self) -> int:
        return len(self.ends)

    @cached_property
    def places(self) -> dict[str, int]:
        """Gateways, nodes and switches, numbered in order of first mention."""
        return {
            name: index for index, name in enumerate(dict.fromkeys(end for pair in self.ends for end in pair))
        }


LINKS: Layout = {
    "from": Column("A gateway, a node, or any other name, which is a switch.", required=True, text=True),
    "to": Column("The same.", required=True, text=True),
    **layout_of(Links),
}


@dataclass(frozen=True, eq=False)
class Routes:
    """The route of a gateway and a node is `channels[first : first + hops]`. Its response retraces it."""

    first: Ints  # gateways x nodes
    hops: Ints
    channels: Ints
    exists: Bools

    @classmethod
    def of(cls, links: Links, gateways: tuple[str, ...], nodes: tuple[str, ...], wanted: Bools) -> "Routes":
        """The least total latency, and then the fewest hops. Only `wanted` pairs get one."""
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import dijkstra

        places, count = links.places, len(links.places)
        tail, head = np.array(
            [(places[a], places[b]) for pair in links.ends for a, b in (pair, pair[::-1])]
        ).T
        # A hop weighs more than the rounding of any sum of latencies, and less than any real difference.
        weight = np.repeat(links.latency + 1e-9 * (links.latency.max() or 1) / count**0.5, 2)
        channel = csr_array((np.arange(len(tail)), (tail, head)), (count, count))
        source, target = (np.array([places.get(name, -1) for name in names]) for names in (gateways, nodes))
        graph = csr_array((weight, (tail, head)), (count, count))
        _, before = dijkstra(graph, indices=np.maximum(source, 0), return_predecessors=True)
        exists = wanted & (source >= 0)[:, None] & (target >= 0) & (before[:, target] >= 0)

        # Walk back from every node at once, a hop at a time.
        gateway, node = exists.nonzero()
        pairs, at, walked = np.arange(len(node)), target[node], []
        while len(pairs):
            earlier = before[gateway[pairs], at]
            walked.append((pairs, channel[earlier, at]))
            pairs, at = pairs[earlier != source[gateway[pairs]]], earlier[earlier != source[gateway[pairs]]]
        first, hops = np.zeros((2, *exists.shape), np.int64)
        for pairs, _ in walked:
            hops[gateway[pairs], node[pairs]] += 1
        ends = np.cumsum(hops[exists])
        first[exists], channels = ends - hops[exists], np.empty(hops.sum(), np.int64)
        for back, (pairs, crossed) in enumerate(walked):
            channels[ends[pairs] - 1 - back] = crossed
        return cls(first, hops, channels, exists)

    def paths(self, links: Links) -> Table:
        """The columns of `paths` that follow from the routes. `bandwidth` is the narrowest link's."""
        return {
            "route": self.exists.copy(),
            "latency": self.along(links.latency, 0),
            "bandwidth": self.along(links.bandwidth, 1, np.minimum),
            "hops": np.where(self.exists, self.hops, 1.0),
            "network_cost": self.along(links.network_cost, 0),
        }

    def along(self, values: Floats, otherwise: float, join: np.ufunc = np.add) -> Floats:
        """gateways x nodes: a value of each link, joined along the route."""
        joined = np.full(self.exists.shape, float(otherwise))
        if len(self.channels):
            joined[self.exists] = join.reduceat(values[self.channels // 2], self.first[self.exists])
        return joined
