"""Sections that a scenario's page and a program's both have."""

from collections.abc import Iterable, Iterator
from functools import partial

from bridge.report.figures.bars import bars
from bridge.report.figures.learning import is_held_out, learning_curves
from bridge.report.figures.style import Draw
from bridge.report.findings import Findings
from bridge.report.means import BARS, Means
from bridge.report.pages.page import Section
from bridge.report.quantities import Quantity


def telling_bars(means: Means, metrics: Iterable[str], share: float = BARS) -> Draw | None:
    """None if all the bars would look alike."""
    return partial(bars, means, drawn) if (drawn := means.telling(metrics, share)) else None


def learning(findings: Findings, objective: Quantity) -> Iterator[Section]:
    curves = {name: [each.curve for each in runs if each.curve] for name, runs in findings.details.items()}
    if not (curves := {name: seeds for name, seeds in curves.items() if seeds}):
        return
    kinds, words = set(map(is_held_out, curves.values())), []
    if True in kinds:
        words.append(
            "The objective is that of the policy without exploration, on training requests that were held "
            f"out; lower is better.{' It is the mean over the seeds.' * (findings.seeds > 1)}"
        )
    if False in kinds:
        words.append("A score is the learner's own, on its training requests, with a line for each seed.")
    yield Section("learning", "Learning curves", words, partial(learning_curves, curves, objective))
