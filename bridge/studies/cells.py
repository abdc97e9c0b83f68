"""A cell is one policy on one resolved scenario. It carries all that it needs, so it can run anywhere."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bridge.sources import Files
from scenarios.atomic import replacing
from scenarios.model import Scenario

VERSION = 1
Row = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Job:
    scenario: Scenario
    policy: str
    source: Files
    code: str  # a digest of the policy's source and fogbridge's
    engine: str
    versions: dict[str, str | None]
    timeout: float

    @property
    def key(self) -> str:
        """A digest of everything that the result depends on."""
        scenario = self.scenario
        tables = scenario.topology.digest, scenario.requests.digest, scenario.training_requests.digest
        settings = scenario.settings.get(self.policy, {})
        parts = (
            tables,
            scenario.seed,
            scenario.objective,
            self.policy,
            settings,
            self.code,
            self.engine,
            self.versions,
        )
        return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


@dataclass(frozen=True)
class Done:
    key: str
    row: Row | None = None
    failure: str = ""


class CellStore:
    """Finished cells, one file each."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(exist_ok=True)

    def get(self, key: str) -> Row | None:
        try:
            saved = json.loads((self._folder / f"{key}.json").read_bytes())
            return dict(saved["summary"]) if saved["version"] == VERSION else None
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None

    def put(self, key: str, row: Row) -> None:
        with replacing(self._folder / f"{key}.json") as scratch:
            scratch.write_text(json.dumps({"version": VERSION, "summary": row}), encoding="utf-8")
