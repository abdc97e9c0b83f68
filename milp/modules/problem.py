"""The modules' problem as plain data, and the value of a plan. Nothing here needs a solver.

A request is one module for one gateway. A plan gives each request a device on its gateway's path to the root,
and a level counts the hops along that path. Requests for one module on one device share an instance.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from scenarios.model import Floats

Plan = Mapping[int, int]
"""A device for each request, by its row."""

ROUNDING = 1e-9
"""An overload up to this share of a processor is none."""
SAME = 1e-7
"""Two overloads, or relatively two values, that are as close as this are equal."""


@dataclass(frozen=True)
class Flood:
    """Tuples that go down every branch, until they meet an instance of a module or a device in `ends`."""

    size: float
    module: int | None
    ends: frozenset[int]
    by_request: Mapping[int, float]  # the rate that starts on each request's device
    periodic: tuple[int, float]  # a module, and the rate that starts on each of its instances


@dataclass
class Goal:
    """constant + a weight for each request's level + size x latency for a flood's tuples on each link."""

    weights: list[Floats]
    constant: float = 0.0
    floods: list[Flood] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Modules:
    parent: Sequence[int]  # per device; negative at a root
    latency: Floats  # of its uplink
    mips: Floats
    load: Floats  # the MIPS that are taken already
    free: Floats  # devices x resources, with the standing instances on them
    needs: Floats  # modules x resources, for each instance
    standing: frozenset[tuple[int, int]]  # a module and a device: instances that no plan can move

    module: Sequence[int]  # per request
    cpu: Floats
    path: Sequence[Sequence[int]]
    allowed: Sequence[Sequence[int]]  # the devices of its path that it may take

    upward: Sequence[tuple[int, int]]  # a request, and one of the same gateway to which it sends up
    downward: Sequence[tuple[int, int]]  # the same, down
    passing: Sequence[tuple[int, int]]  # a module that serves other gateways, and a request it sends down to

    def overload(self, plan: Plan) -> Floats:
        """Per device, the load beyond its MIPS, as a share of them."""
        rows = list(plan)
        devices = np.array([plan[row] for row in rows], int)
        load = self.load + np.bincount(devices, self.cpu[rows], len(self.mips))
        over = load / self.mips - 1
        return np.where(over > ROUNDING, over, 0)

    def routes(self, plan: Plan) -> bool:
        """Whether a whole plan keeps every constraint of the model but the processors'."""
        instances = self.standing | {(self.module[row], at) for row, at in plan.items()}
        taken = np.zeros_like(self.free)
        for module, at in instances - self.standing:
            taken[at] += self.needs[module]
        is_allowed = all(at in self.allowed[row] for row, at in plan.items())
        if not is_allowed or (taken > np.maximum(self.free, 0)).any():
            return False
        level = {row: self.path[row].index(at) for row, at in plan.items()}

        def clear(row: int, start: int, end: int) -> bool:
            return not any((self.module[row], at) in instances for at in self.path[row][start:end])

        senders = [(level[high], low) for high, low in self.downward]
        for sender, low in self.passing:
            senders += [(top, low) for top, at in enumerate(self.path[low]) if (sender, at) in instances][:1]
        return (
            all(clear(row, 0, level[row]) for row in plan)
            and all(level[low] <= level[high] for low, high in self.upward)
            and all(level[low] <= top and clear(low, level[low] + 1, top + 1) for top, low in senders)
        )

    def value(self, goal: Goal, plan: Plan) -> float:
        """Of a whole plan, or of the requests that a part of one has."""
        total = goal.constant + sum(goal.weights[row][self.path[row].index(at)] for row, at in plan.items())
        instances = self.standing | {(self.module[row], at) for row, at in plan.items()}
        for flood in goal.floods:
            rate: dict[int, float] = defaultdict(float)
            for row in flood.by_request.keys() & plan.keys():
                rate[plan[row]] += flood.by_request[row]
            for device, fan in self.fans.items():
                starting = flood.periodic[1] * ((flood.periodic[0], device) in instances)
                rate[device] += rate[self.parent[device]] + starting
                if device in flood.ends or (flood.module, device) in instances:
                    rate[device] = 0
                total += rate[device] * flood.size * fan
        return float(total)

    @cached_property
    def fans(self) -> dict[int, float]:
        """Per device with children, from the top down: the sum of the latencies to them."""
        children = defaultdict(list)
        for device, parent in enumerate(self.parent):
            children[max(parent, -1)].append(device)
        order = list(children[-1])
        for device in order:  # which grows
            order += children[device]
        return {device: float(self.latency[children[device]].sum()) for device in order if children[device]}
