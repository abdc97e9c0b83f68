"""Finished cells, kept in the result folder as they come, so that a study goes on where it stopped."""

import hashlib
import json
import os
import zipfile
from contextlib import suppress
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from bridge.runs.cell import Cell
from bridge.runs.pools import ONE_THREAD
from bridge.runs.run import Run
from bridge.runs.snapshot import Reads, Snapshot, environment_digest
from scenarios.files.atomic import replacing
from scenarios.results.folder import ResultFolder
from scenarios.simulation.ledger import Booking
from scenarios.simulation.timing import Played, Timing

VERSION = 2
_UNREADABLE = (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, ImportError)


def key_of(cell: Cell, versions: object) -> str:
    """A digest of all that a cell's result depends on, apart from what its policy reads."""
    scenario, choice = cell.scenario, cell.choice
    policy = choice.name, choice.keys, cell.settings, choice.model_digest, choice.snapshot.roots
    parts = scenario.digest, scenario.name, policy, cell.code, cell.engine, cell.ifogsim, versions
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=repr).encode()).hexdigest()[:24]


class CellStore:
    """With `overwrite`, the cells of the folder's finished result are not used again."""

    def __init__(self, folder: ResultFolder) -> None:
        self._folder, self._since = folder, folder.finished_at if folder.overwrite else 0
        self._used: list[Path] = []
        self._is_open = not folder.is_fresh

    def get(self, key: str, snapshot: Snapshot, whole: bool) -> Run | None:
        """The cell's run, if all that its policy read is as it was."""
        path = self._path(key)
        with suppress(*_UNREADABLE):
            saved = json.loads(path.read_bytes())
            if self._is_open and saved["version"] == VERSION and path.stat().st_mtime > self._since:
                run = Run(saved["summary"], ifogsim=saved["ifogsim"])
                if whole:
                    _read_details(run, path.with_suffix(".npz"))
                if _still_holds(reads := Reads(**saved["reads"])) and snapshot.agrees_with(reads):
                    self._used.append(path)
                    return run
        return None

    def put(self, key: str, run: Run, reads: Reads) -> None:
        self._folder.claim()
        (path := self._path(key)).parent.mkdir(exist_ok=True)
        if run.played or run.files:
            _write_details(run, path.with_suffix(".npz"))
        saved = {"version": VERSION, "summary": run.summary, "ifogsim": run.ifogsim, "reads": asdict(reads)}
        with replacing(path) as scratch:
            scratch.write_text(json.dumps(saved), encoding="utf-8")
        self._used.append(path)

    @property
    def is_empty(self) -> bool:
        return not self._used

    def clear(self) -> None:
        """Drop the cells of a comparison, whose result now holds them whole."""
        for path in self._used:
            path.unlink(missing_ok=True)
            path.with_suffix(".npz").unlink(missing_ok=True)
        with suppress(OSError):
            self._path("").parent.rmdir()

    def _path(self, key: str) -> Path:
        return self._folder.path / "cells" / f"{key}.json"


def _still_holds(reads: Reads) -> bool:
    same_environment = environment_digest(reads.variables, os.environ | ONE_THREAD) == reads.environment
    same_libraries = all(metadata.version(name) == version for name, version in reads.libraries.items())
    return reads.complete and same_libraries and (same_environment or not reads.variables)


def _write_details(run: Run, path: Path) -> None:
    arrays: dict[str, Any] = {}
    if played := run.played:
        arrays = {**vars(played.booking), **vars(played.timing), "thinking_time": played.thinking_time}
    for kind, files in (("model", run.model), ("file", run.files)):
        arrays |= {
            f"{kind} {index}": np.frombuffer(each, np.uint8) for index, each in enumerate(files.values())
        }
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, rest=json.dumps([run.curve, list(run.model), list(run.files)]), **arrays)


def _read_details(run: Run, path: Path) -> None:
    with np.load(path) as saved:
        arrays = {name: array if array.ndim else array.item() for name, array in saved.items()}
    run.curve, *names = json.loads(arrays["rest"])
    run.model, run.files = (
        {name: arrays[f"{kind} {index}"].tobytes() for index, name in enumerate(each)}
        for kind, each in zip(("model", "file"), names, strict=True)
    )
    if not run.files:
        booking, timing = (kind(*map(arrays.__getitem__, kind.__match_args__)) for kind in (Booking, Timing))
        run.played = Played(booking, timing, arrays["thinking_time"])  # type: ignore[arg-type]
