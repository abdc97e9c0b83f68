"""A planner that picks candidates by the model, and then the best of them by real simulations."""

import numpy as np


def plan(problem, candidates=200, simulations=4):
    levels = problem.rng().random((candidates, len(problem)))
    plans = problem.decode(np.vstack([levels, np.zeros(len(problem)), np.ones(len(problem))]))
    _, first = np.unique(problem.evaluate(plans), return_index=True)  # one plan for each score, best first
    finalists = plans[first[:simulations]]
    return finalists[problem.evaluate(finalists, simulate=True).argmin()]
