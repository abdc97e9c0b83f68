"""Why a solution is what it is: which requests were turned away, by what, and what more capacity is worth."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from milp import pairs
from milp.group import Group, members
from milp.holding import Holding
from milp.optimum import Solution
from milp.splitting import by_tier
from scenarios.model import UNPLACED, Bools, Floats, Ints, Requests, Topology
from scenarios.model.tables import RESOURCES
from scenarios.simulation.ledger import room, share

_BITS = 1 << np.arange(len(RESOURCES))
_SETS = [
    [name for name, bit in zip(RESOURCES, _BITS, strict=True) if bits & bit] for bits in range(2 * _BITS[-1])
]
_NAMES = np.array([" and ".join(names) for names in _SETS], object)
"""Each set of resources in words, by its bits."""


@dataclass(frozen=True, eq=False)
class Explanation:
    tiers: pd.DataFrame  # a row per tier that has requests
    declined: pd.DataFrame  # a row per request that was not admitted
    nodes: pd.DataFrame  # a row per node


def explain(topology: Topology, requests: Requests, solution: Solution) -> Explanation:
    reason, resource = np.full((2, len(requests)), "", object)
    used, summary = np.zeros(topology.capacity.T.shape), []
    joined = by_tier(topology, requests)
    for index in np.setdiff1d(requests.tier, [index for indices, _ in joined for index in indices]):
        nodes_of_tier = np.flatnonzero(topology.members[index])
        group = Group.of(topology, requests, nodes_of_tier, requests.tier == index)
        joined.append((np.array([index]), group))
    for indices, group in sorted(joined, key=lambda each: each[0][0]):
        asking = np.flatnonzero(np.isin(requests.tier, indices))
        misfits = np.setdiff1d(asking, group.rows, assume_unique=True)
        reason[misfits], resource[misfits] = _why_nowhere(group.topology, requests.take(misfits))
        demand, short_of = np.zeros(len(topology.resources)), ""
        if len(group):
            plan = group.local(solution.plan)
            refused, capacity = np.flatnonzero(plan == UNPLACED), group.topology.capacity.T
            held = members(plan, len(group.nodes))
            peaks = np.array([_loads(group, rows)[1].max(axis=1) for rows in held])
            used[group.nodes] = share(peaks, capacity)
            demand = share(_loads(group, np.arange(len(group)))[1].max(axis=1), capacity.sum(axis=0))
            lacking = _lacking(group, held, refused)
            reason[group.rows[refused]] = np.where(lacking, "no room", "out of time")
            resource[group.rows[refused]] = _NAMES[lacking]
            short_of = _NAMES[np.bincount(lacking, minlength=1).argmax()]
        bounds = solution.within(group.nodes)
        summary.append(
            {
                "tier": ", ".join(topology.tiers[index] for index in indices),
                "requests": len(group) + len(misfits),
                "admitted": bounds.admitted,
                "admitted_bound": bounds.admitted_bound,
                "fit_nowhere": len(misfits),
                "no_room": len(group) - bounds.admitted,
                "short_of": short_of,
                **_by_resource("{}_demand", demand),
                "cost": bounds.cost,
                "cost_bound": bounds.cost_bound,
            }
        )
    rows, tier_names = np.flatnonzero(solution.plan == UNPLACED), np.array(topology.tiers, object)
    declined = {
        "request": rows,
        "gateway": np.array(topology.gateways, object)[requests.gateway[rows]],
        "tier": tier_names[requests.tier[rows]],
        **_by_resource("{}", requests.demand(topology)[:, rows]),
        "reason": reason[rows],
        "resource": resource[rows],
    }
    nodes = {
        "node": topology.names,
        "tier": tier_names[topology.tier],
        **_by_resource("{}_used", used.T),
        **_by_resource("admissions_per_{}", solution.admission_prices.T),
        **_by_resource("saving_per_{}", solution.cost_prices.T),
    }
    return Explanation(pd.DataFrame(summary), pd.DataFrame(declined), pd.DataFrame(nodes))


def _by_resource(heading: str, values: Floats) -> dict[str, Any]:
    return {heading.format(name): each for name, each in zip(RESOURCES, values, strict=False)}


def _why_nowhere(nodes: Topology, requests: Requests) -> tuple[np.ndarray, np.ndarray]:
    """The reason and the resource, for requests that fit on none of their tier's nodes even alone."""
    blame, routed = _Blame(len(requests)), np.zeros(len(requests), bool)
    for rows, among in pairs.blocks(nodes, requests, pairs.by_gateway(requests)) if len(nodes) else ():
        some = requests.take(rows)
        reached = pairs.eligible(nodes, some, among)
        blame.add(rows, some.demand(nodes)[:, :, None] > room(nodes.capacity[:, None, among]), reached)
        routed[rows] = reached.any(axis=1)
    has_nodes = np.any(nodes.members, axis=1)[requests.tier]
    reason = np.where(routed, "too large", np.where(has_nodes, "no route", "no node in its tier"))
    return reason, _NAMES[blame.bits * routed]


