"""The page of a comparison on an iFogSim program."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from bridge.report.figures.maps import Map
from bridge.report.figures.topology import Sent, placement
from bridge.report.findings import Details, Findings
from bridge.report.headlines import ProgramHeadline
from bridge.report.means import SLIGHT, Means
from bridge.report.pages.common import learning, telling_bars
from bridge.report.pages.page import Section
from bridge.report.tables import Grid


def sections(
    findings: Findings,
    headline: ProgramHeadline,
    means: Means,
    grids: Mapping[str, Grid],
    remarks: Sequence[str],
) -> Iterator[Section]:
    means = replace(means, describe=headline.on_axis)
    draw = telling_bars(means, headline.lead, SLIGHT)
    yield Section("gaps", "The objective, and its distance from the model's optimum", remarks, draw, grids)
    if draw := telling_bars(means, [*headline.HEALTH[1:], "migrations"]):
        yield Section("health", "What a mean delay leaves out", (), draw)
    if draw := telling_bars(means, headline.compared[1:]):
        yield Section("simulated", "What else iFogSim measured", (), draw)
    runs = {name: run for name, run in findings.on_first_seed.items() if len(run.placements["node"])}
    if runs and "parent" in (devices := next(iter(runs.values())).nodes):
        chart = Map.of_program(devices)
        words = [
            f"Seed {findings.first.seed}. A marker is a module where it was last put, and its area shows how "
            "many gateways it serves there. The tree is as it was when the simulation began."
        ]
        if findings.rows[0]["family"] == "microservices":
            words.append("A microservice that comes placed with its request is drawn only for original.")
        sent = {name: _sent(chart, run) for name, run in runs.items()}
        yield Section("topology", "Where the modules went", words, partial(placement, chart, sent))
    yield from learning(findings, headline.held_out)


def _sent(chart: Map, run: Details) -> Sent:
    columns = (run.placements[name] for name in ("application", "gateway", "module", "node"))
    last = {
        (application, gateway, module): node
        for application, gateway, module, node in zip(*columns, strict=True)
    }
    index, held = {name: place for place, name in enumerate(chart.names)}, dict[str, np.ndarray]()
    for (*_, module), node in last.items():
        held.setdefault(module, np.zeros(len(index)))[index[node]] += 1
    return Sent(dict(sorted(held.items())))
