"""Running a result folder's command again, and comparing the numbers."""

import argparse
import csv
import itertools
import json
import math
import sys
from pathlib import Path
from typing import Any

from bridge.cli import build_parser
from bridge.running import WALL_TIMES
from scenarios.errors import InputError
from scenarios.provenance import Provenance, read_provenance
from scenarios.results import slug

_REPEATABLE = ("run", "compare", "solve", "train", "sweep")
_NOT_COMPARED = {*WALL_TIMES, "engine", "seconds"}


def rerun(folder: Path, out: Path | None, overwrite: bool) -> int:
    record = read_provenance(folder)
    if record.command not in _REPEATABLE:
        raise InputError(f"{folder}: the result of {record.command} cannot be run again from its folder")
    if not record.files:
        raise InputError(
            f"{folder}: holds no finished result; give its {record.command} command again to go on"
        )
    if out and out.resolve() == folder.resolve():
        raise InputError(f"{out}: is the folder to check against; choose another --out")
    fresh = (
        Path("results", f"rerun-{slug(folder.resolve().name)}-{number}") for number in itertools.count(1)
    )
    args = _arguments(folder, record)
    args.out, args.overwrite = out or next(path for path in fresh if not path.exists()), overwrite
    if status := args.run(args):
        return int(status)
    differences = _differences(_numbers(folder), _numbers(args.out))
    if not differences:
        print(f"The numbers are the same as in {folder}.", file=sys.stderr)
        return 0
    now = read_provenance(args.out).versions
    changed = [
        f"{name} was {was}, is {now.get(name)}"
        for name, was in record.versions.items()
        if now.get(name) != was
    ]
    print(
        f"error: {len(differences)} numbers differ from {folder}:",
        *differences[:10],
        *changed,
        sep="\n  ",
        file=sys.stderr,
    )
    return 1


def _arguments(folder: Path, record: Provenance) -> argparse.Namespace:
    options = dict(record.options)
    resolved = [folder / name for name in record.scenarios]
    required = ["--policy", "P"] if "policy" in options else []
    args = build_parser().parse_args([record.command, "SCENARIO", *required])
    models = {policy: folder / name for policy, name in options.pop("models", {}).items()}
    vars(args).update(
        options, earlier=folder, resolved=resolved, scenario=str(resolved[0]) if resolved else None
    )
    if models:
        pairs = [f"{policy}={path}" for policy, path in models.items()]
        args.model = pairs if record.command == "compare" else models[args.policy]
    return args


def _numbers(folder: Path) -> list[dict[str, Any]]:
    if not (folder / "summary.csv").exists():
        return [json.loads((folder / "summary.json").read_bytes())]
    with (folder / "summary.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _differences(before: list[dict[str, Any]], after: list[dict[str, Any]]) -> list[str]:
    if len(before) != len(after):
        return [f"there were {len(before)} rows, and are {len(after)}"]
    return [
        f"row {index + 1}, {key}: was {old[key]}, is {new.get(key)}"
        for index, (old, new) in enumerate(zip(before, after, strict=True))
        for key in old
        if key not in _NOT_COMPARED and not _same(old[key], new.get(key))
    ]


def _same(old: Any, new: Any) -> bool:
    try:
        return old == new or math.isclose(float(old), float(new), rel_tol=1e-9, abs_tol=1e-12)
    except (TypeError, ValueError):
        return False
