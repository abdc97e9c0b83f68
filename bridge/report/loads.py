"""A scenario's load by tier, for the terminal."""

import math

import numpy as np

from bridge.report.tables import Grid
from bridge.report.text import aligned
from scenarios.model import Scenario
from scenarios.sources import sizing


def scenario_table(scenario: Scenario) -> str:
    """A row for each tier that has nodes, or that requests name."""
    topology, requests = scenario.topology, scenario.requests
    nodes = {name: getattr(topology, name) for name in ("tier", "mips", "cores", *topology.resources)}
    tables = nodes, vars(requests), topology.tiers
    loads = dict(zip(topology.resources, sizing.tier_loads(*tables), strict=True))
    if requests.leased:
        loads["peak"] = sizing.peak_loads(*tables).max(axis=0)
    loads["processor"] = sizing.processor_loads(*tables)
    counts = (np.bincount(table.tier, minlength=len(topology.tiers)) for table in (topology, requests))
    rows = [
        [tier, f"{count:,}", f"{asked:,}", *(_shown(each if count else math.nan) for each in load)]
        for tier, count, asked, *load in zip(topology.tiers, *counts, *loads.values(), strict=True)
        if count or asked
    ]
    training = "none (in-sample)" if scenario.in_sample else f"{len(scenario.training_requests):,}"
    title = f"{scenario.name}: seed {scenario.seed}, gateways {len(topology.gateways):,}, training {training}"
    header = ["tier", "nodes", "requests", *(f"{name} load" for name in loads)]
    return f"{title}\n\n{aligned(Grid(header, rows))}"


def _shown(load: float) -> str:
    return "-" if math.isnan(load) else f"{round(float(load), 20):.3g}"
