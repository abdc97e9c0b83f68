"""The metrics, from the two halves of a run."""

import math
from typing import Any

import numpy as np

from scenarios.model import UNPLACED, Bools, Floats, Scenario, Table
from scenarios.simulation.ledger import Outcome, cost_parts, share
from scenarios.simulation.timing import Played, is_late, travel

UNFINISHED, DROPPED = "unfinished", "dropped"
REASONS = tuple(outcome.name.lower() for outcome in Outcome if outcome != Outcome.ADMITTED)
_PERCENTILES = (50, 90, 95, 99)


def summarise(scenario: Scenario, played: Played) -> dict[str, Any]:
    """One flat row. A mean over nothing is NaN."""
    topology, requests, booking, timing = scenario.topology, scenario.requests, played.booking, played.timing
    admitted, finished = booking.plan != UNPLACED, ~np.isnan(timing.response_time)
    parts, terms = cost_parts(topology, requests, booking.plan), _terms(scenario, played)
    nodes, makespan = per_node(scenario, played), timing.end - scenario.start
    means = {term: _mean(values[finished if term != "cost" else admitted]) for term, values in terms.items()}
    powers = topology.busy_power - topology.idle_power
    link_powers = np.repeat(topology.links.power if topology.links else [], 2)
    link_energy = float(link_powers @ timing.busy_time[len(topology) :])
    return {
        "requests": len(requests),
        "admitted": booking.admitted,
        "unfinished": int((admitted & ~finished).sum()),
        "dropped": int(timing.dropped.sum()),
        "objective_value": scenario.objective.value(means | {"makespan": makespan}),
        "failure_rate": _mean(~admitted),
        "late_rate": _mean((terms["late"] | ~finished)[np.isfinite(requests.deadline)]),
        "cost": booking.cost,
        "cost_mean": means["cost"],
        **{
            f"cost_{part}": float(each.sum())
            for part, each in zip([*topology.resources, "network"], parts, strict=True)
        },
        **_response_times(timing.response_time[finished]),
        **_execution_time(scenario, played, finished),
        "makespan": makespan,
        "energy": float(nodes["energy"].sum()) + link_energy,
        "energy_above_idle": float((powers * timing.busy_time[: len(topology)]).sum()) + link_energy,
        "energy_mean": means["energy"],
        "link_energy": link_energy,
        "device_energy": float(timing.device_energy[finished].sum()),
        "device_energy_mean": means["device_energy"],
        **{name: _mean(nodes[name]) for name in nodes if name.endswith("utilisation")},
        **{reason: int((booking.outcome == Outcome[reason.upper()]).sum()) for reason in REASONS},
        **_by_tier(scenario, played, parts[:-1], nodes["cpu_utilisation"]),
    }


def per_request(scenario: Scenario, played: Played) -> Table:
    booking, timing, terms = played.booking, played.timing, _terms(scenario, played)
    outcome = np.array([outcome.name.lower() for outcome in Outcome], object)[booking.outcome]
    outcome[(booking.plan != UNPLACED) & np.isnan(timing.response_time)] = UNFINISHED
    outcome[timing.dropped] = DROPPED
    ended = scenario.requests.arrival - scenario.start + timing.response_time
    value = scenario.objective.value(terms | {"makespan": ended})
    return {
        "request": np.arange(len(outcome)),
        "node": scenario.topology.node_names(booking.plan),
        "outcome": outcome,
        **terms,
        "objective": np.where(booking.plan == UNPLACED, np.nan, value),
    }


def per_node(scenario: Scenario, played: Played) -> Table:
    """`utilisation` is the cores' busy share of the run; the others are the most room ever held."""
    topology, timing, plan = scenario.topology, played.timing, played.booking.plan
    peaks = {
        f"{resource}_utilisation": share(_peak_held(scenario, played, resource), capacity)
        for resource, capacity in zip(topology.resources, topology.capacity, strict=True)
    }
    return {
        "node": np.array(topology.names, object),
        "tier": np.array(topology.tiers, object)[topology.tier],
        "admitted": np.bincount(plan[plan != UNPLACED], minlength=len(topology)),
        "utilisation": timing.busy_time[: len(topology)] / (timing.end - scenario.start or math.inf),
        **peaks,
        "energy": timing.energy - topology.idle_power * scenario.start,
    }


