import numpy as np
import pytest

from milp.annealing import anneal, polish
from milp.budget import Budget
from milp.dual import solve_dual
from milp.search import first_fit
from milp.tier import split
from tests.helpers import random_scenario
from tests.milp.oracle import edge, exhaustive


def only_tier(scenario):
    (tier,) = split(scenario.topology, scenario.requests)
    return tier


def test_only_instants_that_can_bind_are_constrained():
    leases = [(0, 3), (1, 3), (2, 0.5), (10, 1), (20, 5), (21, 1)]
    tier = only_tier(edge([(1, 1)], [{"cpu": 0.6, "arrival": at, "duration": stay} for at, stay in leases]))
    assert tier.instants.tolist() == [2, 5]


@pytest.mark.parametrize("seed", range(5))
def test_the_constrained_instants_agree_with_the_ledger(seed):
    tier, rng = (
        only_tier(random_scenario(seed, requests=30, tiers=1, leases=True)),
        np.random.default_rng(seed),
    )
    verdicts = set()
    for share in np.linspace(0.1, 1, 60):
        plan = np.where(
            rng.random(len(tier)) < share, (tier.no_cost + rng.random(tier.cost.shape)).argmin(0), -1
        )
        accepted = (tier.book(plan).plan == plan).all()
        assert (tier.loads(tier.shares(plan)) <= tier.room).all() == accepted
        verdicts.add(accepted)
    assert verdicts == {True, False}


def test_whole_periods_never_understate_a_load():
    tier = only_tier(random_scenario(1, requests=300, tiers=1, leases=True))
    coarse, everything = tier.coarsened(3), np.ones((1, len(tier)))
    period = np.searchsorted(coarse.instants, tier.instants)
    assert len(coarse.instants) < len(tier.instants) / 2
    assert (coarse.loads(everything)[:, :, period] >= tier.loads(everything) - 1e-9).all()


@pytest.mark.parametrize("leases", [False, True])
@pytest.mark.parametrize("load", [0.8, 1.5])
def test_annealing_alone_admits_the_most_at_nearly_the_least_cost(load, leases):
    scenario = random_scenario(3, requests=7, nodes=2, tiers=1, load=load, leases=leases)
    tier, best = only_tier(scenario), exhaustive(scenario)
    guide = solve_dual(tier, tier.cost, Budget(), decline=tier.admission_value)
    found = [tier.book(anneal(tier, guide, tier.admission_value, turn, Budget())) for turn in range(3)]
    found = min(found, key=lambda each: (-each.admitted, each.cost))
    assert (found.admitted, found.cost) == (best.admitted, pytest.approx(best.cost, rel=0.05))


def test_polishing_keeps_a_plan_feasible_and_improves_it():
    tier = only_tier(random_scenario(1, requests=200, nodes=5, tiers=1, load=0.8, leases=True))
    start = tier.book(first_fit(tier, tier.cost, Budget()))
    plan = polish(tier, start.plan, 0, Budget())
    polished = tier.book(plan)
    assert (polished.plan == plan).all()
    assert (-polished.admitted, polished.cost) < (-start.admitted, start.cost)
