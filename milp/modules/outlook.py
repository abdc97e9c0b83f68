"""Looking ahead: which decisions leave a way to place all the requests to come with the least overload."""

from collections import defaultdict
from functools import cached_property
from typing import TYPE_CHECKING

from milp.modules.problem import SAME, Modules, Plan

if TYPE_CHECKING:
    from milp.modules.search import Solver

_NODES = 50


class Outlook:
    """It keeps a whole plan as proof. Most decisions need only a few moves in it, and the rest the solver.

    Where some overload cannot be avoided, only one move is tried, so it may miss a harmless decision.
    """

    def __init__(self, modules: Modules) -> None:
        self._modules = modules
        self._decided = {row: options[0] for row, options in enumerate(modules.allowed) if len(options) == 1}
        self._known: list[Plan] = []  # whole plans that agree with the decisions, all with the least overload
        self._above, self._below, self._passing = (defaultdict[object, list[int]](list) for _ in range(3))
        for low, high in [*modules.upward, *((low, high) for high, low in modules.downward)]:
            self._above[low].append(high)
            self._below[high].append(low)
        for row, path in enumerate(modules.path):
            for at in path:
                self._passing[modules.module[row], at].append(row)

    def allows(self, row: int, device: int) -> bool:
        modules = self._modules
        if device not in modules.allowed[row] or (best := self._best()) is None:
            return False
        if any(plan[row] == device for plan in self._known):
            return True
        most = modules.overload(best).sum() + SAME
        if modules.overload(decided := self._decided | {row: device}).sum() > most:
            return False
        plan = self._moved(best, row, device, self._decided)
        if most == SAME:
            plan = self._relieved(plan, decided) or self._solver.solve(decided, enough=most)[0]
        if not plan or modules.overload(plan).sum() > most or not modules.routes(plan):
            return False
        self._known.append(plan)
        return True

    def decide(self, row: int, device: int) -> None:
        self._decided[row] = device
        self._known = [plan for plan in self._known if plan[row] == device]

    def _best(self) -> Plan | None:
        if not self._known:
            highest = {row: options[-1] for row, options in enumerate(self._modules.allowed) if options}
            highest |= self._decided
            whole = highest if len(highest) == len(self._modules.allowed) else None
            plan = self._relieved(whole, self._decided) or self._solver.solve(self._decided)[0]
            self._known = [plan] if plan else []
        return self._known[0] if self._known else None

    def _relieved(self, plan: Plan | None, decided: Plan) -> Plan | None:
        """Move requests off overloaded devices, while that helps, to reach a valid plan with none."""
        modules = self._modules
        if not plan or not modules.routes(plan):
            return None
        over = modules.overload(plan)
        for row, options in enumerate(modules.allowed):
            if not over.any():
                break
            for device in options if over[plan[row]] and row not in decided else ():
                moved = self._moved(plan, row, device, decided)
                if moved and (after := modules.overload(moved)).sum() < over.sum() and modules.routes(moved):
                    plan, over = moved, after
                    break
        return None if over.any() else plan

    def _moved(self, plan: Plan, row: int, device: int, decided: Plan) -> Plan | None:
        """With one request on a device, and those brought along that routing ties to it."""
        modules, moved, waiting = self._modules, dict(plan), [row]

        def height(each: int) -> int:
            return modules.path[each].index(moved[each]) - modules.path[each].index(device)

        rises = height(row) < 0
        while waiting:
            if moved[row := waiting.pop()] == device:
                continue
            if row in decided:
                return None
            left, moved[row] = moved[row], device
            if rises:  # the instance that it leaves would catch its tuples
                waiting += [each for each in self._passing[modules.module[row], left] if moved[each] == left]
                waiting += [each for each in self._above[row] if height(each) < 0]
            else:  # and the new one catches others'
                waiting += [each for each in self._passing[modules.module[row], device] if height(each) > 0]
                waiting += [each for each in self._below[row] if height(each) > 0]
        return moved

    @cached_property
    def _solver(self) -> "Solver":
        from milp.modules.model import Formulation
        from milp.modules.search import Solver

        return Solver(formulation := Formulation(self._modules), formulation.overload, _NODES)
