"""One policy, one run: played on an engine, measured, and graded against the optimum."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from bridge.preparing import Prepared, call, seed_globals
from bridge.watchdog import watching
from milp.gaps import grade, response_time_bound
from policies.interface import Task
from scenarios import metrics
from scenarios.episode import Played, Player
from scenarios.model import UNPLACED, Scenario
from scenarios.results import write_csv, write_json
from scenarios.timing import Engine

VERSION = 1
WALL_TIMES = ("thinking_time", "training_time", "total_execution_time")
"""The only figures that differ between two runs with the same seed."""


@dataclass(frozen=True, eq=False)
class Run:
    scenario: Scenario
    prepared: Prepared
    played: Played
    summary: dict[str, Any]

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        write_json(folder / "summary.json", {"version": VERSION, **self.summary})
        write_csv(folder / "placements.csv", metrics.per_request(self.scenario, self.played))
        write_csv(folder / "node_results.csv", metrics.per_node(self.scenario, self.played))
        self.prepared.save(folder)


def run_policy(
    scenario: Scenario,
    prepared: Prepared,
    engine: Engine,
    timeout: float | None = None,
    progress: bool = False,
) -> Run:
    seed_globals(scenario.seed, "run")
    if hasattr(prepared.policy, "start"):
        call(prepared.policy, "start", Task.of(scenario))
    player = Player(scenario.topology, scenario.requests, prepared.policy.place)
    label = f"{prepared.name} on {engine.name}"
    with tqdm(total=len(scenario.requests), desc=label, unit="request", disable=not progress) as bar:
        with watching(player, bar, timeout):
            played = player.play(engine)
        bar.set_postfix_str("bounding the optimum")
        gaps = asdict(grade(scenario, played.booking.plan))
        bar.set_postfix_str("")
    measured = metrics.summarise(scenario, played)
    if scenario.objective == "response_time":
        finished = np.where(np.isnan(played.timing.response_time), UNPLACED, played.booking.plan)
        gaps["response_time_bound"] = bound = response_time_bound(scenario, finished)
        gaps["response_time_gap"] = max(measured["response_time_mean"] / bound - 1, 0.0) if bound else 0.0
    summary = {
        "policy": prepared.name,
        "seed": scenario.seed,
        "engine": engine.name,
        "scenario": scenario.name,
        "in_sample": scenario.in_sample and prepared.saw_training_requests,
        **{key: measured[key] for key in ("requests", "admitted", "unfinished", "cost")},
        **gaps,
        **measured,
        "training_time": prepared.training_time,
    }
    plain = {key: value.item() if isinstance(value, np.generic) else value for key, value in summary.items()}
    return Run(scenario, prepared, played, plain)
