"""How far a policy's plan is from the optimum.

These searches stop on work done, so that they repeat exactly. The time limit is only a backstop.
"""

import math
from dataclasses import dataclass

import numpy as np

from milp.bounds.bracket import Bracket
from milp.budget import Budget
from milp.optimum import Solution, checked_bound, conclude, excess, search
from milp.search.narrowing import Effort, improve
from milp.splitting import split
from milp.together import join, offer_all, settle
from scenarios.model import UNPLACED, Ints, Scenario
from scenarios.simulation.ledger import candidates, replay
from scenarios.simulation.timing import travel

_BACKSTOP = 600.0
_REFERENCE = Effort(rounds=4)
_ADMISSIONS = Effort(gap=math.inf, rounds=2)
_COST = _OBJECTIVE = Effort(rounds=1)
_TIMED_REFERENCE = Effort(rounds=2)


@dataclass(frozen=True)
class Gaps:
    """The true distance from the optimum is between `gap - uncertainty` and `gap`."""

    admission_gap: float  # 1 - admitted / admitted_bound
    cost_gap: float  # cost / cost_bound - 1; infinite if the same requests might be placed for nothing
    admitted_bound: int  # no plan admits more
    cost_bound: float  # no plan places the requests that this one admitted for less
    admission_uncertainty: float
    cost_uncertainty: float
    objective_gap: float  # the same three for the scenario's objective; NaN if nothing was admitted
    objective_bound: float
    objective_uncertainty: float


def reference(scenario: Scenario, time_limit: float = _BACKSTOP) -> Solution:
    """The solver's plan after a fixed amount of work. On small scenarios it is the optimum."""
    budget, topology, requests = Budget(time_limit), scenario.topology, scenario.requests
    if scenario.objective.timed:
        solution = search(topology, requests, _TIMED_REFERENCE, budget)
        if solution.interrupted:
            raise KeyboardInterrupt
        return solution
    brackets = [Bracket(group) for group in split(topology, requests)]
    settle(brackets, _REFERENCE, budget)
    # With the admitted set fixed, the search that grading does may find a cheaper plan.
    plan = join(brackets, len(requests))
    same = [Bracket(group, all_fit=True) for group in split(topology, requests, plan != UNPLACED)]
    settle(same, _COST, budget)
    offer_all(brackets, join(same, len(requests)))
    return conclude(topology, requests, brackets)


def grade(scenario: Scenario, plan: Ints, time_limit: float = _BACKSTOP) -> Gaps:
    """The gaps of what the ledger admits of a plan: a node index per request in row order, or `UNPLACED`."""
    budget, topology, requests = Budget(time_limit), scenario.topology, scenario.requests
    booking = replay(topology, requests, np.asarray(plan))
    admitted = booking.plan != UNPLACED

    groups = [Bracket(group) for group in split(topology, requests)]
    settle([bracket for bracket in groups if not admitted[bracket.group.rows].all()], _ADMISSIONS, budget)
    admitted_bound = sum(bracket.admitted_bound for bracket in groups)
    reached = sum(max(bracket.best.admitted, int(admitted[bracket.group.rows].sum())) for bracket in groups)
    admission_gap = _shortfall(booking.admitted, admitted_bound)

    # The search is not shown the policy's placements, so that all that admit the same set share one bound.
    same = [Bracket(group, all_fit=True) for group in split(topology, requests, admitted)]
    settle(same, _COST, budget)
    cost_bound = math.fsum(bracket.cost_bound for bracket in same)
    least_found = math.fsum(_least_found(bracket, booking.plan, budget) for bracket in same)
    cost_gap, cost_bound, cost_uncertainty = _gap(booking.cost, cost_bound, least_found)
    if not booking.admitted:
        objective = math.nan, math.nan, math.nan
    elif scenario.objective.timed:
        objective = _gap(*_objective_gaps(scenario, booking.plan, budget))
    else:
        objective = cost_gap, scenario.objective.vector.cost * cost_bound / booking.admitted, cost_uncertainty
    return Gaps(
        admission_gap,
        cost_gap,
        admitted_bound,
        cost_bound,
        admission_gap - _shortfall(booking.admitted, reached),
        cost_uncertainty,
        *objective,
    )


def response_time_bound(scenario: Scenario, plan: Ints) -> float:
    """The admitted requests' mean response time if each ran alone on its best node; NaN if there are none.

    `Options` has the same times, but plays each pair on the clock, which is too slow for every run.
    """
    topology, rows, times = scenario.topology, np.flatnonzero(np.asarray(plan) != UNPLACED), []
    if not len(rows):
        return math.nan
    for block in np.array_split(rows, 1 + len(rows) * len(topology) // 1_000_000):
        part = scenario.requests.take(block)
        path = topology.latency[part.gateway], topology.throughput[part.gateway]
        # time alone = travel + length x slowdown / mips, or the deadline if that drops it sooner
        running = part.length[:, None] * topology.slowdown[part.kind] / topology.mips
        alone = travel(*path, part.size[:, None]) + running
        alone = np.minimum(alone, part.deadline[:, None]) if topology.conditions.drops else alone
        times.append(alone.min(axis=1, where=candidates(topology, part), initial=np.inf))
    return float(np.concatenate(times).mean())


def _objective_gaps(scenario: Scenario, plan: Ints, budget: Budget) -> tuple[float, float, float]:
    """A booked plan's objective, its bound, and the least that the same requests are known to reach."""
    from milp.standing import Standing
    from milp.timed import settle_standing

    plan = plan[scenario.requests.order]
    standing = Standing(scenario.topology, scenario.requests, plan != UNPLACED, budget)
    settle_standing(standing, _OBJECTIVE, budget)
    value = standing.offer(plan)
    return value, standing.bound, standing.value


def _gap(value: float, bound: float, least_found: float) -> tuple[float, float, float]:
    """The gap, the bound, and the uncertainty."""
    bound = checked_bound(value, bound)
    gap = excess(value, bound)
    if not excess(least_found := max(least_found, bound), bound):
        return gap, bound if gap else value, 0.0
    return gap, bound, gap - excess(value, least_found)


def _least_found(bracket: Bracket, plan: Ints, budget: Budget) -> float:
    """The least cost at which a group's requests, all admitted by `plan`, are known to fit."""
    group, had_none = bracket.group, bracket.declined > 0
    bracket.offer(group.local(plan))
    if had_none and not budget.nearly_spent:  # the policy packed them more tightly than the search could
        improve(bracket, budget)
    return bracket.best.cost


def _shortfall(admitted: int, most: int) -> float:
    return 1 - admitted / most if most else 0.0
