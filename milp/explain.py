"""Why a solution is what it is: which requests were turned away, by what, and what more capacity is worth."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from milp.optimum import Bounds, Solution
from milp.tier import Tier
from scenarios.ledger import room
from scenarios.model import TIERS, UNPLACED, Bools, Floats, Ints, Requests, Topology

_RESOURCES = np.array(["", "cpu", "memory", "cpu and memory"], object)


@dataclass(frozen=True, eq=False)
class Explanation:
    tiers: pd.DataFrame  # a row per tier that has requests
    declined: pd.DataFrame  # a row per request that was not admitted
    nodes: pd.DataFrame  # a row per node


def explain(topology: Topology, requests: Requests, solution: Solution) -> Explanation:
    reason, resource = np.full((2, len(requests)), "", object)
    used, summary = np.zeros((len(topology), 2)), []
    for index in np.unique(requests.tier).tolist():
        tier = Tier.of(topology, requests, index)
        misfits = np.setdiff1d(np.flatnonzero(requests.tier == index), tier.rows, assume_unique=True)
        reason[misfits], resource[misfits] = _why_nowhere(tier.topology, requests.take(misfits))
        demand, short_of = np.zeros(2), ""
        if len(tier):
            plan = tier.local(solution.plan)
            loads, refused = tier.loads(tier.shares(plan)), np.flatnonzero(plan == UNPLACED)
            used[tier.nodes] = (loads / tier.capacity).max(axis=2)
            demand = tier.loads(np.ones((1, len(tier))))[0].max(axis=1) / tier.capacity.sum(axis=(0, 2))
            lacking = _lacking(tier, loads, refused)
            reason[tier.rows[refused]] = np.where(lacking, "no room", "out of time")
            resource[tier.rows[refused]] = _RESOURCES[lacking]
            short_of = _RESOURCES[np.bincount(lacking, minlength=1).argmax()]
        bounds = solution.tiers.get(TIERS[index], Bounds(0, 0.0, 0, 0.0))
        summary.append(
            {
                "tier": TIERS[index],
                "requests": len(tier) + len(misfits),
                "admitted": bounds.admitted,
                "admitted_bound": bounds.admitted_bound,
                "fit_nowhere": len(misfits),
                "no_room": len(tier) - bounds.admitted,
                "short_of": short_of,
                "cpu_demand": demand[0],
                "memory_demand": demand[1],
                "cost": bounds.cost,
                "cost_bound": bounds.cost_bound,
            }
        )
    rows, tier_names = np.flatnonzero(solution.plan == UNPLACED), np.array(TIERS, object)
    declined = {
        "request": rows,
        "gateway": np.array(topology.gateways, object)[requests.gateway[rows]],
        "tier": tier_names[requests.tier[rows]],
        "cpu": requests.cpu[rows],
        "memory": requests.memory[rows],
        "reason": reason[rows],
        "resource": resource[rows],
    }
    nodes = {
        "node": topology.names,
        "tier": tier_names[topology.tier],
        "cpu_used": used[:, 0],
        "memory_used": used[:, 1],
        "admissions_per_cpu": solution.admission_prices[:, 0],
        "admissions_per_memory": solution.admission_prices[:, 1],
        "saving_per_cpu": solution.cost_prices[:, 0],
        "saving_per_memory": solution.cost_prices[:, 1],
    }
    return Explanation(pd.DataFrame(summary), pd.DataFrame(declined), pd.DataFrame(nodes))


def _why_nowhere(nodes: Topology, requests: Requests) -> tuple[np.ndarray, np.ndarray]:
    """The reason and the resource, for requests that fit on none of their tier's nodes even alone."""
    reached = nodes.route[requests.gateway]
    too_large = requests.cpu[:, None] > room(nodes.cpu), requests.memory[:, None] > room(nodes.memory)
    routed = reached.any(axis=1)
    reason = np.where(routed, "too large", "no route" if len(nodes) else "no node in its tier")
    return reason, _RESOURCES[_blame(*too_large, reached) * routed]


def _lacking(tier: Tier, loads: Floats, refused: Ints) -> Ints:
    """Per refused request, what keeps it off its nodes, as an index into `_RESOURCES`."""
    first, last = tier.span[:, refused]
    peak, width = np.zeros((*loads.shape[:2], len(refused))), 1
    while loads.shape[2]:  # loads[t] is the peak of the instants [t, t + width)
        now = (width <= last - first) & (last - first < 2 * width)
        peak[:, :, now] = np.maximum(loads[:, :, first[now]], loads[:, :, last[now] - width])
        loads, width = np.maximum(loads[:, :, :-width], loads[:, :, width:]), 2 * width
    cpu, memory = (peak + tier.size[:, refused] > tier.room).transpose(1, 2, 0)
    return _blame(cpu, memory, np.isfinite(tier.cost[:, refused].T))


def _blame(cpu: Bools, memory: Bools, among: Bools) -> Ints:
    """From requests x nodes shortages, the resource that alone rules out every node, or else both."""
    by_cpu, by_memory, by_either = (short.all(axis=1, where=among) for short in (cpu, memory, cpu | memory))
    return np.where(by_cpu | by_memory, by_cpu + 2 * by_memory, 3 * by_either)
