"""Branch and price, and the knapsacks that bound it."""

import itertools

import numpy as np
import pulp
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.proofs import unequal
from milp.bounds.bracket import Bracket
from milp.bounds.knapsack import Scratch, pack_each
from milp.budget import Budget
from milp.command.export import whole_problem
from milp.optimum import optimise
from milp.search.branching import Tree
from milp.splitting import split
from tests.helpers import random_scenario
from tests.milp.oracle import edge, exhaustive


@pytest.mark.parametrize("resources", [1, 2, 3])
def test_knapsacks_equal_trying_every_set(resources):
    rng, sets = np.random.default_rng(resources), np.array(list(itertools.product([False, True], repeat=10)))
    cases = np.array([[0, -1, -1], [0, 3, -1], [0, -1, 4]])
    for trial in range(300):
        size = rng.integers(0, 5, (10, resources)) / 8 if trial % 2 else rng.random((10, resources)) ** 2
        profit = size.sum(axis=1) * (trial % 3) + rng.integers(-1, 3, 10) / 10
        values = np.where((sets @ size <= 1).all(axis=1), sets @ profit, -np.inf)
        most, chosen = np.full(3, -9.0), np.zeros((3, 10), bool)
        pack_each(profit[None], size[None], cases, most, chosen, Scratch.of(10, resources))
        assert most == pytest.approx(
            [values.max(), values[~sets[:, 3]].max(), values[sets[:, 4]].max()], abs=1e-9
        )
        assert most[0] >= values.max()
        assert (chosen[0] @ size <= 1).all() and chosen[0] @ profit == pytest.approx(values.max(), abs=1e-9)


def by_the_tree_alone(scenario):
    """From no plan at all."""
    brackets = [Bracket(group) for group in split(scenario.topology, scenario.requests)]
    for bracket in brackets:
        for _ in ("admissions", "cost"):
            if not bracket.closed(1e-6):
                Tree(bracket, 1e-6).grow(np.inf, Budget())
    return brackets


@given(st.integers(0, 999), st.sampled_from([0.5, 0.9, 1.3, 2.5]), st.none() | st.integers(0, 60))
def test_the_tree_equals_exhaustive_search_and_brackets_it_if_time_runs_out(seed, load, looks):
    scenario = random_scenario(seed, requests=6, load=load, tiers=1)
    with pytest.MonkeyPatch.context() as patch:
        if looks is not None:
            ticks = iter(range(looks, 0, -1))
            patch.setattr(Budget, "left", property(lambda self: next(ticks, 0)))
        brackets = by_the_tree_alone(scenario)
    best = exhaustive(scenario)
    assert sum(each.admitted_bound for each in brackets) >= best.admitted
    assert sum(each.cost_bound for each in brackets) <= best.cost * (1 + 1e-12)
    if looks is None:
        assert all(each.closed(1e-6) for each in brackets)
        assert sum(each.best.admitted for each in brackets) == best.admitted
        assert sum(each.best.cost for each in brackets) == pytest.approx(best.cost, rel=1e-6)


@pytest.mark.parametrize(("over", "admitted"), [(0, 8), (5e-10, 8), (1.0005e-9, 6), (1e-7, 6)])
def test_the_tree_judges_room_as_the_ledger_does(over, admitted):
    (bracket,) = by_the_tree_alone(edge([(1, 1), (1, 2)], [0.25 * (1 + over)] * 8))
    assert bracket.closed(1e-6) and bracket.best.admitted == admitted


@pytest.mark.parametrize(("seed", "load"), [(0, 0.8), (1, 0.9), (2, 1.0), (3, 1.3)])
def test_it_proves_what_highs_does_on_the_whole_model(seed, load):
    scenario = unequal(28, 4, load, seed)
    ours = optimise(scenario.topology, scenario.requests, 600)
    problem = whole_problem(scenario.topology, scenario.requests, ours.plan)
    problem.setObjective(1e4 * problem.objective)
    problem.solve(pulp.HiGHS(msg=False, gapRel=0, mip_feasibility_tolerance=1e-9))
    assert (ours.status, 1e4 * ours.cost) == ("optimal", pytest.approx(problem.objective.value(), rel=1e-6))


def test_a_hundred_requests_are_proven_without_highs_and_repeat(monkeypatch):
    monkeypatch.setattr("milp.search.exact.run_highs", None)
    scenario = unequal(100, 10, 0.9, 3)
    first, second = (optimise(scenario.topology, scenario.requests, 600) for _ in range(2))
    assert first.status == "optimal" and (first.plan == second.plan).all()
