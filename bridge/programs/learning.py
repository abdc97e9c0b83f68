"""A tree's placement problem as a scenario, on which learners train with the code that they use for any."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bridge.programs.tree import Tree
from bridge.programs.view import Devices, ModuleRequest, device_columns
from milp.modules.problem import Goal
from scenarios.episode import Episode
from scenarios.loading import from_document
from scenarios.model import UNPLACED, Scenario, frozen

_FLOOR = 0.01  # of the widest spread of prices: no place is free, since learners judge costs by their ratios


def as_scenario(tree: Tree, goal: Goal, name: str, seed: int) -> Scenario:
    """Each open request has a gateway of its own, whose paths carry its prices as network costs.

    The nodes are the devices, in order, with the MIPS that the pinned modules leave.
    """
    modules, tiers = tree.modules, device_columns(tree.applications[0])["tier"]
    spare = modules.mips - modules.load
    np.subtract.at(spare, list(tree.fixed.values()), modules.cpu[list(tree.fixed)])
    prices = {row: _prices(tree, goal, row) for row in tree.open}
    scale = max(max(each.values()) - min(each.values()) for each in prices.values()) or 1
    document = {
        "name": name,
        "seed": seed,
        "nodes": [
            {"name": f"{device.name} ({at})", "tier": str(tiers[at]), "mips": device.mips, "cpu_cost": 0}
            | {"cpu": float(max(spare[at], 1e-6 * device.mips))}
            for at, device in enumerate(tree.devices)
        ],
        "paths": [
            {"gateway": f"request {row}", "node": f"{tree.names[at]} ({at})"}
            | {"network_cost": (price - min(each.values())) / scale + _FLOOR}
            for row, each in prices.items()
            for at, price in each.items()
        ],
        "requests": [
            {"gateway": f"request {row}", "arrival": turn, "cpu": tree.requests[row].cpu, "input_size": 1}
            for turn, row in enumerate(tree.open)
        ],
    }
    return from_document(document)


def translating(
    place: Callable[[Any, Any], Any], scenario: Scenario
) -> Callable[[ModuleRequest, Devices], Any]:
    """A `place` for the tree, from one for its scenario. What fits is the tree's, which knows the routing.

    A module cannot be declined, so then it takes the cheapest device that fits.
    """
    episode, idle = Episode(scenario.topology, scenario.requests), np.zeros(len(scenario.topology))

    def translated(_: ModuleRequest, devices: Devices) -> Any:
        request, nodes = episode.observe(lambda: (devices.running, idle, idle))
        cheapest = int(np.where(devices.fits, nodes.cost, np.inf).argmin())
        nodes._fits = frozen(nodes.fits & devices.fits)
        answer = place(request, nodes) if nodes.fits.any() else None
        episode.settle(answer := cheapest if answer is None or answer == UNPLACED else answer)
        return answer

    return translated


def _prices(tree: Tree, goal: Goal, row: int) -> dict[int, float]:
    """Per device, the goal for this origin alone, with later modules there too and earlier ones lowest."""
    modules, owner = tree.modules, tree.keys[row][:2]
    own = [each for each, key in enumerate(tree.keys) if key[:2] == owner]
    return {
        at: modules.value(
            goal,
            {
                each: at if each >= row and at in modules.allowed[each] else modules.allowed[each][0]
                for each in own
            },
        )
        for at in modules.allowed[row]
    }