def per_link(scenario: Scenario, played: Played) -> Table:
    """A row for each direction of each link; no columns if the scenario has none."""
    if not (links := scenario.topology.links):
        return {}
    ends, busy_time = np.array(links.ends, object), played.timing.busy_time[len(scenario.topology) :]
    return {
        "from": ends.ravel(),
        "to": ends[:, ::-1].ravel(),
        "utilisation": busy_time / (played.timing.end - scenario.start or math.inf),
        "energy": busy_time * np.repeat(links.power, 2),
    }


def _terms(scenario: Scenario, played: Played) -> Table:
    """Each request's terms of the objective."""
    timing = played.timing
    return {
        "response_time": timing.response_time,
        "cost": cost_parts(scenario.topology, scenario.requests, played.booking.plan).sum(axis=0),
        "late": is_late(timing.response_time, scenario.requests.deadline, timing.dropped),
        "energy": timing.request_energy,
        "device_energy": timing.device_energy,
    }


def _by_tier(scenario: Scenario, played: Played, compute_cost: Floats, cpu_held: Floats) -> dict[str, Any]:
    """Failures go by the tier that requests name, and the rest by the tier of the node."""
    topology, booking, row = scenario.topology, played.booking, dict[str, Any]()
    for code, tier in enumerate(topology.tiers):
        outcomes = booking.outcome[scenario.requests.tier == code]
        row[f"requests_{tier}"] = len(outcomes)
        row[f"failure_rate_{tier}"] = _mean(outcomes != Outcome.ADMITTED)
        row |= {f"{reason}_{tier}": int((outcomes == Outcome[reason.upper()]).sum()) for reason in REASONS}
        if topology.covers[code].sum() == 1:
            sent = (booking.asked != UNPLACED) & (topology.tier[booking.asked] == code)
            row[f"sent_share_{tier}"] = _mean(sent)
            row[f"misdirected_to_{tier}"] = int((booking.outcome[sent] == Outcome.WRONG_TIER).sum())
            row[f"allocated_share_{tier}"] = _mean(held := sent & (booking.plan != UNPLACED))
            row[f"compute_cost_{tier}"] = float(compute_cost[:, held].sum())
            row[f"cpu_utilisation_{tier}"] = _mean(cpu_held[topology.tier == code])
    return row


def _peak_held(scenario: Scenario, played: Played, resource: str) -> Floats:
    requests = scenario.requests
    rows = np.flatnonzero(played.booking.plan != UNPLACED)
    node, size = played.booking.plan[rows], getattr(requests, resource)[rows]
    if not requests.leased:
        return np.bincount(node, size, len(scenario.topology)).astype(float)
    # Each node's changes sum to zero, so one running total serves all nodes in turn. Releases come first.
    node, change = np.tile(node, 2), np.concatenate([-size, size])
    order = np.lexsort((np.concatenate([requests.release[rows], requests.turn[rows]]), node))
    peak = np.zeros(len(scenario.topology))
    np.maximum.at(peak, node[order], change[order].cumsum())
    return peak


def _response_times(times: Floats) -> dict[str, float]:
    levels = [*_PERCENTILES, 100]
    values = np.percentile(times, levels) if len(times) else np.full(len(levels), np.nan)
    names = [*(f"p{level}" for level in _PERCENTILES), "max"]
    spread = {f"response_time_{name}": float(value) for name, value in zip(names, values, strict=True)}
    return {"response_time_mean": _mean(times), **spread}


def _execution_time(scenario: Scenario, played: Played, finished: Bools) -> dict[str, float]:
    """The WODRL paper's total and its parts. Of the parts, only `thinking_time` is wall time."""
    topology, requests = scenario.topology, scenario.requests
    path = requests.gateway[finished], played.booking.plan[finished]
    taken, dropped = played.timing.response_time[finished], played.timing.dropped[finished]
    travelled = travel(topology.latency[path], topology.throughput[path], requests.size[finished])
    on_paths = float(np.where(dropped, np.minimum(travelled, taken), travelled).sum())
    simulated = float(taken.sum())
    return {
        "total_execution_time": simulated + played.thinking_time,
        "travel_time": on_paths,
        "processing_time": simulated - on_paths,
        "thinking_time": played.thinking_time,
    }


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if len(values) else math.nan
