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
from milp.modules.problem import SAME, Goal, Modules, Plan

# A search is limited by its branch-and-bound nodes and not by the clock, so that it repeats on any machine.
_NODES = 2000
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
    plan, _ = Solver(formulation, formulation.overload, _NODES).solve({})
    if plan is None:
        return None
    overload, bounds = float(modules.overload(plan).sum()), []
    formulation.problem += formulation.overload <= overload + SAME * bool(overload)
    for goal in goals:
        expression = formulation.expression(goal)
        found, bound = Solver(formulation, expression, _NODES).solve({}, start=plan)
        value = modules.value(goal, plan := found or plan)
        bounds.append(value if bound >= value * (1 - SAME) else max(bound, 0))
        formulation.problem += expression <= value * (1 + SAME / 10)
    return Optimum(plan, overload, bounds[0])


class Solver:
    """One objective over a formulation, whose requests may be fixed from one search to the next."""

    def __init__(self, formulation: Formulation, objective: Any, nodes: int) -> None:
        problem = formulation.problem
        problem.setObjective(objective)
        solver = pulp.HiGHS(msg=False, threads=1, gapRel=SAME / 10, gapAbs=0, mip_max_nodes=nodes, **_OPTIONS)
        solver.createAndConfigureSolver(problem)
        solver.buildSolverModel(problem)
        self._highs = problem.solverModel
        self._highs.changeObjectiveOffset(objective.constant)
        self._columns = [{at: alpha.index for at, alpha in options.items()} for options in formulation.alpha]

    def solve(
        self, fixed: Plan, enough: float = math.inf, start: Plan | None = None
    ) -> tuple[Plan | None, float]:
        """A plan and a proven bound. With `enough`, it looks only for a plan as good as that."""
        highs = self._highs
        if not all(self._columns):
            return None, math.inf
        if not self._columns:
            return {}, math.inf
        upper = {
            column: fixed.get(row, at) == at
            for row, each in enumerate(self._columns)
            for at, column in each.items()
        }
        columns = np.array(list(upper), np.int32)
        limits = np.zeros(len(columns)), np.array(list(upper.values()), float)
        highs.changeColsBounds(len(columns), columns, *limits)
        highs.setOptionValue("objective_bound", enough)
        highs.setOptionValue("objective_target", enough if enough < math.inf else -math.inf)
        if start:
            ones = [at == start[row] for row, each in enumerate(self._columns) for at in each]
            highs.setSolution(len(columns), columns, np.array(ones, float))
        with ThreadPoolExecutor(1) as own:  # HiGHS fixes its thread count at its first run in each thread
            own.submit(highs.run).result()
        info = highs.getInfo()
        bound = info.mip_dual_bound if highs.getModelStatus() in _PROVES else -math.inf
        if info.primal_solution_status != highspy.SolutionStatus.kSolutionStatusFeasible:
            return None, bound
        values = highs.getSolution().col_value
        plan = {row: at for row, each in enumerate(self._columns) for at in each if values[each[at]] > 0.5}
        return plan, bound
