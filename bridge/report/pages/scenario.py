"""The page of a comparison on a scenario: the objective and its gap, then only what is meaningful in it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from bridge.report.figures.bars import stacks
from bridge.report.figures.curves import response_times, trade_offs
from bridge.report.findings import Findings
from bridge.report.headlines import ScenarioHeadline
from bridge.report.means import SLIGHT, Means
from bridge.report.pages import one_seed
from bridge.report.pages.common import learning, telling_bars
from bridge.report.pages.page import Section
from bridge.report.tables import Grid, means_grid
from scenarios.model import Scenario
from scenarios.simulation.metrics import REASONS

_TIMES = [f"response_time_{figure}" for figure in ("mean", "p50", "p95", "p99")]
_EXECUTION = ["total_execution_time", "processing_time", "travel_time", "thinking_time", "training_time"]
_FEW_FAILURES = 0.1  # percent


def sections(
    findings: Findings,
    headline: ScenarioHeadline,
    means: Means,
    grids: Mapping[str, Grid],
    remarks: Sequence[str],
) -> Iterator[Section]:
    scenario: Scenario = findings.first
    draw = telling_bars(replace(means, describe=headline.on_axis), [*headline.lead, "admission_gap"])
    yield Section("gaps", "The objective, and its distance from the optimum", remarks, draw, grids)
    if len(terms := means.telling(scenario.objective.figures[1:], SLIGHT)) > 1:
        words = ["The objective's terms against each other. Lower and further left is better."]
        yield Section("trade-off", "Trade-offs", words, partial(trade_offs, means, terms))
    yield from _cost(scenario, means)
    yield from _failures(scenario, means)
    if draw := telling_bars(means, ["late_rate"]):
        words = ["Of the requests with a deadline, those that were late, dropped or not admitted."]
        yield Section("late", "Missed deadlines", words, draw)
    yield from _response_time(findings, means)
    yield from _energy(scenario, means)
    if runs := findings.on_first_seed:
        yield from one_seed.sections(scenario, runs, findings.engine != "ifogsim-stock")
    yield from learning(findings, headline.held_out)


def _cost(scenario: Scenario, means: Means) -> Iterator[Section]:
    names = {"cpu": "CPU", "gpu": "GPU"}
    metrics = {names.get(part, part): f"cost_{part}" for part in (*scenario.topology.resources, "network")}
    parts = {name: values for name, metric in metrics.items() if (values := means.shown(metric)[0]).any()}
    if "cost" in scenario.objective.weights and len(parts) > 1 and means.telling(metrics.values()):
        words = ["Admitting less costs less. The cost gap allows for that; this figure does not."]
        draw = partial(stacks, means.policies, {"Cost of the admitted requests": parts})
        yield Section("cost", "The parts of the cost", words, draw)


def _failures(scenario: Scenario, means: Means) -> Iterator[Section]:
    wholes = {}
    for tier in scenario.topology.tiers:
        if (asked := means.shown(f"requests_{tier}")[0]).any():
            parts = {
                name.replace("_", " "): 100 * means.shown(f"{name}_{tier}")[0] / asked for name in REASONS
            }
            if np.nansum(list(parts.values()), axis=0).max() >= _FEW_FAILURES:
                wholes[f"Requests{f' for {tier}' * (tier != 'any')} not admitted (%)"] = parts
    if wholes and means.telling(["failure_rate"]):
        yield Section("failures", "Failures by tier and reason", (), partial(stacks, means.policies, wholes))
    elif wholes:
        rate = means.describe("failure_rate").show(means.stored("failure_rate")[0].mean())
        words = [f"Under each policy, about {rate}% of the requests were not admitted."]
        yield Section("failures", "Failures", words)


def _response_time(findings: Findings, means: Means) -> Iterator[Section]:
    """The curve is drawn where time counts: in the objective, or through deadlines."""
    scenario, draw = findings.first, None
    words = ["Total execution time is the sum of all response times, plus the policy's thinking time."]
    if scenario.objective.timed or np.isfinite(scenario.requests.deadline).any():
        times = {
            name: np.concatenate([each.answered_in for each in runs])
            for name, runs in findings.details.items()
        }
        if any((each > 0).any() for each in times.values()):
            draw = partial(response_times, times)
            words.insert(
                0,
                "The curves count all the requests of all seeds. One that failed or was dropped is never "
                "answered, and keeps its curve below 100%. The tables count only admitted requests.",
            )
    grids = {"response-time": means_grid(means, _TIMES), "execution-time": means_grid(means, _EXECUTION)}
    grids = {name: grid for name, grid in grids.items() if len(grid.header) > 1}
    yield Section("response-time", "Response time", words, draw, grids)


def _energy(scenario: Scenario, means: Means) -> Iterator[Section]:
    """Energy in all is mostly the idle power of the run's length, so it is shown only beside the rest."""
    if scenario.objective.timed and means.telling(["energy_above_idle", "device_energy_mean"]):
        words = ["Energy is that of nodes and links, from the start to the last response."]
        draw = telling_bars(means, ["energy", "energy_above_idle", "device_energy_mean"])
        yield Section("energy", "Energy", words, draw)
