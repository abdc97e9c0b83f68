"""An iFogSim application and its tree of devices, as `fogbridge.ifogsim.Description` sends them."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from math import inf
from typing import Any, Self

from pydantic import model_validator

from scenarios.errors import suggest
from scenarios.files.validation import Block

Room = tuple[float, float, float]
"""RAM, bandwidth and storage: what iFogSim checks before it creates a module."""


class Device(Block):
    name: str
    parent: int
    """An index into the devices; negative at a root."""
    mips: float
    ram: float
    free: Room
    uplink_latency: float
    uplink_bandwidth: float
    downlink_bandwidth: float = inf
    rate_per_mips: float
    idle_power: float
    busy_power: float


class Module(Block):
    name: str
    needs: Room
    mips: float = 0
    """What it declares. Only the placement of microservices goes by that."""


class Edge(Block):
    source: str
    destination: str
    tuple_type: str
    up: bool
    length: float
    size: float
    rate: float
    """Tuples per unit of time if the edge is periodic, else 0."""


class TupleMapping(Block):
    module: str
    takes: str
    gives: str
    selectivity: float


class Endpoint(Block):
    """A sensor or an actuator."""

    kind: str
    device: int
    rate: float = 0
    latency: float = 0


class Application(Block):
    name: str
    devices: list[Device]
    modules: list[Module]
    edges: list[Edge]
    mappings: list[TupleMapping]
    sensors: list[Endpoint]
    actuators: list[Endpoint]
    pinned: dict[str, list[str]]
    """The user's `ModuleMapping`: modules by the name of their device."""
    loops: list[list[str]] = []
    step: float = 0
    """How long a module's output takes to reach its own device: CloudSim's least time between events."""

    @model_validator(mode="after")
    def _is_connected(self) -> Self:
        names = [device.name for device in self.devices]
        for name, modules in self.pinned.items():
            if name not in names:
                raise ValueError(f"the ModuleMapping names no known device '{name}'; {suggest(name, names)}")
            for module in set(modules) - set(self.needs):
                hint = suggest(module, self.needs)
                raise ValueError(f"the ModuleMapping names no known module '{module}'; {hint}")
        for endpoint in self.sensors + self.actuators:
            if endpoint.device < 0:
                raise ValueError(f"the gateway device of a '{endpoint.kind}' is not among the fog devices")
        for device, path in zip(self.devices, self.paths, strict=True):
            if len(path) > len(names):
                raise ValueError(f"the parents of device '{device.name}' form a circle")
        return self

    def changed(self, **fields: Any) -> "Application":
        """A copy that, unlike `model_copy`'s, has nothing cached."""
        return Application.model_construct(
            **{name: getattr(self, name) for name in Application.model_fields} | fields
        )

    def with_parents(self, parents: Sequence[int]) -> "Application":
        """After devices have moved."""
        pairs = zip(self.devices, parents, strict=True)
        return self.changed(
            devices=[d if d.parent == p else d.model_copy(update={"parent": p}) for d, p in pairs]
        )

    @cached_property
    def needs(self) -> dict[str, Room]:
        return {module.name: module.needs for module in self.modules}

    @cached_property
    def paths(self) -> list[list[int]]:
        """Per device, the way from it up to its root."""
        paths = [[device] for device in range(len(self.devices))]
        for path in paths:
            while (parent := self.devices[path[-1]].parent) >= 0 and len(path) <= len(paths):
                path.append(parent)
        return paths

    @cached_property
    def origins(self) -> list[int]:
        """The devices with sensors, in order, and then those with only actuators."""
        groups = (sorted(endpoint.device for endpoint in group) for group in (self.sensors, self.actuators))
        return list(dict.fromkeys(device for group in groups for device in group))

    @cached_property
    def sensed(self) -> dict[int, dict[str, float]]:
        """Per device, the tuples per unit of time from its sensors of each kind."""
        rates: dict[int, dict[str, float]] = defaultdict(dict)
        for sensor in self.sensors:
            rates[sensor.device][sensor.kind] = rates[sensor.device].get(sensor.kind, 0) + sensor.rate
        return rates

    @cached_property
    def bottom_up(self) -> list[str]:
        """The modules, each after those that must be at or below it, and otherwise as they were declared."""
        pairs = [(e.source, e.destination) if e.up else (e.destination, e.source) for e in self.edges]
        left, order = list(self.needs), []
        while left:
            free = (m for m in left if not any(high == m != low and low in left for low, high in pairs))
            order.append(left.pop(left.index(next(free, left[0]))))
        return order

    def rates(self, origin: int) -> list[float]:
        """Per edge, the mean rate of the tuples that one origin causes on it."""
        if origin not in self._rates:
            rates = given = [edge.rate + self.sensed[origin].get(edge.source, 0) for edge in self.edges]
            for _ in self.edges:  # each round follows the tuples one edge further
                before, rates = rates, given.copy()
                for taken, emitted, selectivity in self.causes:
                    rates[emitted] += before[taken] * selectivity
            self._rates[origin] = rates
        return self._rates[origin]

    def inflow(self, origin: int, module: str) -> list[tuple[Edge, float]]:
        """The edges into a module, each with its rate for one origin."""
        return [
            (e, rate)
            for e, rate in zip(self.edges, self.rates(origin), strict=True)
            if e.destination == module
        ]

    @cached_property
    def _rates(self) -> dict[int, list[float]]:
        return {}

    @cached_property
    def causes(self) -> list[tuple[int, int, float]]:
        """An edge, another on which its tuples make a module emit, and how many for each."""
        return [
            (taken, emitted, mapping.selectivity)
            for mapping in self.mappings
            for taken, into in enumerate(self.edges)
            if (into.destination, into.tuple_type) == (mapping.module, mapping.takes)
            for emitted, out in enumerate(self.edges)
            if (out.source, out.tuple_type) == (mapping.module, mapping.gives)
        ]
