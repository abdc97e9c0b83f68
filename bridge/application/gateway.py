"""Serving one simulation of a user's Java application: place its modules, then save its results."""

import json
from collections.abc import Callable
from contextlib import closing
from typing import Any

from tqdm import tqdm

from bridge.application.description import Application
from bridge.application.planner import Planner
from bridge.jvm.link import Link, LinkLost
from bridge.jvm.rendezvous import await_java
from bridge.preparing import Choice
from bridge.watchdog import watching
from scenarios.errors import RunError
from scenarios.results import ResultFolder, write_csv, write_json
from scenarios.validation import validated

_PLACEMENTS = ("request", "node", "outcome", "application", "module", "gateway", "cpu")
_LOOPS = ("application", "loop", "completed", "delay")
_NODES = ("node", "energy", "cost")


def serve(
    place: Callable[[Any, Any], Any], choice: Choice, folder: ResultFolder, timeout: float
) -> dict[str, Any]:
    """Wait for the application and see it through. Returns what summary.json holds."""
    planner = Planner(place)
    with closing(await_java("application", "Start your iFogSim application.")) as link:
        link.greet()
        try:
            summary = _save(_converse(link, planner, timeout), planner, choice, folder)
        except LinkLost:
            raise RunError(
                "the application ended before its simulation did, so it has no results; see its own output"
            ) from None
        except BaseException as error:
            link.refuse(str(error) or type(error).__name__)
            raise
        link.answer(True)
    return summary


def _converse(link: Link, planner: Planner, timeout: float) -> dict[str, Any]:
    """Plan each application that Java asks about. Its last call, left unanswered, has the results."""
    while True:
        method, (message,) = link.receive()
        if method == "report":
            return json.loads(message)
        application = validated(Application, json.loads(message), "the iFogSim application")
        with watching(planner, tqdm(disable=True), timeout):
            plan = planner.plan(application)
        link.answer(json.dumps(plan))


def _save(results: dict[str, Any], planner: Planner, choice: Choice, folder: ResultFolder) -> dict[str, Any]:
    devices, end = results["devices"], results["end"]
    summary = {
        "version": 1,
        "engine": "ifogsim (your application)",
        "policy": choice.name,
        "requests": len(planner.placements),
        "admitted": len(planner.placements),
        "cost": sum(device["cost"] for device in devices),
        "energy": sum(device["energy"] for device in devices),
        "network_usage": results["network_usage"] / end if end else 0.0,  # as iFogSim's controller prints it
        "end": end,
        "loops": [{name: loop[name] for name in _LOOPS} for loop in results["loops"]],
    }
    tables = {
        "placements": (_PLACEMENTS, planner.placements),
        "loops": (_LOOPS, results["loops"]),
        "node_results": (_NODES, devices),
    }
    with folder.writing(options={"policy": choice.name}) as stage:
        choice.keep(stage)
        for table, (columns, rows) in tables.items():
            write_csv(stage / f"{table}.csv", {name: [row[name] for row in rows] for name in columns})
        write_json(stage / "summary.json", summary)
    return summary
