"""Tables for the terminal."""

import textwrap
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from bridge.report.quantities import quantity
from bridge.report.tables import Grid, headline_columns, remarks, shown_name
from scenarios.model import Objective, Scenario
from scenarios.simulation.metrics import REASONS
from scenarios.sources.table2 import tier_loads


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


def run_table(summary: Mapping[str, Any], objective: Objective) -> str:
    failures = [reason for reason in REASONS if summary[reason]]
    metrics = dict.fromkeys(
        [
            *headline_columns(objective, [summary]),
            "energy",
            "utilisation",
            "requests",
            *failures,
            "unfinished",
        ]
    )
    rows = [
        [
            ("  of which " if "uncertainty" in name else "") + quantity(name).heading,
            quantity(name).show(summary[name]),
        ]
        for name in metrics
    ]
    title = f"{shown_name(summary)} on {summary['scenario']}, seed {summary['seed']}"
    table = aligned(Grid(["engine", summary["engine"]], rows))
    return f"{title}\n\n{table}\n\n{wrapped(remarks([summary], objective, 1, False))}"


def scenario_table(scenario: Scenario) -> str:
    topology, requests = scenario.topology, scenario.requests
    nodes = {name: getattr(topology, name) for name in ("tier", *topology.resources)}
    loads = tier_loads(nodes, vars(requests), topology.tiers).round(20)
    counts = (np.bincount(table.tier, minlength=len(topology.tiers)) for table in (topology, requests))
    rows = [
        [tier, f"{count:,}", f"{asked:,}", *(f"{each:.3g}" for each in load)]
        for tier, count, asked, *load in zip(topology.tiers, *counts, *loads, strict=True)
    ]
    training = "none (in-sample)" if scenario.in_sample else f"{len(scenario.training_requests):,}"
    title = f"{scenario.name}: seed {scenario.seed}, gateways {len(topology.gateways):,}, training {training}"
    header = ["tier", "nodes", "requests", *(f"{name} load" for name in topology.resources)]
    return f"{title}\n\n{aligned(Grid(header, rows))}"
