"""Answering a placement request: a gateway asks, during the run, for the microservices that it lacks.

These tuples have addresses, so an instance catches no other gateway's, and may be beside the way up.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from bridge.programs.description import Application
from bridge.programs.placer import Placer, roomiest
from bridge.programs.view import Devices, ModuleRequest, device_columns, path_columns, request_for
from bridge.programs.walk import DeadEnd
from scenarios.model import Bools

Served = tuple[int, int, str, int]
"""An application, a gateway, a module, and the device that runs it for that gateway."""


def service_request(application: Application, gateway: int, module: str, row: int) -> ModuleRequest:
    """It holds the MIPS that the module declares, as in iFogSim, or more if its tuples need more."""
    request = request_for(application, gateway, module, row)
    declared = next(each.mips for each in application.modules if each.name == module)
    return request._replace(cpu=max(request.cpu, declared))


class Holdings:
    """What the microservices of a layout take of each device."""

    def __init__(self, applications: Sequence[Application], layout: Iterable[Served]) -> None:
        self._applications, devices = applications, applications[0].devices
        self.load, self.free = np.zeros(len(devices)), np.array([device.free for device in devices])
        self.instances: set[tuple[int, str, int]] = set()
        for served in layout:
            self.add(*served)

    def add(self, index: int, gateway: int, module: str, device: int) -> None:
        self.load[device] += service_request(self._applications[index], gateway, module, 0).cpu
        if (index, module, device) not in self.instances:
            self.instances.add((index, module, device))
            self.free[device] -= self._applications[index].needs[module]

    def hosts(self, index: int, module: str) -> Bools:
        return np.array([(index, module, device) in self.instances for device in range(len(self.load))])


def answer(placer: Placer, applications: Sequence[Application], question: dict[str, Any]) -> dict[str, int]:
    """A device for each microservice that the request has not placed itself."""
    index, gateway, held = (
        question["application"],
        question["gateway"],
        Holdings(applications, question["layout"]),
    )
    application = applications[index].with_parents(question["parents"])
    path, names = application.paths[gateway], [device.name for device in application.devices]
    sideways = [(at, *link) for at in path for link in question["clusters"][at] if link[0] not in path]
    level = {at: path.index(at) for at in path} | {end: path.index(start) for start, end, *_ in sideways}
    columns = device_columns(application) | path_columns(application, gateway, sideways)
    where = {module: at for *owner, module, at in question["layout"] if owner == [index, gateway]}
    chosen: dict[str, int] = {}
    for module in (module for module in application.bottom_up if module not in question["placed"]):
        request = service_request(application, gateway, module, len(placer.placements))._replace(
            arrival=question["time"]
        )
        hosts, edges = held.hosts(index, module), application.edges
        roomy = hosts | (held.free >= application.needs[module]).all(axis=1)
        pinned = [names.index(name) for name, modules in application.pinned.items() if module in modules]
        # A handover moves all that is below some level, and the callers of what moves must be among it.
        lowest = max(
            (level.get(where.get(e.source, -1), 0) for e in edges if e.up and e.destination == module),
            default=0,
        )
        # Tuples for an actuator, and periodic ones that go down, have no address.
        floods = any(
            e.source == module and not e.up and (e.rate or e.destination not in application.needs)
            for e in edges
        )
        places = pinned or [at for at in level if level[at] >= lowest and (at in path or not floods)]
        if not (eligible := [at for at in places if roomy[at]]):
            raise DeadEnd(
                f"no device can take {request}: all within its reach lack the RAM, bandwidth or storage"
            )
        may = np.isin(np.arange(len(names)), eligible)
        fits = roomiest(may, held.load + request.cpu, columns["mips"])
        if pinned:
            placer.note(request, names[device := int(fits.argmax())], "pinned")
        else:
            running = np.bincount(np.array([at for *_, at in held.instances], int), minlength=len(names))
            seen = {"hosts": hosts, "load": held.load, "free_memory": held.free[:, 0], "running": running}
            device = placer.ask(request, Devices(request, columns, eligible=may, fits=fits, **seen), eligible)
        held.add(index, gateway, module, device)
        where[module] = chosen[module] = device
    return chosen
