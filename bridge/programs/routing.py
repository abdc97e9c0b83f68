"""Where a module may go without its tuples vanishing.

iFogSim has no addresses. A tuple goes up the tree, or down every branch, until it meets a device with a
module of the right name. If it meets none, or on its way back another instance than it came from, it is lost.

Modules are placed for one origin (a device with sensors or actuators) at a time, on its path to the root.
A level counts the hops along that path.
"""

from collections import defaultdict
from collections.abc import Iterable

from bridge.programs.description import Application, Edge

Levels = dict[str, list[int]]


class Routing:
    """The instances so far, and which of them serves each origin."""

    def __init__(self, application: Application) -> None:
        self._application = application
        self._links = [e for e in application.edges if {e.source, e.destination} <= application.needs.keys()]
        self.hosts: dict[str, set[int]] = {module: set() for module in application.needs}
        self.serving: dict[int, dict[str, int]] = defaultdict(dict)  # origin -> module -> device
        self._barred: dict[str, set[int]] = defaultdict(set)  # a new instance there would take others' tuples
        self._actuated: dict[str, set[int]] = defaultdict(set)
        for actuator in application.actuators:
            self._actuated[actuator.kind].add(actuator.device)
        self._above = {kind: self._at_or_above(devices) for kind, devices in self._actuated.items()}

    def wanted(self) -> dict[int, list[str]]:
        """Per origin, the modules that its tuples reach, or that bring tuples to it, from the bottom up."""
        application = self._application
        passing: dict[int, set[str]] = defaultdict(set)  # by root: what serves others sends down here too
        for _ in range(2):
            wanted = {o: self._reached(o, passing[application.paths[o][-1]]) for o in application.origins}
            for origin, modules in wanted.items():
                passing[application.paths[origin][-1]].update(modules)
        return wanted

    def _reached(self, origin: int, passing: set[str]) -> list[str]:
        edges, modules = self._application.edges, self._application.needs
        reached = {*self._application.sensed[origin], *(modules.keys() - {e.destination for e in edges})}
        passing = passing | self._met(origin).keys()
        for _ in modules:
            reached |= {
                edge.destination
                for edge in edges
                if (edge.source in reached and edge.up)
                or (edge.source in reached | passing and self._belongs_below(edge.destination, origin))
            }
        return [module for module in self._application.bottom_up if module in reached]

    def options(self, origin: int, roomy: Levels) -> Levels:
        """Per wanted module, the levels that leave a way to place all the others.

        `roomy` has the wanted modules, and the levels at which a new instance of each could be created.
        """
        path, met = self._application.paths[origin], self._met(origin)
        levels = {module: [level] for module, level in met.items()}
        for module, free in roomy.items():
            if module in self.serving[origin]:
                levels[module] = [path.index(self.serving[origin][module])]
                continue
            # Tuples stop at the first instance that they meet, so nothing above that one can serve.
            new = [
                at for at in free if at < met.get(module, len(path)) and path[at] not in self._barred[module]
            ]
            levels[module] = new + levels.get(module, [])
        for edge in self._application.edges:
            if not edge.up and edge.source in roomy and edge.destination not in levels:
                above = self.above_receivers(edge.destination)
                levels[edge.source] = [at for at in levels[edge.source] if not above or path[at] in above]
        links = [e for e in self._links if e.source in levels and e.destination in levels]
        links = [e for e in links if e.source in roomy or not e.up]
        while any(self._narrow(edge, path, levels) for edge in links):
            pass
        return levels

    def assign(self, origin: int, module: str, device: int) -> None:
        """Let the instance on `device` serve an origin, and keep later instances out of its tuples' way."""
        path = self._application.paths[origin]
        self.hosts[module].add(device)
        self.serving[origin][module] = device
        self._barred[module].update(path[: path.index(device)])
        met = self._met(origin)
        for edge in self._links:
            if not edge.up and edge.source in met and edge.destination in self.serving[origin]:
                self._barred[edge.destination].update(path[: met[edge.source] + 1])

    def lowest(self, origin: int, module: str) -> int | None:
        """The first device with the module on the way up from an origin."""
        return next(
            (device for device in self._application.paths[origin] if device in self.hosts[module]), None
        )

    def _met(self, origin: int) -> dict[str, int]:
        path = self._application.paths[origin]
        lowest = {module: self.lowest(origin, module) for module in self.hosts}
        return {module: path.index(device) for module, device in lowest.items() if device is not None}

    def _narrow(self, edge: Edge, path: list[int], levels: Levels) -> bool:
        """Drop the levels of an edge's two ends that have no partner. Returns whether there were any."""

        def arrives(source: int, destination: int) -> bool:
            if edge.up:
                return source <= destination
            between = path[destination + 1 : source + 1]
            return destination <= source and self.hosts[edge.destination].isdisjoint(between)

        sources, destinations = levels[edge.source], levels[edge.destination]
        kept_sources = [s for s in sources if any(arrives(s, d) for d in destinations)]
        kept_destinations = [d for d in destinations if any(arrives(s, d) for s in sources)]
        levels[edge.source], levels[edge.destination] = kept_sources, kept_destinations
        return (kept_sources, kept_destinations) != (sources, destinations)

    def _belongs_below(self, module: str, origin: int) -> bool:
        """Whether a module is fed only from above, and this origin has its actuator, if it has one."""
        edges = self._application.edges
        if module not in self.hosts or any(edge.up and edge.destination == module for edge in edges):
            return False
        driven = [self._actuated.get(edge.destination) for edge in edges if edge.source == module]
        return not any(driven) or any(origin in devices for devices in driven if devices)

    def above_receivers(self, name: str) -> set[int]:
        """The devices from which tuples sent down reach an actuator or a module that is on another path."""
        if name not in self.hosts:
            return self._above.get(name, set())
        origins = (origin for origin in self._application.origins if self._belongs_below(name, origin))
        return self._at_or_above(self.hosts[name] or origins)

    def _at_or_above(self, devices: Iterable[int]) -> set[int]:
        return {above for device in devices for above in self._application.paths[device]}
