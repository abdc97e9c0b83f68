"""What the report of a comparison shows, and in what order."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from bridge.report import figures, run_figures
from bridge.report.page import Section, write_page
from bridge.report.tables import Grid, means_grid, shown_name
from bridge.studies.study import Entry, Study

_TIMES = ["response_time_mean", "response_time_p50", "response_time_p95", "response_time_p99"]
_EXECUTION = ["total_execution_time", "processing_time", "travel_time", "thinking_time", "training_time"]


def write_report(
    study: Study,
    title: str,
    means: pd.DataFrame,
    grids: Mapping[str, Grid],
    remarks: Sequence[str],
    folder: Path,
) -> None:
    first, by_policy = study.experiment.first, dict[str, list[Entry]]()
    for entry in study.finished:
        by_policy.setdefault(shown_name(entry.run.summary), []).append(entry)
    times = {
        name: np.concatenate([each.run.played.timing.response_time for each in entries if each.run.played])
        for name, entries in by_policy.items()
    }
    curves = {
        name: [each.run.curve for each in entries if each.run.curve] for name, entries in by_policy.items()
    }
    shown = study.finished[0].point
    on_one_seed = {
        shown_name(each.run.summary): each.run.played
        for each in study.finished
        if each.point is shown and each.run.played
    }
    curves = {name: seeds for name, seeds in curves.items() if seeds}
    objective, summaries = first.objective, [each.run.summary for each in study.finished]
    gaps = [*objective.headline[:2], *objective.figures * objective.timed]
    energies = ["energy", "energy_above_idle", "utilisation"]
    energies += ["device_energy_mean"] * any(each["device_energy"] for each in summaries)
    demand = np.bincount(first.requests.gateway, minlength=len(first.topology.gateways)).astype(float)
    sections = [
        Section(
            "gaps",
            "Distance from the optimum",
            remarks,
            lambda: figures.bars(means, gaps),
            grids,
        ),
        Section(
            "failures",
            "Failures by tier and reason",
            (),
            lambda: figures.failures(means, first.topology.tiers),
        )
        if any(each.run.summary["failure_rate"] for each in study.finished)
        else Section("failures", "Failures by tier and reason", ["Every policy admitted every request."]),
        *[
            Section(
                "cost",
                "Cost and its parts",
                ["Admitting less costs less. The cost gap allows for that; this figure does not."],
                lambda: figures.cost_parts(means, first.topology.resources),
            )
        ]
        * any(each["cost"] for each in summaries),
        Section(
            "response-time",
            "Response time",
            ["Total execution time is the sum of all response times, plus the policy's thinking time."],
            lambda: run_figures.response_times(times),
            {
                "response-time": means_grid(means, ["policy"], _TIMES),
                "execution-time": means_grid(means, ["policy"], _EXECUTION),
            },
        ),
        Section(
            "energy",
            "Energy and utilisation",
            ["Both run from the start to the last response. Utilisation is the nodes' mean busy share."],
            lambda: figures.bars(means, energies),
        ),
        Section(
            "load",
            "Load per node over time",
            [f"Seed {shown.load().seed}. Each row is a node."],
            lambda: run_figures.node_load(shown.load(), on_one_seed),
        ),
        *[
            Section(
                "learning",
                "Learning curves",
                ["On training requests; a line for each seed."],
                lambda: figures.learning_curves(curves),
            )
        ]
        * bool(curves),
        Section(
            "topology",
            "Topology",
            ["Size shows CPU, or requests. Coloured lines lead to a gateway's nearest node in each tier."],
            lambda: run_figures.topology_picture(first.topology, demand),
        ),
    ]
    write_page(folder, title, sections, study)
