"""Running a PuLP problem on HiGHS or on another solver, within a budget.

PuLP calls a run "Optimal" after a time limit, so its status is never read. Only HiGHS's dual bound counts.
"""

import contextlib
import math
import tempfile
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any

import highspy
import numpy as np
import psutil
import pulp

from milp.budget import Budget
from scenarios.errors import InputError, RunError
from scenarios.model import Floats

_BOUND_IS_SOUND = {
    highspy.HighsModelStatus.kOptimal,
    highspy.HighsModelStatus.kTimeLimit,
    highspy.HighsModelStatus.kInterrupt,
    highspy.HighsModelStatus.kSolutionLimit,
}


@dataclass(frozen=True)
class Answer:
    """What a solver made of a minimisation."""

    values: Floats | None  # of the variables, if it found a solution
    bound: float = -math.inf  # proven: no solution has a smaller objective


def run_highs(
    problem: pulp.LpProblem,
    variables: list[pulp.LpVariable],
    start: Floats,
    gap: float,
    nodes: int,
    budget: Budget,
) -> Answer:
    """Branch and bound from a known solution, to a relative gap or a number of nodes.

    HiGHS fixes its thread count at its first run in each thread, so call this from a thread of our own.
    """
    solver = pulp.HiGHS(msg=False, threads=1, gapRel=gap, gapAbs=0, mip_max_nodes=nodes)
    solver.createAndConfigureSolver(problem)
    solver.buildSolverModel(problem)
    highs, columns = problem.solverModel, np.array([variable.index for variable in variables], np.int32)
    highs.changeObjectiveOffset(problem.objective.constant)  # PuLP passes on neither this nor a start
    highs.setSolution(len(columns), columns, start)
    if budget.spent:
        return Answer(None)
    highs.setOptionValue("time_limit", max(budget.left, 0.0))

    def interrupt_if_spent(event: Any) -> None:
        event.interrupt(budget.spent)

    highs.cbMipInterrupt += interrupt_if_spent
    highs.run()
    solution = highs.getSolution()
    bound = highs.getInfo().mip_dual_bound if highs.getModelStatus() in _BOUND_IS_SOUND else -math.inf
    return Answer(np.array(solution.col_value)[columns] if solution.value_valid else None, bound)


def known_solver(name: str) -> str:
    """PuLP's spelling of a solver that it can run here."""
    available = pulp.listSolvers(onlyAvailable=True)
    for spellings in ({name.upper()}, {f"{name.upper()}_CMD", f"PULP_{name.upper()}_CMD"}):
        for known in available:
            if known.upper() in spellings:
                return str(known)
    raise InputError(f"--solver: PuLP finds no solver '{name}' here; it finds {', '.join(available)}")


def run_other(problem: pulp.LpProblem, variables: list[pulp.LpVariable], name: str, budget: Budget) -> Answer:
    """A solution from a solver that PuLP knows by name, given half of the time that is left."""
    limit = max(1, int(budget.left / 2)) if math.isfinite(budget.left) else None
    solver = pulp.getSolver(name, msg=False, timeLimit=limit)
    with tempfile.TemporaryDirectory(prefix="fogbridge-") as folder, ThreadPoolExecutor(1) as pool:
        solver.tmpDir = folder
        solving = pool.submit(problem.solve, solver)
        while wait([solving], 0.05).not_done:
            if budget.spent:
                _end_children_working_in(folder)
        try:
            solving.result()
        except pulp.PulpSolverError as error:
            if budget.spent:
                return Answer(None)
            raise RunError(f"the solver {name} failed: {error}") from error
    return Answer(np.array([variable.varValue or 0 for variable in variables]))


def _end_children_working_in(folder: str) -> None:
    """PuLP keeps no handle on the program that it starts, but names our folder in its arguments."""
    for child in psutil.Process().children():
        with contextlib.suppress(psutil.Error):
            if any(folder in argument for argument in child.cmdline()):
                child.kill()
