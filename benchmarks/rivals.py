"""The textbook model on CP-SAT and on SCIP. Neither is a dependency: `pip install ortools pyscipopt`.

Run as a script, it reads a model and prints what one solver made of it. It imports nothing of ours, because
OR-Tools and `highspy` each bring a HiGHS of their own, and the two cannot share a process.
"""

import json
import sys
import time
from typing import Any

import numpy as np

RIVALS = {"CP-SAT": "ortools", "SCIP": "pyscipopt"}
_GAP = 1e-6
_WHOLE = 1e9
"""CP-SAT takes only whole numbers, so sizes are in billionths of a node: the ledger's own tolerance."""


def cp_sat(cost: Any, share: Any, admitted: int, limit: float) -> tuple[float, bool, float]:
    """`cost` is nodes x requests, and `share` nodes x resources x requests. Gives seconds, proof and cost."""
    from ortools.sat.python import cp_model

    model, unit = cp_model.CpModel(), cost[np.isfinite(cost)].mean() / 1e7
    alpha = {(f, s): model.new_bool_var("") for f, s in np.argwhere(np.isfinite(cost)).tolist()}
    for request in range(cost.shape[1]):
        own = [each for (_, s), each in alpha.items() if s == request]
        (model.add_exactly_one if admitted == cost.shape[1] else model.add_at_most_one)(own)
    for node, resource in np.ndindex(share.shape[:2]):
        load = sum(
            round(share[f, resource, s] * _WHOLE) * each for (f, s), each in alpha.items() if f == node
        )
        model.add(load <= int(_WHOLE) + 1)
    model.add(sum(alpha.values()) >= admitted)
    model.minimize(sum(round(cost[pair] / unit) * each for pair, each in alpha.items()))
    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds, solver.parameters.relative_gap_limit = limit, _GAP
    start = time.perf_counter()
    status = solver.solve(model)
    return time.perf_counter() - start, status == cp_model.OPTIMAL, solver.objective_value * unit


def scip(cost: Any, share: Any, admitted: int, limit: float) -> tuple[float, bool, float]:
    from pyscipopt import Model, quicksum

    model, unit = Model(), cost[np.isfinite(cost)].mean() / 100
    alpha = {(f, s): model.addVar(vtype="B") for f, s in np.argwhere(np.isfinite(cost)).tolist()}
    for request in range(cost.shape[1]):
        placed = quicksum(each for (_, s), each in alpha.items() if s == request)
        model.addCons(placed == 1 if admitted == cost.shape[1] else placed <= 1)
    for node, resource in np.ndindex(share.shape[:2]):
        model.addCons(
            quicksum(share[f, resource, s] * each for (f, s), each in alpha.items() if f == node) <= 1
        )
    model.addCons(quicksum(alpha.values()) >= admitted)
    model.setObjective(quicksum(cost[pair] / unit * each for pair, each in alpha.items()))
    model.hideOutput()
    model.setParams({"limits/time": limit, "limits/gap": _GAP})
    start = time.perf_counter()
    model.optimize()
    seconds = time.perf_counter() - start
    return seconds, model.getStatus() in ("optimal", "gaplimit"), model.getPrimalbound() * unit


if __name__ == "__main__":
    name, file, limit = sys.argv[1:]
    given = np.load(file)
    solve = cp_sat if name == "CP-SAT" else scip
    print(json.dumps(solve(given["cost"], given["share"], int(given["admitted"]), float(limit))))
