"""Splitting a scenario into groups: nodes that no request links to any other, which can be solved apart."""

from dataclasses import replace

import numpy as np

from milp.group import CELLS, Costs, Group
from scenarios.model import Bools, Ints, Requests, Topology

_MOST_PER_TIER = 8
"""Each group is searched by a thread of its own, so more than these are joined."""


def split(
    topology: Topology, requests: Requests, among: Bools | bool = True, costs: Costs | None = None
) -> list[Group]:
    """The connected groups of nodes that have something to place."""
    groups = (Group.of(topology, requests, nodes, among, costs) for nodes in _connected(topology, requests))
    return _share_memory([group for group in groups if len(group)])


def _share_memory(groups: list[Group]) -> list[Group]:
    """They are searched at once. Each gets its share of `CELLS` by size or, if that is more, by number."""
    total = sum(group.cells for group in groups)
    return [
        replace(group, most_cells=max(CELLS * group.cells // total, CELLS // len(groups))) for group in groups
    ]


def by_tier(topology: Topology, requests: Requests) -> list[tuple[Ints, Group]]:
    """The tiers that requests name, joined where they share nodes, whether or not those are connected."""
    tiers = np.unique(requests.tier)
    shared = topology.members[tiers] @ topology.members[tiers].T
    for _ in tiers:
        shared = shared @ shared
    joined = [tiers[row] for row in np.unique(shared, axis=0)[::-1] if row.any()]
    groups = (
        Group.of(topology, requests, np.flatnonzero(topology.members[each].any(axis=0))) for each in joined
    )
    return [(each, group) for each, group in zip(joined, groups, strict=True) if len(group)]


def _connected(topology: Topology, requests: Requests) -> list[Ints]:
    """Two nodes are linked if one request may choose between them."""
    if not len(sets := topology.reaches(np.unique(requests.tier))):
        return []
    if (sets.sum(axis=0) > 1).any():
        from scipy.sparse import bmat, csr_array
        from scipy.sparse.csgraph import connected_components

        choices = csr_array(sets)
        _, label = connected_components(bmat([[None, choices], [choices.T, None]]), directed=False)
        sets = label[len(sets) :] == np.unique(label[: len(sets)])[:, None]
    sets = sets[np.argsort(sets.argmax(axis=1))]
    tier = topology.tier[sets.argmax(axis=1)]
    return [
        np.flatnonzero(joined.any(axis=0))
        for own in (sets[tier == each] for each in np.unique(tier))
        for joined in np.array_split(own, min(len(own), _MOST_PER_TIER))
    ]
