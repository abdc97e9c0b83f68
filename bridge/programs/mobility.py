"""Placing modules again when their gateway has a new parent."""

from collections.abc import Sequence
from typing import Any, TypedDict

from bridge.programs.description import Application
from bridge.programs.placer import Placer
from bridge.programs.tree import Tree
from bridge.programs.walk import Walk


class Move(TypedDict):
    """One request's way from one device to another."""

    application: int
    module: str
    start: int
    end: int
    leaves: float | None  # how long the instance takes to leave `start`; None if others still use it there
    arrives: float | None  # and to arrive at `end`; None if one is there already


class Handovers:
    def __init__(self, placer: Placer, tree: Tree, walk: Walk) -> None:
        self._placer, self._tree, self._walk = placer, tree, walk

    def follow(self, question: dict[str, Any]) -> list[Move]:
        """The policy is asked about every module of each gateway whose way up has changed. Others stay."""
        old, was = self._tree, self._walk
        applications = [each.with_parents(question["parents"]) for each in old.applications]
        before = {key: was.plan[row] for row, key in enumerate(old.keys)}
        paths = old.applications[0].paths, applications[0].paths
        kept = {key: device for key, device in before.items() if paths[0][key[1]] == paths[1][key[1]]}
        self._tree = tree = Tree(applications, kept)
        self._walk = walk = self._placer.walk(tree, question["time"], before)
        moves = []
        for key, row in tree.rows.items():
            (index, _, module), end = key, walk.plan[row]
            if (start := before[key]) != end:
                up, down = _transfer(applications[index], module, start, end)
                leaves = None if (index, start, module) in walk.instances else up
                arrives = None if (index, end, module) in was.instances else down
                moves.append(
                    Move(
                        application=index, module=module, start=start, end=end, leaves=leaves, arrives=arrives
                    )
                )
        return moves


def _transfer(application: Application, module: str, start: int, end: int) -> tuple[float, float]:
    """As iFogSim's controllers time it: size / bandwidth for each link up to a common ancestor, and down."""
    size, devices, paths = application.needs[module][2], application.devices, application.paths

    def apart(path: Sequence[int], other: Sequence[int]) -> list[int]:
        return [device for device in path if device not in other]

    return (
        sum(size / devices[at].uplink_bandwidth for at in apart(paths[start], paths[end])),
        sum(size / devices[at].downlink_bandwidth for at in apart(paths[end], paths[start])),
    )
