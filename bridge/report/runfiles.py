"""One run's files: writing them, and reading back what a report draws."""

import csv
import io
import math
from pathlib import Path

import numpy as np

from bridge.report.findings import Details
from bridge.runs.record import folder_name
from bridge.studies.study import Entry
from scenarios.files.spreadsheet import unescape
from scenarios.files.writing import write_csv
from scenarios.model import Table
from scenarios.results.load import load_over_time
from scenarios.simulation.metrics import per_link, per_node, per_request


def run_folder(study_folder: Path, policy: str, seed: int) -> Path:
    return study_folder / "runs" / folder_name(policy) / f"seed-{seed}"


def write_run(entry: Entry, folder: Path) -> None:
    entry.run.write(folder)
    if played := entry.run.played:
        scenario = entry.point.load()
        write_csv(folder / "placements.csv", per_request(scenario, played))
        write_csv(folder / "node_results.csv", per_node(scenario, played))
        if links := per_link(scenario, played):
            write_csv(folder / "link_results.csv", links)
        write_csv(folder / "load.csv", load_of(entry))


def load_of(entry: Entry) -> Table:
    played = entry.run.played
    assert played
    return load_over_time(
        entry.point.load(), played.booking.plan, played.timing.response_time, played.timing.end
    )


def details_of(entry: Entry) -> Details:
    run = entry.run
    if run.played:
        tables = [per_request(entry.point.load(), run.played)]
    else:
        tables = [text_columns(run.files[name]) for name in ("placements.csv", "node_results.csv")]
    return Details(entry.policy, run.summary["seed"], run.curve, *tables)


def read_details(folder: Path, policy: str, seed: int) -> Details:
    placements, nodes = (
        text_columns((folder / name).read_bytes()) for name in ("placements.csv", "node_results.csv")
    )
    if "response_time" in placements:
        placements["response_time"] = numbers(placements["response_time"])
    if "late" in placements:
        placements["late"] = placements["late"] == "True"
    points = text_columns(file.read_bytes()) if (file := folder / "curve.csv").exists() else {}
    curve = [
        {key: float(cell) for key, cell in zip(points, cells, strict=True) if cell}
        for cells in zip(*points.values(), strict=True)
    ]
    return Details(policy, seed, curve, placements, nodes)


def text_columns(content: bytes) -> Table:
    """A CSV file of ours, with every cell as the text that was written."""
    header, *rows = csv.reader(io.StringIO(content.decode(), newline=""))
    return {
        unescape(name): np.array([unescape(row[index]) for row in rows], object)
        for index, name in enumerate(header)
    }


def numbers(cells: np.ndarray) -> np.ndarray:
    return np.array([float(cell) if cell else math.nan for cell in cells])
