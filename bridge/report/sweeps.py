"""What the report of a sweep shows."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from bridge.report import figures
from bridge.report.page import Section, write_page
from bridge.report.quantities import Describe
from bridge.report.tables import Grid
from bridge.studies.study import Study


def write_report(
    study: Study,
    title: str,
    means: Mapping[str, pd.DataFrame],
    grids: Mapping[str, tuple[str, Grid]],
    remarks: Sequence[str],
    folder: Path,
    describe: Describe,
) -> None:
    sections = []
    for name, (heading, grid) in grids.items():
        chart = study.experiment.charts[name]
        draw = partial(
            figures.against, means[name], chart.axes[0], ["policy", *chart.axes[1:]], chart.plot, describe
        )
        sections.append(Section(name, heading, (), draw, {name: grid}))
    write_page(folder, title, [*sections, Section("", "How to read this", remarks)], study)
