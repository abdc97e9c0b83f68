"""Running a PuLP problem on HiGHS or on another solver, within a budget.

PuLP calls a run "Optimal" after a time limit, so its status is never read. Only HiGHS's dual bound counts.
"""

import contextlib
import json
import math
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import highspy
import numpy as np
import psutil
import pulp

from milp.budget import Budget
from milp.search import consulted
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
    """A solution from a solver that PuLP knows by name, given half of the time that is left.

    It runs in a process of its own, because nothing else stops a solver that is a library.
    """
    limit = max(1, int(budget.left / 2)) if math.isfinite(budget.left) else None
    patience = Budget(1.2 * limit + 3 if limit else math.inf)  # for one that ignores its limit
    with tempfile.TemporaryDirectory(prefix="fogbridge-") as folder:
        task, log = Path(folder, "task.json"), Path(folder, "log")
        task.write_text(json.dumps([name, limit, problem.toDict()], default=float), encoding="utf-8")
        with log.open("wb") as output:
            command = [sys.executable, "-P", consulted.__file__, str(task)]
            child = psutil.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        try:
            while (status := child.poll()) is None:
                if budget.spent or patience.spent:
                    return Answer(None)
                time.sleep(0.02)
        finally:
            _end(child)
        if status == -signal.SIGINT:  # Ctrl-C in a terminal reaches it too
            return Answer(None)
        if status:
            said = log.read_text(encoding="utf-8", errors="replace").strip().splitlines()
            raise RunError(f"the solver {name} failed: {said[-1] if said else f'exit status {status}'}")
        values = json.loads(task.read_bytes())
    return Answer(np.nan_to_num([values.get(variable.name) or 0 for variable in variables]))


def _end(child: psutil.Popen) -> None:
    """With the program that PuLP may have started from it."""
    family: list[psutil.Process] = [child]
    with contextlib.suppress(psutil.Error):
        child.suspend()  # so that it starts no more
        family += child.children(recursive=True)
    for process in family:
        with contextlib.suppress(psutil.Error):
            process.kill()
    child.wait()
