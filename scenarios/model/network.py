"""A graph of links that queue, and the route from each gateway to each node."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scenarios.model.arrays import Bools, Floats, Ints, Table
from scenarios.model.columns import Column, Columns, Layout, column, layout_of

_ROUNDING = 1e-14
"""Sums of latencies that differ by less than this share are equal."""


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
        names = dict.fromkeys(end for pair in self.ends for end in pair)
        return {name: index for index, name in enumerate(names)}

    @cached_property
    def channel_ends(self) -> Ints:
        """2 x channels: the place that each leaves, and the one that it reaches."""
        pairs = np.array([[self.places[end] for end in pair] for pair in self.ends])
        return np.stack([pairs.ravel(), pairs[:, ::-1].ravel()])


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
        """The least total latency, then the fewest hops, then the links that are listed first.

        Only `wanted` pairs get one.
        """
        places = links.places
        source, target = (np.array([places.get(name, -1) for name in names]) for names in (gateways, nodes))
        gateway, node = (wanted & (source >= 0)[:, None] & (target >= 0)).nonzero()
        apart = source[gateway] != target[node]
        gateway, node = gateway[apart], node[apart]
        lengths, channels = _walk(links, source[gateway], target[node])
        first, hops = np.zeros((2, *wanted.shape), np.int64)
        first[gateway, node], hops[gateway, node] = lengths.cumsum() - lengths, lengths
        return cls(first, hops, channels, hops > 0)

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


def _walk(links: Links, sources: Ints, targets: Ints) -> tuple[Ints, Ints]:
    """For pairs of places: the hops of each route (0 if there is none), and all their channels in order."""
    tail, head = links.channel_ends
    # A place with one link is reached through its neighbour, so the servers of a switch share one search.
    entry = np.empty(len(links.places), np.int64)
    entry[head] = np.arange(len(head))
    is_leaf = np.bincount(head)[targets] == 1
    roots, tree = np.unique(np.where(is_leaf, tail[entry[targets]], targets), return_inverse=True)
    depth, onward = np.empty((2, len(roots), len(links.places)), np.int32)
    for index, root in enumerate(roots):
        depth[index], onward[index] = _toward(links, root)

    left = depth[tree, sources]
    hops = np.where(left < 0, 0, left + is_leaf).astype(np.int64)
    channels, ends, ends_in_leaf = np.empty(hops.sum(), np.int64), hops.cumsum(), is_leaf & (hops > 0)
    channels[ends[ends_in_leaf] - 1] = entry[targets[ends_in_leaf]]
    at, slot = sources, ends - hops
    while (going := left > 0).any():  # every pair at once, a hop at a time
        at, slot, tree, left = at[going], slot[going], tree[going], left[going]
        channels[slot] = crossed = onward[tree, at]
        at, slot, left = head[crossed], slot + 1, left - 1
    return hops, channels


def _toward(links: Links, root: int) -> tuple[Ints, Ints]:
    """Per place: the hops of its route to the root (-1 if there is none), and that route's first channel."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    (tail, head), count, latency = links.channel_ends, len(links.places), np.repeat(links.latency, 2)

    def distances(channels: Ints, weights: Floats) -> Floats:
        ends = head[channels].astype(np.int32), tail[channels].astype(np.int32)  # older SciPy takes no others
        return dijkstra(csr_array((weights, ends), (count, count)), indices=root)

    # A channel is on a quickest route if its latency + the least from its head = the least from its tail.
    least = distances(np.arange(len(tail)), latency)
    quickest = np.flatnonzero(latency + least[head] <= least[tail] * (1 + _ROUNDING))
    hops = np.nan_to_num(distances(quickest, np.ones(len(quickest))), posinf=-1).astype(np.int64)
    best, onward = quickest[hops[head[quickest]] + 1 == hops[tail[quickest]]], np.full(count, len(tail))
    np.minimum.at(onward, tail[best], best)
    return hops, onward
