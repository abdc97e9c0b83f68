"""The solver's plan. It is the reference for all others, so it sees what a scenario hides from them."""

from milp.gaps import reference
from policies.interface import world_of
from policies.planners.problem import Problem
from scenarios.model import Ints, Scenario


def optimal(problem: Problem) -> Ints:
    world, requests = world_of(problem.task), problem.requests
    return reference(Scenario("optimal", problem.seed, problem.objective, world, requests, requests)).plan
