"""A tree's requests being placed one after another: what is left, and where the next one may go."""

from collections.abc import Sequence

import numpy as np

from bridge.programs.tree import Tree
from milp.modules.problem import Plan
from scenarios.errors import InputError


class DeadEnd(InputError):
    """A request can go nowhere."""


class Walk:
    def __init__(self, tree: Tree) -> None:
        self._tree, self.routings = tree, [tree.routing(index) for index in range(len(tree.applications))]
        self.free, self.load, self.instances = tree.free.copy(), tree.load.copy(), list(tree.standing)
        self.plan: dict[int, int] = {}
        for row, device in tree.fixed.items():
            self.take(row, device)

    def eligible(self, row: int) -> list[int]:
        """From the bottom up."""
        tree, (index, origin, module) = self._tree, self._tree.keys[row]
        path, needs = tree.path(row), tree.applications[index].needs
        roomy = {
            name: np.flatnonzero((self.free[path] >= need).all(axis=1)).tolist()
            for name, need in needs.items()
            if (index, origin, name) in tree.rows
        }
        if levels := self.routings[index].options(origin, roomy)[module]:
            return [path[level] for level in levels]
        raise DeadEnd(
            f"no device can take {tree.requests[row]}: wherever it goes, it or a module joined to it "
            "would lose tuples or lack RAM, bandwidth or storage. Check the ModuleMapping, and what the "
            "policy placed before"
        )

    def take(self, row: int, device: int) -> None:
        index, origin, module = self._tree.keys[row]
        if device not in self.routings[index].hosts[module]:
            self.free[device] -= self._tree.applications[index].needs[module]
            self.instances.append((index, device, module))
        self.routings[index].assign(origin, module, device)
        self.load[device] += self._tree.requests[row].cpu
        self.plan[row] = device


def mended(tree: Tree, wishes: Sequence[int]) -> Plan:
    """Each open request gets its wish or, if that would lose tuples, the nearest eligible device."""
    walk = Walk(tree)
    for row, wish in zip(tree.open, wishes, strict=True):
        path = tree.path(row)
        level = path.index(wish) if wish in path else len(path)
        walk.take(
            row, min((abs(path.index(at) - level), -path.index(at), at) for at in walk.eligible(row))[2]
        )
    return walk.plan


def created(tree: Tree, plan: Plan) -> list[list[list[str]]]:
    """Per application and device, the modules to create: the standing ones, and then in order of decision."""
    lists: list[list[list[str]]] = [[[] for _ in tree.devices] for _ in tree.applications]
    for index, device, module in tree.standing:
        lists[index][device].append(module)
    for row in tree.open:
        index, _, module = tree.keys[row]
        if module not in lists[index][plan[row]]:
            lists[index][plan[row]].append(module)
    return lists
