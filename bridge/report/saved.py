"""A report drawn again from a result folder. Nothing in the folder is run."""

import csv
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from bridge.report.comparison import ComparisonReport
from bridge.report.findings import VARIED, Findings, by_column
from bridge.report.runfiles import numbers, read_details, run_folder, text_columns
from bridge.report.sweeps import SweepReport
from bridge.runs.record import Saved
from bridge.studies import earlier
from bridge.studies.migration import defaults_of_version_1
from scenarios.errors import InputError, suggest
from scenarios.model import Table
from scenarios.results.folder import ResultFolder
from scenarios.results.provenance import Provenance, read_provenance

_TEXT = {"sweep", "policy", "engine", "scenario"}
_PROGRAMS_TEXT = {"sweep", "policy", "program", "family", "objective", "unpinned"}
_TRUTH = {"True": True, "False": False, "": None}


def redraw(
    folder: Path,
    policies: Sequence[str] | Mapping[str, str] | None,
    figures: str,
    width: str | None,
    out: str | Path | None,
    overwrite: bool,
) -> Path:
    """Returns the new folder."""
    record = read_provenance(folder)
    if record.command not in ("compare", "sweep") or not (folder / "summary.csv").exists():
        raise InputError(f"{folder}: holds no finished result of compare or sweep")
    if out and Path(out).resolve() == folder.resolve():
        raise InputError(f"{out}: is the folder to draw from; choose another --out")
    subject = folder.resolve().name
    target = ResultFolder(
        out,
        "report",
        subject,
        lambda _, was: None if was.subject == subject else "it is of another",
        overwrite,
    )
    try:
        findings = _read_findings(folder, record, policies)
        report = (SweepReport if findings.charts else ComparisonReport)(findings)
        if not findings.charts:
            _ = findings.details  # so that a damaged file is found now
    except (OSError, ValueError, KeyError, IndexError, csv.Error) as error:
        raise InputError(f"{folder}: its files are incomplete or damaged: {error}") from None
    with target.writing() as (stage, _):
        report.write(stage, figures, width)
    return target.path


def _read_findings(
    folder: Path, record: Provenance, policies: Sequence[str] | Mapping[str, str] | None
) -> Findings:
    saved = earlier.read_saved(folder, record)
    table = text_columns((folder / "summary.csv").read_bytes())
    axes = (axis for chart in saved.charts.values() for axis in chart.axes)
    columns = {axis: axis + VARIED * (axis + VARIED in table) for axis in axes}
    rows = _read_rows(table, saved, columns)
    labels = _labels(policies, list(dict.fromkeys(row["policy"] for row in rows)))
    if policies:  # in their order, at each point
        at_each: dict[str, list[dict[str, Any]]] = {}
        for row in rows:
            at_each.setdefault(repr([row.get(name) for name in ("sweep", *columns.values())]), []).append(row)
        rows = [row for each in at_each.values() for name in labels for row in each if row["policy"] == name]
    points = [point for point in saved.points if point.scenario]
    first = earlier.load_point(
        folder, points[0], defaults_of_version_1(saved) if record.version == 1 else None
    )
    if (file := folder / "positions.csv").exists():
        names, *coordinates = text_columns(file.read_bytes()).values()
        first = replace(
            first, positions=dict(zip(names, zip(*map(numbers, coordinates), strict=True), strict=True))
        )
    return Findings(
        record.subject,
        first,
        saved.engine,
        1 + max(point.replicate for point in saved.points),
        by_column(saved.charts, columns),
        [row | {"policy": labels[row["policy"]]} for row in rows],
        lambda: [
            read_details(run_folder(folder, row["policy"], row["seed"]), labels[row["policy"]], row["seed"])
            for row in rows
        ],
        sum(name in labels or not policies for point in saved.points for name in point.policies) - len(rows),
        record.notes,
        lambda: (earlier.load_point(folder, point) for point in points),
        lambda: {**record.versions, **record.inputs},
    )


def _read_rows(table: Table, saved: Saved, columns: Mapping[str, str]) -> list[dict[str, Any]]:
    at = {
        (columns[axis], str(label)): label for point in saved.points for axis, label in point.labels.items()
    }
    texts = _PROGRAMS_TEXT if "program" in table else _TEXT

    def value(name: str, cell: str) -> Any:
        if name in columns.values():
            return at.get((name, cell))
        if name in ("in_sample", "offline"):
            return _TRUTH[cell]
        return cell if name in texts else int(cell) if name == "seed" else float(cell or math.nan)

    rows = zip(*table.values(), strict=True)
    return [{name: value(name, cell) for name, cell in zip(table, cells, strict=True)} for cells in rows]


def _labels(policies: Sequence[str] | Mapping[str, str] | None, known: Sequence[str]) -> dict[str, str]:
    """By each chosen policy's name in the folder, its label. One in a list may be `Label=NAME`."""
    if isinstance(policies, Mapping):
        pairs = list(policies.items())
    else:
        parted = ((each, "", "") if each in known else each.partition("=") for each in policies or known)
        pairs = [(label.strip(), name.strip() or label) for label, _, name in parted]
    for _, name in pairs:
        if name not in known:
            raise InputError(f"policies: the folder has no results of '{name}'; {suggest(name, known)}")
    if any(len(set(column)) < len(pairs) for column in zip(*pairs, strict=True)):
        raise InputError("policies: a policy or a label is given twice")
    return {name: label for label, name in pairs}
