"""`report.html`: one file with its figures inside. The same figures and tables are saved beside it."""

import base64
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import jinja2
from matplotlib.figure import Figure

from bridge.report.latex import tabular
from bridge.report.style import render
from bridge.report.tables import Grid
from bridge.studies.study import Study
from scenarios.results.provenance import installed_versions


@dataclass(frozen=True)
class Section:
    key: str  # names the figure's file
    heading: str
    words: Sequence[str] = ()
    draw: Callable[[], Figure] | None = None
    grids: Mapping[str, Grid] = field(default_factory=dict)  # by file name


def write_page(folder: Path, title: str, sections: Sequence[Section], study: Study) -> None:
    images, figure_format = {}, study.experiment.figures
    facts = installed_versions() | {
        "ifogsim": study.ifogsim,
        **study.inputs,
        "imports": " ".join(study.notes),
    }
    for name in ("figures", "tables"):
        (folder / name).mkdir()
    for section in sections:
        if section.draw:
            files = render(section.draw, {"svg", figure_format})
            (folder / "figures" / f"{section.key}.{figure_format}").write_bytes(files[figure_format])
            images[section.key] = base64.b64encode(files["svg"]).decode()
        for name, grid in section.grids.items():
            (folder / "tables" / f"{name}.tex").write_text(tabular(grid, title), encoding="utf-8")
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    template = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True).get_template("page.html")
    page = template.render(title=title, sections=sections, images=images, facts=facts)
    (folder / "report.html").write_text(page, encoding="utf-8")
