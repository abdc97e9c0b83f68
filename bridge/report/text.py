"""Tables for the terminal."""

import textwrap
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from bridge.report.quantities import quantity
from bridge.report.tables import Grid, headline_columns, remarks
from scenarios.metrics import REASONS
from scenarios.model import TIERS, Objective, Scenario
from scenarios.table2 import tier_loads


def aligned(grid: Grid) -> str:
    lines = [grid.header, *grid.rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if index < grid.labels else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(line, widths, strict=True))
        ).rstrip()
        for line in lines
    )


def wrapped(sentences: Iterable[str]) -> str:
    return textwrap.fill(" ".join(sentences), 100)


def run_table(summary: Mapping[str, Any]) -> str:
    objective: Objective = "response_time" if "response_time_bound" in summary else "cost"
    failures = [reason for reason in REASONS if summary[reason]]
    metrics = [*headline_columns(objective), "energy", "utilisation", "requests", *failures, "unfinished"]
    rows = [
        [
            ("  of which " if "uncertainty" in name else "") + quantity(name).heading,
            quantity(name).show(summary[name]),
        ]
        for name in metrics
    ]
    title = f"{summary['policy']} on {summary['scenario']}, seed {summary['seed']}"
    table = aligned(Grid(["engine", summary["engine"]], rows))
    return f"{title}\n\n{table}\n\n{wrapped(remarks([summary], 1, False))}"


def scenario_table(scenario: Scenario) -> str:
    topology, requests = scenario.topology, scenario.requests
    loads = tier_loads({name: getattr(topology, name) for name in ("tier", "cpu", "memory")}, requests)
    counts = (np.bincount(table.tier, minlength=len(TIERS)) for table in (topology, requests))
    rows = [
        [tier, f"{nodes:,}", f"{asked:,}", f"{cpu:.3g}", f"{memory:.3g}"]
        for tier, nodes, asked, cpu, memory in zip(TIERS, *counts, *loads, strict=True)
    ]
    training = "none (in-sample)" if scenario.in_sample else f"{len(scenario.training_requests):,}"
    title = f"{scenario.name}: seed {scenario.seed}, gateways {len(topology.gateways):,}, training {training}"
    return f"{title}\n\n{aligned(Grid(['tier', 'nodes', 'requests', 'cpu load', 'memory load'], rows))}"
