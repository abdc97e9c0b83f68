"""fogbridge run small --policy examples/ga_planner.py"""

from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.core.problem import Problem
from pymoo.optimize import minimize


def plan(problem, generations=200):
    class Placement(Problem):
        def _evaluate(self, keys, out):
            out["F"] = problem.evaluate(problem.decode(keys))

    best = minimize(Placement(len(problem), xl=0, xu=1), GA(), ("n_gen", generations), seed=problem.seed)
    return problem.decode(best.X)
