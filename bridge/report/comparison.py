"""What the report of a comparison shows, and in what order."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from bridge.recording import engine_versions
from bridge.report import figures, run_figures
from bridge.report.page import Section, write_page
from bridge.report.tables import means_grid
from scenarios.provenance import installed_versions

if TYPE_CHECKING:
    from bridge.studies.compare import Comparison

_TIMES = ["response_time_mean", "response_time_p50", "response_time_p95", "response_time_p99"]
_EXECUTION = ["total_execution_time", "processing_time", "travel_time", "thinking_time", "training_time"]


def write_report(comparison: "Comparison", folder: Path, figure_format: str) -> None:
    means, first = comparison.means, comparison.scenarios[0]
    by_policy = {
        choice.name: comparison.runs[index :: len(comparison.choices)]
        for index, choice in enumerate(comparison.choices)
    }
    times = {
        name: np.concatenate([run.played.timing.response_time for run in runs])
        for name, runs in by_policy.items()
    }
    curves = {
        name: [run.prepared.curve for run in runs if run.prepared.curve] for name, runs in by_policy.items()
    }
    curves = {name: seeds for name, seeds in curves.items() if seeds}
    gaps = ["admission_gap", "cost_gap"] + ["response_time_mean"] * (first.objective == "response_time")
    demand = np.bincount(first.requests.gateway, minlength=len(first.topology.gateways)).astype(float)
    sections = [
        Section(
            "gaps",
            "Distance from the optimum",
            comparison.remarks(),
            lambda: figures.bars(means, gaps),
            comparison.grids(),
        ),
        Section("failures", "Failures by tier and reason", (), lambda: figures.failures(means))
        if comparison.summary["failure_rate"].any()
        else Section("failures", "Failures by tier and reason", ["Every policy admitted every request."]),
        Section(
            "cost",
            "Cost and its parts",
            ["Admitting less costs less. The cost gap allows for that; this figure does not."],
            lambda: figures.cost_parts(means),
        ),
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
            ["Both run from time 0 to the last response. Utilisation is the nodes' mean busy share."],
            lambda: figures.bars(means, ["energy", "energy_above_idle", "utilisation"]),
        ),
        Section(
            "load",
            "Load per node over time",
            [f"Seed {first.seed}. Each row is a node."],
            lambda: run_figures.node_load([runs[0] for runs in by_policy.values()]),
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
    facts = installed_versions() | engine_versions(comparison.runs[0].summary["engine"]) | dict(first.inputs)
    write_page(folder, comparison.title, sections, facts | {"imports": " ".join(first.notes)}, figure_format)
