"""A run's metrics and tables: what iFogSim measured, and what the model says of the placement."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from statistics import fmean
from typing import Any

import numpy as np

from bridge.programs.conversation import Outcome, Setup
from bridge.programs.goals import GOALS
from bridge.programs.microservices import Served, service_request
from bridge.programs.placer import Placer
from bridge.programs.routing import Routing
from bridge.programs.tree import Tree
from bridge.programs.view import ModuleRequest, request_for
from milp.modules.problem import ROUNDING, SAME
from scenarios.errors import InputError

Rows = list[dict[str, Any]]
_COLUMNS = {
    "placements": ("request", "node", "outcome", "application", "module", "gateway", "cpu", "time"),
    "loops": ("application", "loop", "begun", "completed", "delay"),
    "node_results": ("node", "energy", "cost", "overbooked"),
}


def measured(results: dict[str, Any], overbooked: set[str]) -> dict[str, Any]:
    """From Java's report. A jar of the first release sends no `begun`, `lost` or `migrations`."""
    loops, devices, end = results["loops"], results["devices"], results["end"]
    delays = [loop["delay"] for loop in loops if loop["completed"]]
    return {
        "loop_delay": fmean(delays) if delays else math.nan,
        "loops_begun": sum(loop.get("begun", math.nan) for loop in loops),
        "loops_completed": sum(loop["completed"] for loop in loops),
        "loops_never_completed": sum(not loop["completed"] for loop in loops),
        "overbooked": len(overbooked),
        "lost_tuples": results.get("lost", math.nan),
        "energy": sum(device["energy"] for device in devices),
        "network_usage": results["network_usage"] / end if end else 0.0,  # as iFogSim's controller prints it
        "cost": sum(device["cost"] for device in devices),
        "migrations": results.get("migrations", 0),
        "end": end,
    }


def tables(
    results: dict[str, Any], overbooked: set[str], placements: Rows
) -> dict[str, dict[str, list[Any]]]:
    """By file name, and then by column."""
    nodes = [device | {"overbooked": device["node"] in overbooked} for device in results["devices"]]
    rows = {"placements": placements, "loops": results["loops"], "node_results": nodes}
    return {
        table: {name: [row.get(name) for row in rows[table]] for name in names}
        for table, names in _COLUMNS.items()
    }


def parents(outcome: Outcome) -> list[str | None]:
    """For each device of the results, the one above it when the simulation began."""
    devices = outcome.setup.applications[0].devices
    above = {each.name: devices[each.parent].name for each in devices if each.parent >= 0}
    return [above.get(device["node"]) for device in outcome.results["devices"]]


def overbooked(outcome: Outcome) -> set[str]:
    """The devices whose modules, at any time, needed more MIPS on average than they have."""
    devices, names = outcome.setup.applications[0].devices, set[str]()
    layouts = [list(map(tuple, layout)) for layout in outcome.results["layouts"]]
    cpu = {
        served: request.cpu
        for served, request in _in_use(outcome.setup, list({s for each in layouts for s in each}))
    }
    for layout in layouts:
        load = np.zeros(len(devices))
        for served in layout:
            load[served[3]] += cpu.get(served, 0)
        names |= {
            each.name for each, taken in zip(devices, load, strict=True) if taken > each.mips * (1 + ROUNDING)
        }
    return names


def last_placements(outcome: Outcome) -> Rows:
    """Where the program's own placement had the modules at the end."""
    placer = Placer(lambda *_: None)
    for (*_, device), request in _in_use(outcome.setup, outcome.results["layouts"][-1]):
        name = outcome.setup.applications[0].devices[device].name
        placer.note(request._replace(arrival=outcome.results["end"]), name, "original")
    return placer.placements


def graded(outcome: Outcome, objective: str) -> dict[str, Any]:
    """The model's value of the placement that ran. It has a gap only if the solver could have chosen it."""
    figures = dict.fromkeys(("objective_value", "objective_bound", "objective_gap"), math.nan)
    if outcome.setup.family != "tree":
        return figures
    from milp.modules.search import optimise

    with suppress(InputError):  # the program's own mapping is at fault, which only `original` runs with
        tree = Tree(outcome.setup.applications)
        modules, goal = tree.modules, GOALS[objective](tree)
        where = {tuple(key): device for *key, device in outcome.results["layouts"][-1]}
        plan = {row: where[key] for key, row in tree.rows.items() if key in where}
        if optimum := optimise(modules, [goal]):
            figures["objective_bound"] = bound = optimum.bound
        if optimum and len(plan) == len(tree.keys):
            figures["objective_value"] = value = modules.value(goal, plan)
            if modules.routes(plan) and modules.overload(plan).sum() <= optimum.overload + SAME:
                same = math.isclose(value, bound, rel_tol=SAME, abs_tol=1e-9)
                figures["objective_gap"] = 0.0 if same else value / bound - 1 if bound else math.inf
    return figures


def _in_use(setup: Setup, layout: Sequence[Served]) -> Iterator[tuple[Served, ModuleRequest]]:
    """On a tree, Java lists every module on a gateway's way up, whether or not its tuples need it."""
    applications, addressed = setup.applications, setup.family == "microservices"
    wanted = [] if addressed else [Routing(application).wanted() for application in applications]
    for index, gateway, module, device in layout:
        if addressed or module in wanted[index].get(gateway, ()):
            request = (service_request if addressed else request_for)(applications[index], gateway, module, 0)
            yield (index, gateway, module, device), request