def _lacking(group: Group, held: list[Ints], refused: Ints) -> Ints:
    """Per refused request, what keeps it off its nodes, as an index into `_NAMES`."""
    topology, requests, blame = group.topology, group.requests, _Blame(len(refused))
    origin = pairs.origins(topology, requests)[refused]
    size, stay = group.size[:, refused], np.stack([requests.turn, requests.release])[:, refused]
    for node, rows in enumerate(held):
        most = room(topology.capacity[:, node, None])
        may = np.flatnonzero(topology.eligible[:, :, node].ravel()[origin] & (size <= most).all(axis=0))
        turns, loads = _loads(group, rows)
        if requests.leased:
            first, last = np.searchsorted(turns, stay[:, may] + [[1], [0]])
            peak = _peaks(loads, first - 1, last)
        else:
            peak = loads.max(axis=1, keepdims=True)
        blame.add(may, (peak + size[:, may] > most)[:, :, None], np.ones((len(may), 1), bool))
    return blame.bits


def _loads(group: Group, rows: Ints) -> tuple[Ints, Floats]:
    """The turns at which the load of these requests changes, and resources x turns: what it is from then."""
    stay = np.stack([group.requests.turn[rows], group.requests.release[rows]])
    turns = np.union1d(stay, 0)
    return turns, Holding(group.size[:, rows], np.searchsorted(turns, stay), len(turns)).load()


def _peaks(loads: Floats, first: Ints, last: Ints) -> Floats:
    """resources x spans: the greatest of `loads[:, first:last]`."""
    peak, width = np.zeros((len(loads), len(first))), 1
    while loads.shape[1]:  # loads[t] is the peak of [t, t + width)
        now = np.flatnonzero((width <= last - first) & (last - first < 2 * width))
        peak[:, now] = np.maximum(loads[:, first[now]], loads[:, last[now] - width])
        loads, width = np.maximum(loads[:, :-width], loads[:, width:]), 2 * width
    return peak


class _Blame:
    """Per request, the resources that alone rule out every node, or else all that rule out any."""

    def __init__(self, requests: int) -> None:
        self._everywhere, self._somewhere = np.full(requests, _BITS.sum()), np.zeros(requests, np.int64)
        self._has_room = np.zeros(requests, bool)

    def add(self, rows: Ints, short: Bools, among: Bools) -> None:
        """Take in resources x rows x nodes shortages, at the rows x nodes that count."""
        bits = _BITS[: len(short)]
        self._everywhere[rows] &= bits @ np.all(short, axis=2, where=among)
        self._somewhere[rows] |= bits @ (short & among).any(axis=2)
        self._has_room[rows] |= (among & ~short.any(axis=0)).any(axis=1)

    @property
    def bits(self) -> Ints:
        return np.where(self._everywhere, self._everywhere, self._somewhere * ~self._has_room)
