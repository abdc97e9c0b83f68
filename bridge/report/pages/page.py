"""`report.html`: one file with its figures inside. The same figures and tables are saved beside it."""

import base64
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import jinja2

from bridge.report.figures.style import Draw, Look, render
from bridge.report.findings import Findings
from bridge.report.latex import tabular
from bridge.report.tables import Grid
from scenarios.errors import WARNING
from scenarios.files.writing import write_csv

_PIXELS_AN_INCH = 140  # on the page, where the smallest type is then about that of its text


@dataclass(frozen=True)
class Section:
    key: str  # names the figure's file
    heading: str
    words: Sequence[str] = ()
    draw: Draw | None = None
    grids: Mapping[str, Grid] = field(default_factory=dict)  # by file name
    data: Mapping[str, Any] = field(default_factory=dict)  # by file name, what no other CSV file holds


def write_page(
    folder: Path,
    title: str,
    sections: Iterable[Section],
    findings: Findings,
    figure_format: str,
    width: str | None,
) -> None:
    shown, images, look = list(_as_far_as_possible(sections)), {}, Look(list(findings.names.values()), width)
    for name in ("figures", "tables"):
        (folder / name).mkdir()
    for index, section in enumerate(shown):
        try:
            if section.draw:
                images[section.key] = _save(
                    section.draw, look, folder, f"figures/{section.key}.{figure_format}"
                )
        except Exception as error:  # the numbers of a long study must not be lost over one figure
            said = _warn(f"the figure '{section.key}'", error)
            shown[index] = replace(section, words=[said, *section.words])
        for name, grid in section.grids.items():
            (folder / "tables" / f"{name}.tex").write_text(tabular(grid, title), encoding="utf-8")
        for name, table in section.data.items():
            write_csv(folder / f"{name}.csv", table)
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    template = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True).get_template("page.html")
    facts = {**findings.read_facts(), "imports": " ".join(findings.notes)}
    page = template.render(
        title=title,
        sections=shown,
        images=images,
        facts=facts,
        seeds=findings.seeds,
        alarms=(WARNING, "INCOMPLETE"),
    )
    (folder / "report.html").write_text(page, encoding="utf-8")


def _as_far_as_possible(sections: Iterable[Section]) -> Iterator[Section]:
    try:
        yield from sections
    except Exception as error:
        yield Section("", "", [_warn("the rest of the report", error)])


def _warn(what: str, error: Exception) -> str:
    print(said := f"{WARNING}{what} could not be drawn: {error!r}", file=sys.stderr)
    return said


def _save(draw: Draw, look: Look, folder: Path, file: str) -> tuple[str, int, str]:
    """For the page, returns the file, its width in pixels, and the figure as SVG in base 64."""
    kind = file.rpartition(".")[2]
    files, inches = render(draw, look, {"svg", kind})
    (folder / file).write_bytes(files[kind])
    return file, round(inches * _PIXELS_AN_INCH), base64.b64encode(files["svg"]).decode()
