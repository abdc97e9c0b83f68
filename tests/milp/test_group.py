import numpy as np
import pytest

from milp.bounds.dual import solve_dual
from milp.budget import Budget
from milp.optimum import optimise
from milp.search.annealing import anneal, polish
from milp.search.greedy import first_fit
from milp.splitting import split
from tests.helpers import build, random_scenario
from tests.milp.oracle import edge, exhaustive


def only_tier(scenario):
    (group,) = split(scenario.topology, scenario.requests)
    return group


def test_only_instants_that_can_bind_are_constrained():
    leases = [(0, 3), (1, 3), (2, 0.5), (10, 1), (20, 5), (21, 1)]
    group = only_tier(edge([(1, 1)], [{"cpu": 0.6, "arrival": at, "duration": stay} for at, stay in leases]))
    assert group.instants.tolist() == [2, 5]


@pytest.mark.parametrize("seed", range(5))
def test_the_constrained_instants_agree_with_the_ledger(seed):
    group, rng = (
        only_tier(random_scenario(seed, requests=30, tiers=1, leases=True)),
        np.random.default_rng(seed),
    )
    verdicts = set()
    for share in np.linspace(0.1, 1, 60):
        plan = np.where(
            rng.random(len(group)) < share, (group.no_cost + rng.random(group.cost.shape)).argmin(0), -1
        )
        accepted = (group.book(plan).plan == plan).all()
        assert (group.holding.loads(group.shares(plan)) <= group.room).all() == accepted
        verdicts.add(accepted)
    assert verdicts == {True, False}


def test_whole_periods_never_understate_a_load():
    group = only_tier(random_scenario(1, requests=300, tiers=1, leases=True))
    coarse, everything = group.coarsened(3), np.ones((1, len(group)))
    period = np.searchsorted(coarse.instants, group.instants)
    assert len(coarse.instants) < len(group.instants) / 2
    assert (coarse.holding.loads(everything)[:, :, period] >= group.holding.loads(everything) - 1e-9).all()


@pytest.mark.parametrize("leases", [False, True])
@pytest.mark.parametrize("load", [0.8, 1.5])
def test_annealing_alone_admits_the_most_at_nearly_the_least_cost(load, leases):
    scenario = random_scenario(3, requests=7, nodes=2, tiers=1, load=load, leases=leases)
    group, best = only_tier(scenario), exhaustive(scenario)
    guide = solve_dual(group, group.cost, Budget(), decline=group.admission_value)
    found = [group.book(anneal(group, guide, group.admission_value, turn, Budget())) for turn in range(3)]
    found = min(found, key=lambda each: (-each.admitted, each.cost))
    assert (found.admitted, found.cost) == (best.admitted, pytest.approx(best.cost, rel=0.05))


def test_polishing_keeps_a_plan_feasible_and_improves_it():
    group = only_tier(random_scenario(1, requests=200, nodes=5, tiers=1, load=0.8, leases=True))
    start = group.book(first_fit(group, Budget())[0])
    plan = polish(group, start.plan, 0, Budget())
    polished = group.book(plan)
    assert (polished.plan == plan).all()
    assert (-polished.admitted, polished.cost) < (-start.admitted, start.cost)


def islands(count):
    """Each gateway reaches two nodes of its own, and the first two gateways share one."""
    nodes = [{"name": f"n{index}", "cpu": 3, "cpu_cost": 1 + index % 2} for index in range(2 * count)]
    paths = [{"gateway": f"g{index // 2}", "node": f"n{index}"} for index in range(2 * count)]
    requests = [{"gateway": f"g{index}", "cpu": cpu} for index in range(count) for cpu in (1, 3, 2)]
    return build(nodes, requests, [*paths, {"gateway": "g0", "node": "n2"}])


def test_nodes_that_no_gateway_links_are_solved_apart():
    scenario = islands(3)
    assert [group.nodes.tolist() for group in split(scenario.topology, scenario.requests)] == [
        [0, 1, 2, 3],
        [4, 5],
    ]
    solution = optimise(scenario.topology, scenario.requests)
    assert (solution.status, solution.cost, list(solution.tiers)) == ("optimal", 27, ["edge"])


def test_many_small_groups_are_joined_and_still_cover_every_request_once():
    scenario = islands(30)
    groups = split(scenario.topology, scenario.requests)
    assert len(groups) == 8 and sorted(row for group in groups for row in group.rows) == list(range(90))
