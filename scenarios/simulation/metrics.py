"""The metrics of both papers, from the two halves of a run."""

import math
from typing import Any

import numpy as np

from scenarios.model import RESOURCES, UNPLACED, Bools, Floats, Requests, Scenario, Table
from scenarios.simulation.ledger import Outcome, cost_parts
from scenarios.simulation.timing import Played, travel

UNFINISHED = "unfinished"
REASONS = tuple(outcome.name.lower() for outcome in Outcome if outcome != Outcome.ADMITTED)
_PERCENTILES = (50, 90, 95, 99)


def summarise(scenario: Scenario, played: Played) -> dict[str, Any]:
    """One flat row. A mean over nothing is NaN."""
    topology, requests, booking, timing = scenario.topology, scenario.requests, played.booking, played.timing
    admitted, finished = booking.plan != UNPLACED, ~np.isnan(timing.response_time)
    parts = cost_parts(topology, requests, booking.plan)
    nodes = per_node(scenario, played)
    row: dict[str, Any] = {
        "requests": len(requests),
        "admitted": booking.admitted,
        "unfinished": int((admitted & ~finished).sum()),
        "failure_rate": _mean(~admitted),
        "cost": booking.cost,
        **{f"cost_{part}": float(parts[index].sum()) for index, part in enumerate([*RESOURCES, "network"])},
        **_response_times(timing.response_time[finished]),
        **_execution_time(scenario, played, finished),
        "makespan": timing.end,
        "energy": float(timing.energy.sum()),
        "energy_above_idle": float(((topology.busy_power - topology.idle_power) * timing.busy_time).sum()),
        **{name: _mean(nodes[name]) for name in nodes if name.endswith("utilisation")},
        **{reason: int((booking.outcome == Outcome[reason.upper()]).sum()) for reason in REASONS},
    }
    for code, tier in enumerate(topology.tiers):
        own = requests.tier == code
        row[f"requests_{tier}"] = int(own.sum())
        row[f"failure_rate_{tier}"] = _mean(~admitted[own])
        row |= {
            f"{reason}_{tier}": int((booking.outcome[own] == Outcome[reason.upper()]).sum())
            for reason in REASONS
        }
        sent = (booking.asked != UNPLACED) & (topology.tier[booking.asked] == code)
        row[f"sent_share_{tier}"] = _mean(sent)
        row[f"misdirected_to_{tier}"] = int((sent & ~own).sum())
        row[f"allocated_share_{tier}"] = _mean(admitted & own)
        row[f"compute_cost_{tier}"] = float(parts[:-1, own].sum())
        row[f"cpu_utilisation_{tier}"] = _mean(nodes["cpu_utilisation"][topology.tier == code])
    return row


def per_request(scenario: Scenario, played: Played) -> Table:
    booking, response_time = played.booking, played.timing.response_time
    outcome = np.array([outcome.name.lower() for outcome in Outcome], object)[booking.outcome]
    outcome[(booking.plan != UNPLACED) & np.isnan(response_time)] = UNFINISHED
    return {
        "request": np.arange(len(outcome)),
        "node": scenario.topology.node_names(booking.plan),
        "outcome": outcome,
        "response_time": response_time,
        "cost": cost_parts(scenario.topology, scenario.requests, booking.plan).sum(axis=0),
    }


def per_node(scenario: Scenario, played: Played) -> Table:
    """`utilisation` is the processor's busy share of the run; the others are the most room ever held."""
    topology, timing, plan = scenario.topology, played.timing, played.booking.plan
    peaks = {
        f"{resource}_utilisation": _peak_held(scenario, played, resource) / getattr(topology, resource)
        for resource in RESOURCES
    }
    return {
        "node": np.array(topology.names, object),
        "tier": np.array(topology.tiers, object)[topology.tier],
        "admitted": np.bincount(plan[plan != UNPLACED], minlength=len(topology)),
        "utilisation": timing.busy_time / (timing.end or math.inf),
        **peaks,
        "energy": timing.energy,
    }


def load_over_time(scenario: Scenario, played: Played, points: int = 120) -> tuple[Floats, Floats, Floats]:
    """Times up to the last arrival, and nodes x times: the share of CPU held, and requests in progress."""
    requests, topology = scenario.requests, scenario.topology
    rows = np.flatnonzero(played.booking.plan != UNPLACED)
    last = requests.arrival.max() if np.ptp(requests.arrival) else played.timing.end
    times = np.linspace(requests.arrival.min(), last, points)
    node, start = played.booking.plan[rows], requests.arrival[rows]

    def present(span: Floats, amount: Floats) -> Floats:
        change = np.zeros((len(topology), points + 1))
        np.add.at(change, (node, np.searchsorted(times, start)), amount)
        np.add.at(change, (node, np.searchsorted(times, start + span)), -amount)
        return np.maximum(change.cumsum(axis=1)[:, :-1], 0)

    held = present(requests.duration[rows], requests.cpu[rows]) / topology.cpu[:, None]
    return times, held, present(played.timing.response_time[rows], np.ones(len(rows)))


def _peak_held(scenario: Scenario, played: Played, resource: str) -> Floats:
    requests: Requests = scenario.requests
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
    values = (
        np.percentile(times, [*_PERCENTILES, 100]) if len(times) else np.full(len(_PERCENTILES) + 1, np.nan)
    )
    names = [*(f"p{level}" for level in _PERCENTILES), "max"]
    spread = {f"response_time_{name}": float(value) for name, value in zip(names, values, strict=True)}
    return {"response_time_mean": _mean(times), **spread}


def _execution_time(scenario: Scenario, played: Played, finished: Bools) -> dict[str, float]:
    """The WODRL paper's total and its parts. Of the parts, only `thinking_time` is wall time."""
    topology, requests = scenario.topology, scenario.requests
    path = requests.gateway[finished], played.booking.plan[finished]
    on_paths = float(
        travel(topology.latency[path], topology.bandwidth[path], requests.response_size[finished]).sum()
    )
    simulated = float(played.timing.response_time[finished].sum())
    return {
        "total_execution_time": simulated + played.thinking_time,
        "travel_time": on_paths,
        "processing_time": simulated - on_paths,
        "thinking_time": played.thinking_time,
    }


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if len(values) else math.nan
