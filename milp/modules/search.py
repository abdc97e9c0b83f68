"""Solving the modules' problem on HiGHS. As admissions come first in a scenario, less overload does here."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import highspy
import numpy as np
import pulp

from milp.modules.model import Formulation
from milp.modules.problem import Goal, Modules, Plan

SAME = 1e-7
"""Two overloads, or relatively two values, that are as close as this are equal."""

# A search is limited by its branch-and-bound nodes and not by the clock, so that it repeats on any machine.
_NODES_TO_SOLVE, _NODES_TO_LOOK_AHEAD = 2000, 50
_OPTIONS = {
    "mip_feasibility_tolerance": 1e-9,
    "primal_feasibility_tolerance": 1e-9,
    "mip_heuristic_run_feasibility_jump": False,
}
_PROVES = (highspy.HighsModelStatus.kOptimal, highspy.HighsModelStatus.kSolutionLimit)


@dataclass(frozen=True)
class Optimum:
    plan: Plan
    overload: float  # the least that was found: the sum, over devices, of `Modules.overload`
    bound: float  # proven: no plan with at most that overload has a lower value


def optimise(modules: Modules, goals: Sequence[Goal]) -> Optimum | None:
    """The least overload, then the first goal; later goals break ties. None if every plan loses tuples."""
    formulation = Formulation(modules)
    plan, _ = _Solver(formulation, formulation.overload, _NODES_TO_SOLVE).solve()
    if plan is None:
        return None
    overload, bounds = float(modules.overload(plan).sum()), []
    formulation.problem += formulation.overload <= overload + SAME * bool(overload)
    for goal in goals:
        expression = formulation.expression(goal)
        found, bound = _Solver(formulation, expression, _NODES_TO_SOLVE).solve(start=plan)
        value = modules.value(goal, plan := found or plan)
        bounds.append(value if bound >= value * (1 - SAME) else max(bound, 0))
        formulation.problem += expression <= value * (1 + SAME / 10)
    return Optimum(plan, overload, bounds[0])


class Outlook:
    """Follows decisions, and tells which ones leave a way to finish with the least overload."""

    def __init__(self, modules: Modules) -> None:
        self._modules, formulation = modules, Formulation(modules)
        self._solver = _Solver(formulation, formulation.overload, _NODES_TO_LOOK_AHEAD)
        self._known: list[Plan] = []  # whole plans that agree with the decisions, all with the least overload

    def finish(self) -> Plan | None:
        """A whole plan with the decisions so far, and the least overload."""
        if not self._known and (plan := self._solver.solve()[0]) is not None:
            self._known = [plan]
        return self._known[0] if self._known else None

    def allows(self, row: int, device: int) -> bool:
        if (best := self.finish()) is None or device not in self._modules.allowed[row]:
            return False
        if any(plan[row] == device for plan in self._known):
            return True
        most = self._modules.overload(best).sum() + SAME
        self._solver.fix(row, device)
        plan = self._solver.solve(most)[0]
        self._solver.fix(row, None)
        if allowed := plan is not None and bool(self._modules.overload(plan).sum() <= most):
            self._known.append(plan or best)
        return allowed

    def decide(self, row: int, device: int) -> None:
        self._solver.fix(row, device)
        self._known = [plan for plan in self._known if plan[row] == device]


class _Solver:
    def __init__(self, formulation: Formulation, objective: Any, nodes: int) -> None:
        problem = formulation.problem
        problem.setObjective(objective)
        solver = pulp.HiGHS(msg=False, threads=1, gapRel=SAME / 10, gapAbs=0, mip_max_nodes=nodes, **_OPTIONS)
        solver.createAndConfigureSolver(problem)
        solver.buildSolverModel(problem)
        self._highs = problem.solverModel
        self._highs.changeObjectiveOffset(objective.constant)
        self._columns = [{at: alpha.index for at, alpha in options.items()} for options in formulation.alpha]

    def fix(self, row: int, device: int | None) -> None:
        for at, column in self._columns[row].items():
            self._highs.changeColBounds(column, 0, device in (None, at))

    def solve(self, enough: float = math.inf, start: Plan | None = None) -> tuple[Plan | None, float]:
        """A plan and a proven bound. With `enough`, it looks only for a plan as good as that."""
        highs = self._highs
        if not self._columns:
            return {}, math.inf
        highs.setOptionValue("objective_bound", enough)
        highs.setOptionValue("objective_target", enough if enough < math.inf else -math.inf)
        if start:
            ones = {
                column: at == start[row]
                for row, each in enumerate(self._columns)
                for at, column in each.items()
            }
            highs.setSolution(len(ones), np.array(list(ones), np.int32), np.array(list(ones.values()), float))
        with ThreadPoolExecutor(1) as own:  # HiGHS fixes its thread count at its first run in each thread
            own.submit(highs.run).result()
        info = highs.getInfo()
        bound = info.mip_dual_bound if highs.getModelStatus() in _PROVES else -math.inf
        if info.primal_solution_status != highspy.SolutionStatus.kSolutionStatusFeasible:
            return None, bound
        values = highs.getSolution().col_value
        chosen = (
            (row, at) for row, each in enumerate(self._columns) for at in each if values[each[at]] > 0.5
        )
        return dict(chosen), bound
