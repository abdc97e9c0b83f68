"""Asking a policy where each module of an application goes."""

from collections.abc import Callable, Mapping, Sequence
from time import perf_counter
from typing import Any

import numpy as np

from bridge.programs.description import Application
from bridge.programs.tree import Key, Tree
from bridge.programs.view import Devices, ModuleRequest, device_columns, path_columns
from bridge.programs.walk import Walk, created
from bridge.runs.pulse import Pulse
from milp.modules.outlook import Outlook
from milp.modules.problem import ROUNDING, Plan
from scenarios.episode import blame, node_of
from scenarios.errors import PolicyError
from scenarios.model import UNPLACED, Bools, Floats


class Placer:
    """Puts the requests of one simulation to a policy, and keeps a row for each."""

    def __init__(self, place: Callable[[Any, Any], Any], pulse: Pulse | None = None) -> None:
        self.place, self._pulse = place, pulse or Pulse()
        self.placements: list[dict[str, Any]] = []
        self.thinking_time = 0.0
        self._load: dict[str, float] = {}  # MIPS by device name, of the applications that came one by one
        self._instances: list[str] = []
        self.overbooked: set[str] = set()

    def plan(self, application: Application) -> list[list[str]]:
        """For an application that comes by itself. Per device, the modules to create on it, in order."""
        load = np.array([self._load.get(device.name, 0.0) for device in application.devices])
        walk = self.walk(tree := Tree([application], load=load))
        self._load |= zip(tree.names, walk.load, strict=True)
        self._instances += [tree.names[device] for _, device, _ in walk.instances]
        self.overbooked |= {tree.names[at] for at in np.flatnonzero(tree.modules.overload(walk.plan))}
        return created(tree, walk.plan)[0]

    def walk(self, tree: Tree, time: float = 0.0, before: Mapping[Key, int] | None = None) -> Walk:
        """At a handover, `before` has the device of each request so far."""
        walk, columns, everywhere = (
            Walk(tree),
            device_columns(tree.applications[0]),
            np.arange(len(tree.names)),
        )
        outlook = Outlook(tree.modules)
        earlier = np.array([self._instances.count(name) for name in tree.names])
        for row, key in enumerate(tree.keys):
            if row in tree.fixed and before:
                continue
            request = tree.requests[row]._replace(
                row=len(self.placements), arrival=time, previous=(before or {}).get(key, UNPLACED)
            )
            eligible = walk.eligible(row)
            if row in tree.fixed:
                self.note(request, tree.names[tree.fixed[row]], "pinned")
                continue
            fitting = [at for at in eligible if len(eligible) == 1 or outlook.allows(row, at)]
            devices = Devices(
                request,
                columns | path_columns(tree.applications[0], request.gateway_index),
                eligible=(may := np.isin(everywhere, eligible)),
                fits=np.isin(everywhere, fitting)
                if fitting
                else roomiest(may, walk.load + request.cpu, columns["mips"]),
                hosts=np.isin(everywhere, list(walk.routings[key[0]].hosts[request.module])),
                load=walk.load,
                free_memory=walk.free[:, 0],
                running=earlier
                + np.bincount(np.array([at for _, at, _ in walk.instances], int), minlength=len(earlier)),
            )
            walk.take(row, device := self.ask(request, devices, eligible))
            outlook.decide(row, device)
        return walk

    def ask(self, request: ModuleRequest, devices: Devices, eligible: Sequence[int]) -> int:
        with self._pulse.timing(f"for {request}"):
            asked = perf_counter()
            try:
                answer = self.place(request, devices)
            except (Exception, SystemExit) as error:
                raise blame(error, f"for {request}") from error
            self.thinking_time += perf_counter() - asked
        if (device := node_of(answer, len(devices), request)) not in eligible:
            did = "declined" if device == UNPLACED else f"chose '{devices.name[device]}' for"
            raise PolicyError(
                f"the policy {did} {request}, so iFogSim would drop tuples unnoticed. "
                f"It can go on: {', '.join(devices.name[eligible])}"
            )
        self.note(request, str(devices.name[device]), "admitted")
        return device

    def note(self, request: ModuleRequest, node: str, outcome: str) -> None:
        asked = {name: getattr(request, name) for name in ("application", "module", "gateway", "cpu")}
        self.placements.append(
            {
                "request": len(self.placements),
                "node": node,
                "outcome": outcome,
                **asked,
                "time": request.arrival,
            }
        )

    def note_plan(self, tree: Tree, plan: Plan) -> None:
        for row in sorted(plan):
            self.note(
                tree.requests[row], tree.names[plan[row]], "pinned" if row in tree.fixed else "admitted"
            )


def roomiest(eligible: Bools, load: Floats, mips: Floats) -> Bools:
    """The eligible devices that have the MIPS for `load` or, if none has, those that it overloads least."""
    share = np.where(eligible, load / mips, np.inf)
    return share <= max(share.min(), 1) + ROUNDING
