"""The modules' optimum and `fits`, against exhaustive search. No JVM is needed."""

import itertools

import numpy as np
import pytest

from bridge.programs.goals import GOALS
from bridge.programs.placer import Placer
from bridge.programs.problem import ModuleProblem
from bridge.programs.tree import Tree
from bridge.programs.walk import DeadEnd, Walk
from milp.modules.search import optimise
from policies.registry import make_policy
from tests.bridge.programs.support import CHAIN, NAMES, ROUND_TRIP, application

LOOP = ["S", "first", "second", "first", "ACT"]


def random_tree(seed):
    rng = np.random.default_rng(seed)
    edges, loop = [
        (ROUND_TRIP, LOOP),
        ([*CHAIN, "second<ACT"], ["S", "first", "second", "ACT"]),
        ([*CHAIN, "second<show", "show<ACT"], ["S", "first", "second"]),
    ][seed % 3]
    sensors = "".join(rng.choice(list("abc"), 2 if seed % 3 == 2 else 3, replace=False))
    app = application(
        edges,
        sensors,
        sensors if rng.random() < 0.6 else "bc",
        pinned=[{}, {}, {"cloud": ["second"]}, {"a": ["first"]}][rng.integers(4)],
        ram={name: int(rng.choice([10, 20, 100, 100])) for name in NAMES[1:]},
        mips={name: int(rng.choice([40, 70, 100, 200, 400])) for name in NAMES},
        loops=[loop],
    )
    rates = [{"rate_per_mips": rng.integers(4), "uplink_latency": rng.integers(1, 9)} for _ in NAMES]
    return Tree(
        [app.changed(devices=[d.model_copy(update=u) for d, u in zip(app.devices, rates, strict=True)])]
    )


def every_plan(tree, begun=()):
    """All that a policy could bring about, choice by choice. This shares no rule with the solver's model."""
    walk = Walk(tree)
    for row, device in zip(tree.open, begun, strict=False):
        walk.take(row, device)
    if len(begun) == len(tree.open):
        return [walk.plan]
    try:
        eligible = walk.eligible(tree.open[len(begun)])
    except DeadEnd:
        return []
    return [plan for device in eligible for plan in every_plan(tree, (*begun, device))]


@pytest.mark.parametrize("seed", range(30))
def test_the_optimum_equals_exhaustive_search(seed):
    modules, plans = (tree := random_tree(seed)).modules, every_plan(tree)
    if not plans:
        assert optimise(modules, [GOALS["cost"](tree)]) is None
        return
    least = min(modules.overload(plan).sum() for plan in plans)
    plans = [plan for plan in plans if modules.overload(plan).sum() <= least + 1e-9]
    for make in GOALS.values():
        optimum = optimise(modules, [goal := make(tree)])
        best = min(modules.value(goal, plan) for plan in plans)
        assert optimum.plan in plans and optimum.overload == pytest.approx(least)
        assert modules.value(goal, optimum.plan) == pytest.approx(best) == optimum.bound


@pytest.mark.parametrize("seed", range(12))
def test_the_model_admits_just_the_plans_that_a_policy_can_make(seed):
    tree = random_tree(seed)
    candidates = (dict(enumerate(each)) for each in itertools.product(*tree.modules.allowed))
    valid = {tuple(sorted(plan.items())) for plan in candidates if tree.modules.routes(plan)}
    offered = {tuple(sorted(plan.items())) for plan in every_plan(tree)}
    # A module that is fed only from above is offered with more caution, since its feeder is placed after it.
    assert valid >= offered if "show" in tree.applications[0].needs else valid == offered


@pytest.mark.parametrize("seed", [seed for seed in range(30) if every_plan(random_tree(seed))])
def test_fits_is_just_the_devices_that_leave_room_for_all_that_is_to_come(seed):
    tree, rng, chosen = random_tree(seed), np.random.default_rng(seed), []
    overloads = [tree.modules.overload(plan).sum() for plan in every_plan(tree)]

    def place(request, nodes):
        row = tree.open[len(chosen)]
        roomy = {plan[row] for plan in every_plan(tree, chosen) if not tree.modules.overload(plan).any()}
        assert min(overloads) > 0 or set(np.flatnonzero(nodes.fits)) == roomy
        chosen.append(int(rng.choice(np.flatnonzero(nodes.fits))))
        return chosen[-1]

    assert tree.modules.overload(Placer(place).walk(tree).plan).sum() == pytest.approx(min(overloads))


def test_nearest_passes_over_a_hub_that_would_catch_more_than_it_can_run():
    placer = Placer(make_policy("nearest").place)
    placer.plan(
        application(["S>first"], mips={"a": 10, "b": 10, "cloud": 1000})
    )  # each needs 60 of the hub's 100
    assert [row["node"] for row in placer.placements] == ["cloud", "cloud"] and not placer.overbooked


def test_the_goals_by_hand():
    tree = Tree([application(ROUND_TRIP, "a", "a", loops=[LOOP])])
    plan = {0: NAMES.index("a"), 1: NAMES.index("cloud")}
    value = {name: tree.modules.value(make(tree), plan) for name, make in GOALS.items()}
    assert value["cost"] == 1.5 * 20 * 2  # the second module's tuples x MI x the cloud's rate
    assert value["network_usage"] == 1.5 * 4 * 10  # nothing causes a tuple on the way down
    assert value["loop_delay"] == pytest.approx(3 * 20 / 100 + 2 * (5 + 4 / 10) + 2 * 5)


def test_a_planners_evaluate_mends_a_plan_and_charges_for_overbooking():
    problem = ModuleProblem(Tree([application(CHAIN)]), "cost", 0, None)
    cloud, hub, a, b = range(4)
    local, high, upside_down, crowded = problem.evaluate(
        [[a, a, b, b], [a, cloud, b, cloud], [a, cloud, b, hub], [hub] * 4]
    )
    assert (local, high, upside_down) == (0, 120, 120) and crowded == pytest.approx(1.8 * problem.penalty)
    assert problem.decode([0, 1, 0.5, 1]).tolist() == [a, cloud, hub, cloud]
