"""What a policy is shown of an application: the names that it knows from scenarios, in iFogSim's units."""

from collections.abc import Iterable
from typing import Any, NamedTuple, cast

import numpy as np

from bridge.programs.description import Application
from scenarios.errors import InputError
from scenarios.model import Bools, Floats, Ints, frozen
from scenarios.model.tables import TIERS
from scenarios.request import Request
from scenarios.simulation.ledger import room
from scenarios.view import Nodes

_RESOURCES = ("cpu", "memory")
Sideways = tuple[int, int, float, float]
"""A link from a device on the way up to a member of its cluster, with its latency and bandwidth."""


class ModuleRequest(NamedTuple):
    """One module, for the tuples of one device with sensors or actuators: the `gateway`."""

    application: str
    module: str
    gateway: str
    cpu: float  # the MIPS that these tuples need on average
    memory: float  # the module's RAM
    response_size: float  # the mean size of these tuples
    length: float  # their mean MI
    row: int
    gateway_index: int
    tier: str = "any"
    tier_index: int = -1
    arrival: float = 0.0
    duration: float = float("inf")
    input_size: float = 0.0
    previous: int = -1  # at a handover, the device that has run it so far

    @property
    def demand(self) -> tuple[float, ...]:
        return tuple(getattr(self, name) for name in _RESOURCES)

    def __str__(self) -> str:
        return f"module '{self.module}' of '{self.application}' for the tuples of '{self.gateway}'"


def request_for(application: Application, origin: int, module: str, row: int) -> ModuleRequest:
    inflow = application.inflow(origin, module)
    tuples = sum(rate for _, rate in inflow) or 1
    cpu = float(sum(edge.length * rate for edge, rate in inflow))
    return ModuleRequest(
        application=application.name,
        module=module,
        gateway=application.devices[origin].name,
        cpu=cpu,
        memory=application.needs[module][0],
        response_size=sum(edge.size * rate for edge, rate in inflow) / tuples,
        length=cpu / tuples,
        row=row,
        gateway_index=origin,
    )


def device_columns(application: Application) -> dict[str, np.ndarray]:
    """The columns that are the same for every request. A root is `cloud`, and a leaf is `edge`."""
    devices = application.devices
    parents = {device.parent for device in devices}
    tiers = ["cloud" if d.parent < 0 else "medium" if i in parents else "edge" for i, d in enumerate(devices)]
    columns = {
        "name": [device.name for device in devices],
        "tier": tiers,
        "tier_index": [TIERS.index(tier) for tier in tiers],
        "cpu": [device.mips for device in devices],
        "mips": [device.mips for device in devices],
        "memory": [device.ram for device in devices],
        "cpu_cost": [device.rate_per_mips for device in devices],
        "idle_power": [device.idle_power for device in devices],
        "busy_power": [device.busy_power for device in devices],
        **{
            name: [0.0] * len(devices)
            for name in ("memory_cost", "gpu", "gpu_cost", "network_cost", "distance")
        },
        "cores": [1.0] * len(devices),
        "queue": ["shared"] * len(devices),
    }
    return {name: frozen(np.array(values)) for name, values in columns.items()}


def path_columns(
    application: Application, origin: int, sideways: Iterable[Sideways] = ()
) -> dict[str, np.ndarray]:
    """The way up from an origin. Off it, `route` is false and the rest holds harmless finite values."""
    count, path = len(application.devices), application.paths[origin]
    uplinks = [application.devices[device] for device in path[:-1]]
    route, hops, latency, bandwidth = np.zeros(count, bool), np.zeros(count), np.zeros(count), np.ones(count)
    route[path], hops[path] = True, range(len(path))
    latency[path] = np.cumsum([0, *(device.uplink_latency for device in uplinks)])
    bandwidth[path] = np.minimum.accumulate([np.inf, *(device.uplink_bandwidth for device in uplinks)])
    for start, end, delay, width in sideways:
        route[end], hops[end] = True, hops[start] + 1
        latency[end], bandwidth[end] = latency[start] + delay, min(bandwidth[start], width or np.inf)
    columns = {
        "route": route,
        "hops": hops,
        "latency": latency,
        "bandwidth": bandwidth,
        "throughput": bandwidth,
    }
    return {name: frozen(column) for name, column in columns.items()}


class Devices(Nodes):
    """`nodes` for a `ModuleRequest`: read-only arrays with one entry per fog device, in the user's order.

    `eligible` is where the module can be created and loses no tuples. `fits` is those of them that overbook
    no processor or, where that cannot be avoided, overbook least.
    """

    def __init__(
        self,
        request: ModuleRequest,
        columns: dict[str, np.ndarray],
        *,
        eligible: Bools,
        fits: Bools,
        hosts: Bools,
        load: Floats,
        free_memory: Floats,
        running: Ints,
    ) -> None:
        capacity = frozen(np.stack([columns[name] for name in _RESOURCES]))
        left = room(capacity) - np.stack([load, columns["memory"] - free_memory])
        super().__init__(
            columns
            | {
                "capacity": capacity,
                "tiers": TIERS,
                "resources": _RESOURCES,
                "local": frozen(np.arange(len(load)) == request.gateway_index),
                "hosts": frozen(hosts),
            },
            frozen(eligible)[None],
            left,
        )
        self._request = cast(Request, request)  # it has all the same fields
        self._load = frozen(running), frozen(np.zeros(len(running))), frozen(np.zeros(len(running)))
        self._fits = frozen(fits)

    @property
    def _views(self) -> Any:  # type: ignore[override]
        raise InputError("an application has no objective or estimates; they need a scenario")
