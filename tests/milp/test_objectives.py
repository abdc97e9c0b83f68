"""The solver and the gaps under objectives that depend on the clock, against trying every plan."""

import itertools
from functools import cache

import numpy as np
import pytest

from milp.bounds.labels import Labels
from milp.bounds.passages import Passages
from milp.budget import Budget
from milp.gaps import grade, reference
from milp.optimum import optimise
from milp.rounds import Round
from milp.standing import Standing
from scenarios.loading import from_document, load_scenario
from scenarios.model import UNPLACED
from scenarios.simulation.metrics import summarise
from scenarios.simulation.scoring import Scorer
from tests.helpers import offloading_document, play

OBJECTIVES = [
    "response_time",
    {"response_time": 1, "device_energy": 0.2, "late": 1},
    "makespan",
    "late",
    "energy",
    {"cost": 1, "device_energy": 2},
    {"response_time": 1, "energy": 0.1, "late": 3, "cost": 0.05, "makespan": 0.3},
]
SEEDS = range(56)


@cache
def crowded(seed, requests=7):
    """Requests that arrive close together. Every third scenario has no room for them all."""
    document = offloading_document(seed, requests, 2, objective=OBJECTIVES[seed % len(OBJECTIVES)])
    for node in document["nodes"]:
        node |= {"cpu": 0.6, "memory": 1.1} if seed % 3 == 0 else {"cpu": 9, "memory": 9}
    return from_document(document)


@cache
def every_plan(seed):
    """By turn, those that the ledger accepts whole; and their objectives."""
    topology, requests = crowded(seed).topology, crowded(seed).requests
    eligible = topology.eligible[requests.gateway, requests.tier][requests.order]
    plans = np.array(list(itertools.product(*([UNPLACED, *np.flatnonzero(row)] for row in eligible))))
    admitted, values = Scorer(topology.under(hidden=()), requests)(plans)
    whole = admitted == (plans != UNPLACED).sum(axis=1)
    return plans[whole], values[whole]


def least(seed, among=None):
    """Over the plans that admit just these turns, or else the most."""
    plans, values = every_plan(seed)
    counts = (plans != UNPLACED).sum(axis=1)
    chosen = counts == counts.max() if among is None else ((plans != UNPLACED) == among).all(axis=1)
    return int(counts[chosen].max()), float(values[chosen].min())


def measured(scenario, plan):
    played = play(
        scenario, lambda request, nodes: None if plan[request.row] == UNPLACED else plan[request.row]
    )
    return summarise(scenario, played)["objective_value"]


@pytest.mark.parametrize("seed", SEEDS)
def test_the_solver_proves_what_trying_every_plan_finds(seed):
    scenario = crowded(seed)
    admitted, value = least(seed)
    for solution in (optimise(scenario.topology, scenario.requests, 300), reference(scenario)):
        assert (solution.status, solution.admitted) == ("optimal", admitted)
        assert solution.objective_value == pytest.approx(value, rel=1e-6)
        assert solution.objective_value == pytest.approx(measured(scenario, solution.plan), rel=1e-9)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_plan_is_graded_against_the_best_for_the_same_requests(seed):
    scenario, (plans, values) = crowded(seed), every_plan(seed)
    some = np.flatnonzero((plans != UNPLACED).any(axis=1))
    for index in np.random.default_rng(seed).choice(some, 3):
        gaps, best = (
            grade(scenario, plans[index][scenario.requests.turn]),
            least(seed, plans[index] != UNPLACED)[1],
        )
        assert gaps.objective_bound == pytest.approx(best, rel=1e-6)
        if best:
            assert gaps.objective_gap == pytest.approx(values[index] / best - 1, abs=1e-5)
        assert gaps.objective_uncertainty == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize("seed", SEEDS)
def test_bounds_bracket_the_optimum_whenever_time_runs_out(seed):
    scenario = crowded(seed)
    solution = optimise(scenario.topology, scenario.requests, (0, 0.002, 0.01)[seed % 4 % 3])
    admitted, value = least(seed)
    assert solution.admitted <= admitted <= solution.admitted_bound
    if solution.admitted:
        same = least(seed, solution.plan[scenario.requests.order] != UNPLACED)[1]
        assert solution.objective_bound * (1 - 1e-9) <= same <= solution.objective_value * (1 + 1e-9)
    if solution.admitted == admitted:
        assert solution.lowest_objective <= value * (1 + 1e-9)


@pytest.mark.parametrize("seed", range(200))
def test_no_multipliers_lift_a_relaxation_above_the_optimum(seed):
    rng = np.random.default_rng(seed)
    objective = {
        "response_time": 1,
        "late": float(rng.choice([0, 1, 5])),
        "energy": float(rng.choice([0, 0.1])),
    }
    document = offloading_document(seed, 7, 1, objective=objective, view={})
    for request in document["requests"]:
        request |= {"cpu": 0, "memory": 0, "gpu": 0, "tier": "edge/fog" if seed % 2 else request["tier"]}
    scenario = from_document(document)
    topology, requests = scenario.topology, scenario.requests
    eligible = topology.eligible[requests.gateway, requests.tier][requests.order]
    best = Scorer(topology, requests)(np.array(list(itertools.product(*map(np.flatnonzero, eligible)))))[
        1
    ].min()
    standing = Standing(topology, requests, np.ones(len(requests), bool), Budget())
    bounds = [(passages := Passages(standing, best / 2)).climb(Round(0, 2e4, Budget()))]
    passages.refine()
    bounds.append(passages.climb(Round(1, 2e4, Budget())))
    if Labels.applies_to(standing):
        bounds.append(Labels(standing, best / 2, passages.payments(Budget())).climb(Round(0, 4e4, Budget())))
    assert max(bounds) / len(requests) <= best * (1 + 1e-9)


@pytest.mark.parametrize("name", ["wodrl-balancing", "offloading", "deadlines"])
def test_on_hundreds_of_requests_the_bound_counts_queues_and_the_plan_beats_greedy(name):
    scenario = load_scenario(name, 3, {"requests.count": 300})
    solution, greedy = (
        reference(scenario),
        play(scenario, lambda request, nodes: np.where(nodes.fits, nodes.objective, np.inf).argmin()),
    )
    alone = (
        Standing(scenario.topology, scenario.requests, np.ones(300, bool), Budget())
        .options.smallest("least")
        .mean()
    )
    assert solution.objective_value < summarise(scenario, greedy)["objective_value"]
    assert (
        alone + 0.3 * (solution.objective_value - alone) < solution.objective_bound < solution.objective_value
    )
