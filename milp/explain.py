"""Why a solution is what it is: which requests were turned away, by what, and what more capacity is worth."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from milp.group import Group, by_tier
from milp.optimum import Solution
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
        joined.append(
            (
                np.array([index]),
                Group.of(topology, requests, np.flatnonzero(topology.members[index]), requests.tier == index),
            )
        )
    for indices, tier in sorted(joined, key=lambda each: each[0][0]):
        misfits = np.setdiff1d(np.flatnonzero(np.isin(requests.tier, indices)), tier.rows, assume_unique=True)
        reason[misfits], resource[misfits] = _why_nowhere(tier.topology, requests.take(misfits))
        demand, short_of = np.zeros(len(topology.resources)), ""
        if len(tier):
            plan = tier.local(solution.plan)
            loads, refused = tier.loads(tier.shares(plan)), np.flatnonzero(plan == UNPLACED)
            capacity = tier.topology.capacity.T
            used[tier.nodes] = share(loads.max(axis=2), capacity)
            demand = share(tier.loads(np.ones((1, len(tier))))[0].max(axis=1), capacity.sum(axis=0))
            lacking = _lacking(tier, loads, refused)
            reason[tier.rows[refused]] = np.where(lacking, "no room", "out of time")
            resource[tier.rows[refused]] = _NAMES[lacking]
            short_of = _NAMES[np.bincount(lacking, minlength=1).argmax()]
        bounds = solution.within(tier.nodes)
        summary.append(
            {
                "tier": ", ".join(topology.tiers[index] for index in indices),
                "requests": len(tier) + len(misfits),
                "admitted": bounds.admitted,
                "admitted_bound": bounds.admitted_bound,
                "fit_nowhere": len(misfits),
                "no_room": len(tier) - bounds.admitted,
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
    reached = nodes.eligible[requests.gateway, requests.tier]
    too_large = requests.demand(nodes)[:, :, None] > room(nodes.capacity)[:, None]
    routed = reached.any(axis=1)
    reason = np.where(
        routed,
        "too large",
        np.where(nodes.members[requests.tier].any(axis=1), "no route", "no node in its tier"),
    )
    return reason, _NAMES[_blame(too_large, reached) * routed]


def _lacking(tier: Group, loads: Floats, refused: Ints) -> Ints:
    """Per refused request, what keeps it off its nodes, as an index into `_NAMES`."""
    first, last = tier.span[:, refused]
    peak, width = np.zeros((*loads.shape[:2], len(refused))), 1
    while loads.shape[2]:  # loads[t] is the peak of the instants [t, t + width)
        now = (width <= last - first) & (last - first < 2 * width)
        peak[:, :, now] = np.maximum(loads[:, :, first[now]], loads[:, :, last[now] - width])
        loads, width = np.maximum(loads[:, :, :-width], loads[:, :, width:]), 2 * width
    short = (peak + tier.size[:, refused] > tier.room).transpose(1, 2, 0)
    return _blame(short, np.isfinite(tier.cost[:, refused].T))


def _blame(short: Bools, among: Bools) -> Ints:
    """From resources x requests x nodes shortages, those that alone rule out every node, or else all."""
    bits = _BITS[: len(short)]
    alone = bits @ np.all(short, axis=2, where=among)
    together = np.all(short.any(axis=0), axis=1, where=among) * (bits @ (short & among).any(axis=2))
    return np.where(alone, alone, together)
