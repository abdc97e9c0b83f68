"""Asking a policy where each module of an application goes."""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

from bridge.programs.description import Application
from bridge.programs.routing import Routing
from bridge.programs.view import Devices, ModuleRequest, device_columns, path_columns
from bridge.runs.pulse import Pulse
from scenarios.episode import blame, node_of
from scenarios.errors import InputError, PolicyError
from scenarios.model import UNPLACED


class Planner:
    """Places the applications of one simulation, which share its devices."""

    def __init__(self, place: Callable[[Any, Any], Any], pulse: Pulse | None = None) -> None:
        self._place, self._pulse = place, pulse or Pulse()
        self._load: dict[str, float] = defaultdict(float)  # MIPS, by device name
        self._instances: Counter[str] = Counter()
        self.placements: list[dict[str, Any]] = []

    def plan(self, application: Application) -> list[list[str]]:
        """Per device, the modules to create on it, in order."""
        self._application, self._routing = application, Routing(application)
        self._columns = device_columns(application)
        self._names = [device.name for device in application.devices]
        self._free = np.array([device.free for device in application.devices])
        self._created: list[list[str]] = [[] for _ in application.devices]
        self._pin()
        for origin in application.origins:
            wanted = self._routing.wanted(origin)
            for module in wanted:
                self._decide(origin, module, wanted)
        return self._created

    def _pin(self) -> None:
        """Create the user's fixed modules. As with Edgewards, each serves every origin below it."""
        application, routing = self._application, self._routing
        for name, modules in application.pinned.items():
            device = self._names.index(name)
            for module in modules:
                if not self._has_room(device, module):
                    raise InputError(
                        f"application '{application.name}': the ModuleMapping puts '{module}' on '{name}', "
                        "which lacks the RAM, bandwidth or storage for it"
                    )
                self._create(device, module)
        pinned = [
            (origin, module, host)
            for origin in application.origins
            for module in routing.wanted(origin)
            if (host := routing.lowest(origin, module)) is not None
        ]
        for origin, module, device in pinned:
            routing.assign(origin, module, device)
            self._load[self._names[device]] += self._request(origin, module).cpu

    def _decide(self, origin: int, module: str, wanted: list[str]) -> None:
        path, request = self._application.paths[origin], self._request(origin, module)
        roomy = {m: [at for at, device in enumerate(path) if self._has_room(device, m)] for m in wanted}
        eligible = [path[at] for at in self._routing.options(origin, roomy)[module]]
        if not eligible:
            raise InputError(
                f"no device can take {request}: wherever it goes, it or a module joined to it would lose "
                "tuples or lack RAM, bandwidth or storage. Check the ModuleMapping, and what the policy "
                "placed before"
            )
        if pinned := module in self._routing.serving[origin]:
            (device,) = eligible
        else:
            device = self._ask(request, eligible)
            if device not in self._routing.hosts[module]:
                self._create(device, module)
            self._routing.assign(origin, module, device)
            self._load[self._names[device]] += request.cpu
        asked = {name: getattr(request, name) for name in ("application", "module", "gateway", "cpu")}
        outcome = "pinned" if pinned else "admitted"
        self.placements.append(
            {"request": request.row, "node": self._names[device], "outcome": outcome, **asked}
        )

    def _ask(self, request: ModuleRequest, eligible: list[int]) -> int:
        everywhere = np.arange(len(self._names))
        devices = Devices(
            request,
            self._columns | path_columns(self._application, request.gateway_index),
            eligible=np.isin(everywhere, eligible),
            hosts=np.isin(everywhere, list(self._routing.hosts[request.module])),
            load=np.array([self._load[name] for name in self._names], float),
            free_memory=self._free[:, 0],
            running=np.array([self._instances[name] for name in self._names]),
        )
        with self._pulse.timing(f"for {request}"):
            try:
                answer = self._place(request, devices)
            except (Exception, SystemExit) as error:
                raise blame(error, f"for {request}") from error
        if (device := node_of(answer, len(devices), request)) not in eligible:
            did = "declined" if device == UNPLACED else f"chose '{self._names[device]}' for"
            raise PolicyError(
                f"the policy {did} {request}, so iFogSim would drop tuples unnoticed. "
                f"It can go on: {', '.join(self._names[each] for each in eligible)}"
            )
        return device

    def _request(self, origin: int, module: str) -> ModuleRequest:
        inflow = self._application.inflow(origin, module)
        tuples = sum(rate for _, rate in inflow) or 1
        cpu = float(sum(edge.length * rate for edge, rate in inflow))
        return ModuleRequest(
            application=self._application.name,
            module=module,
            gateway=self._names[origin],
            cpu=cpu,
            memory=self._application.needs[module][0],
            response_size=sum(edge.size * rate for edge, rate in inflow) / tuples,
            length=cpu / tuples,
            row=len(self.placements),
            gateway_index=origin,
        )

    def _has_room(self, device: int, module: str) -> bool:
        return bool((self._free[device] >= self._application.needs[module]).all())

    def _create(self, device: int, module: str) -> None:
        self._free[device] -= self._application.needs[module]
        self._instances[self._names[device]] += 1
        self._routing.hosts[module].add(device)
        self._created[device].append(module)
