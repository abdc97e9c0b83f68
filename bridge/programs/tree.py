"""The placement problem of a program's applications, which share one tree of devices."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from bridge.programs.description import Application
from bridge.programs.routing import Routing
from bridge.programs.view import ModuleRequest, request_for
from milp.modules.problem import Modules
from scenarios.errors import InputError
from scenarios.model import Floats

Key = tuple[int, int, str]
"""An application, an origin and a module."""


class Tree:
    """A request for each module that each origin needs, in the order of decision.

    `kept` has devices for those that are settled already, and `load` the MIPS that earlier applications take.
    """

    def __init__(
        self,
        applications: Sequence[Application],
        kept: Mapping[Key, int] | None = None,
        load: Floats | None = None,
    ) -> None:
        self.applications, self.devices = applications, applications[0].devices
        self.names = [device.name for device in self.devices]
        self.load = np.zeros(len(self.devices)) if load is None else load
        self.free = np.array([device.free for device in self.devices])
        self.standing: list[Key] = []  # an application, a device and a module, in the order of creation
        self.keys: list[Key] = []
        self.fixed: dict[int, int] = {}  # devices by row
        for index in range(len(applications)):
            self._add(index, kept or {})
        self.rows = {key: row for row, key in enumerate(self.keys)}
        self.requests: list[ModuleRequest] = [
            request_for(applications[index], origin, module, row)
            for (index, origin, module), row in self.rows.items()
        ]
        self.open = [row for row in range(len(self.keys)) if row not in self.fixed]

    def path(self, row: int) -> list[int]:
        return self.applications[0].paths[self.keys[row][1]]

    def routing(self, index: int) -> Routing:
        """Of one application, with its standing instances."""
        routing = Routing(self.applications[index])
        for application, device, module in self.standing:
            if application == index:
                routing.hosts[module].add(device)
        return routing

    @cached_property
    def numbers(self) -> dict[tuple[int, str], int]:
        """A number for each module of each application."""
        modules = [(index, name) for index, each in enumerate(self.applications) for name in each.needs]
        return {module: number for number, module in enumerate(modules)}

    @cached_property
    def modules(self) -> Modules:
        """As the solver takes it."""
        paths, routings = (
            list(map(self.path, range(len(self.keys)))),
            list(map(self.routing, range(len(self.applications)))),
        )
        allowed = [[self.fixed[row]] if row in self.fixed else path for row, path in enumerate(paths)]
        upward, downward, passing = (list[tuple[int, int]]() for _ in range(3))
        for row, (index, origin, _) in enumerate(self.keys):
            for edge in self.applications[index].edges:
                source, end = (
                    self.rows.get((index, origin, name)) for name in (edge.source, edge.destination)
                )
                if source == row and end is not None:
                    (upward if edge.up else downward).append((row, end))
                elif source == row and not edge.up:
                    above = routings[index].above_receivers(edge.destination)
                    allowed[row] = [device for device in allowed[row] if not above or device in above]
                elif end == row and source is None and not edge.up and (index, edge.source) in self.numbers:
                    passing.append((self.numbers[index, edge.source], row))
        return Modules(
            parent=[device.parent for device in self.devices],
            latency=np.array([device.uplink_latency for device in self.devices]),
            mips=np.array([device.mips for device in self.devices]),
            load=self.load,
            free=self.free,
            needs=np.array([self.applications[index].needs[name] for index, name in self.numbers]),
            standing=frozenset(
                (self.numbers[index, module], device) for index, device, module in self.standing
            ),
            module=[self.numbers[index, module] for index, _, module in self.keys],
            cpu=np.array([request.cpu for request in self.requests]),
            path=paths,
            allowed=allowed,
            upward=upward,
            downward=downward,
            passing=passing,
        )

    def _add(self, index: int, kept: Mapping[Key, int]) -> None:
        """As with Edgewards, a module of the user's `ModuleMapping` serves every origin below it."""
        application = self.applications[index]
        for name, modules in application.pinned.items():
            for module in modules:
                if (self.free[device := self.names.index(name)] < application.needs[module]).any():
                    raise InputError(
                        f"application '{application.name}': the ModuleMapping puts '{module}' on '{name}', "
                        "which lacks the RAM, bandwidth or storage for it"
                    )
                self._stand(index, device, module)
        routing = self.routing(index)
        for origin, modules in routing.wanted().items():
            for module in modules:
                if (host := kept.get((index, origin, module), routing.lowest(origin, module))) is not None:
                    self.fixed[len(self.keys)] = host
                    if (index, host, module) not in self.standing:
                        self._stand(index, host, module)
                self.keys.append((index, origin, module))

    def _stand(self, index: int, device: int, module: str) -> None:
        self.free[device] -= self.applications[index].needs[module]
        self.standing.append((index, device, module))
