"""The bounds and the search for makespan, against trying every plan and against the textbook MILP."""

import itertools
from functools import cache

import highspy
import numpy as np
import pytest
from scipy.optimize import LinearConstraint, milp

from benchmarks.makespan import braun_matrix
from milp.bounds.makespan import alone_bound, ascend, certify, pooled_bound, solve_relaxation
from milp.bounds.workloads import Workloads
from milp.budget import Budget
from milp.command.export import write_models
from milp.gaps import reference
from milp.optimum import optimise, search
from milp.rounds import Round
from milp.search.makespan import MakespanSearch
from milp.search.narrowing import Effort
from milp.standing import Standing
from scenarios.loading import from_document
from scenarios.model import UNPLACED
from scenarios.simulation.scoring import Scorer
from tests.helpers import build, offloading_document
from tests.policies.planners.support import batch

OBJECTIVES = (
    "makespan",
    {"makespan": 2, "energy": 0.3, "cost": 0.2},
    {"makespan": 0.5, "response_time": 1, "late": 1},
)
SEEDS = range(60)


@cache
def every_plan(seed):
    """A crowded scenario; the plans, by turn, that admit one largest set; their objectives and makespans."""
    document = offloading_document(seed, 7, 2, objective=OBJECTIVES[seed % 3], start=(None, 1)[seed % 2])
    for row in document["requests"]:
        row["arrival"] = 3 + (row["arrival"] - 3) * (seed % 5) / 2
        row["deadline"] = row["deadline"] and row["deadline"] * (1 + seed % 4)
    for node in document["nodes"]:
        node |= {"cpu": 1.6, "memory": 2.1} if seed % 7 < 3 else {}
    scenario = from_document(document)
    topology, requests = scenario.topology, scenario.requests
    eligible = topology.eligible[requests.gateway, requests.tier][requests.order]
    plans = np.array(list(itertools.product(*map(np.flatnonzero, eligible))))
    admitted, _ = (scorer := Scorer(topology, requests))(plans)
    scorer(plans[[admitted.argmax()]])
    among = scorer.stepper.books.plan != UNPLACED
    plans = np.unique(np.where(among, plans, UNPLACED), axis=0)
    admitted, values = scorer(plans)
    makespans = Scorer(topology.under(objective=type(scenario.objective)("makespan")), requests)(plans)[1]
    return scenario, *(each[admitted == among.sum()] for each in (plans, values, makespans))


def standing_of(scenario, plan):
    standing = Standing(scenario.topology, scenario.requests, plan != UNPLACED, Budget())
    standing.offer(plan)
    standing.makespan_bound = max(alone_bound(standing), pooled_bound(standing)[0])
    return standing


class Fuse(Budget):
    """It is spent once it has been looked at so many times."""

    def __init__(self, looks):
        super().__init__()
        self._looks = itertools.count(looks, -1)

    @property
    def left(self):
        return 100.0 if next(self._looks) > 0 else -1.0


@pytest.mark.parametrize("seed", SEEDS)
def test_every_row_holds_for_every_plan_and_any_prices_give_a_bound(seed):
    scenario, plans, values, makespans = every_plan(seed)
    standing, rng = standing_of(scenario, plans[0]), np.random.default_rng(seed)
    assert standing.makespan_bound <= makespans.min() + 1e-12
    for ceiling in np.quantile(makespans, [0, 0.1, 1]):
        model, within = Workloads.of(standing, standing.admitted, ceiling), makespans <= ceiling
        taken = plans[within][:, model.turn] == model.node
        assert (taken.sum(axis=1) == standing.count).all()
        slack = (
            np.outer(makespans[within] / ceiling, model.rows["slope"]) - taken @ model.loads.T - model.offsets
        )
        assert slack.min(initial=0) > -1e-12
        bounds = [
            solve_relaxation(model, model.value, Budget()).bound,
            ascend(model, model.value, 30, Budget()).bound,
            certify(model, model.value, rng.normal(0, 0.2, len(model.rows))).bound,
        ]
        assert max(bounds) * ceiling * standing.weights.makespan <= values[within].min() + 1e-12


@pytest.mark.parametrize("seed", SEEDS)
def test_the_bounds_bracket_the_optimum_whenever_time_runs_out(seed):
    scenario, plans, values, makespans = every_plan(seed)
    for looks, start in ((3 + seed, values.argmax()), (10**9, len(plans) // 2)):
        standing = standing_of(scenario, plans[start])
        MakespanSearch(standing).run(Round(0, 5e4, Fuse(looks)))
        assert standing.makespan_bound <= makespans.min() + 1e-12
        assert standing.bound <= values.min() + 1e-12 and values.min() <= standing.value <= values[start]


def test_a_shared_link_and_a_late_burst_raise_the_bound():
    nodes = [{"name": name, "mips": 1e6} for name in ("a", "b")]
    links = [{"from": one, "to": other, "bandwidth": rate} for one, other, rate in ("gs1", "sa9", "sb9")]
    links = [link | {"bandwidth": int(link["bandwidth"])} for link in links]
    rows = [{"gateway": "g", "length": 1, "input_size": 1, "arrival": time} for time in [0] * 5 + [100] * 30]
    solution = reference(build(nodes, rows, links=links, objective="makespan"))
    assert solution.objective_value == pytest.approx(130 + 1 / 9) and solution.status == "optimal"


def test_a_deadline_spares_work_only_if_the_run_lasts_until_it():
    nodes, rows = (
        [{"mips": 1, "cores": 2}] * 2,
        [{"length": 1, "deadline": 9}] * 28 + [{"length": 9, "deadline": 1}],
    )
    standing = standing_of(build(nodes, rows, objective="makespan", overdue="drop"), np.zeros(29, int))
    MakespanSearch(standing).run(Round(0, 1e5, Budget()))
    assert standing.makespan_bound == pytest.approx(7)


def unequal_batch(seed, objective):
    """Too many plans to try. Nodes are at different distances, and the nearest is short of room."""
    rng = np.random.default_rng(seed)
    times, cpu, latency, price = (
        rng.uniform(1, 10, (26, 4)),
        rng.uniform(1, 2, 26),
        [0, 1, 2, 9],
        [1, 2, 3, 0],
    )
    nodes = [
        {"name": f"n{node}", "mips": 1, "cpu": (6, 99, 99, 99)[node], "cpu_cost": price[node]}
        for node in range(4)
    ]
    scenario = build(
        nodes,
        [{"kind": f"k{row}", "length": 1, "cpu": float(cpu[row])} for row in range(26)],
        [
            {"gateway": "g", "node": f"n{node}", "latency": latency[node] * (1 + seed % 2)}
            for node in range(4)
        ],
        slowdown=[
            {"kind": f"k{i}", "node": f"n{j}", "factor": float(time)}
            for (i, j), time in np.ndenumerate(times)
        ],
        objective=objective,
    )
    best, weights = np.inf, scenario.objective.vector
    for used in (3, 4):  # the farthest node counts only if it is used
        loads = np.hstack([np.hstack([np.diag(row[:used]) for row in times]), -np.ones((used, 1))])
        once = np.hstack([np.kron(np.eye(26), np.ones(used)), np.zeros((26, 1))])
        limits = [
            LinearConstraint(loads, ub=-2 * scenario.topology.latency[0, :used]),
            LinearConstraint(once, 1, 1),
            LinearConstraint(np.append(np.kron(cpu, np.eye(used)[0]), 0), ub=6),
        ]
        costs = np.append(weights.cost * np.kron(cpu, price[:used]) / 26, weights.makespan)
        integers = np.append(np.ones(26 * used), 0)
        best = min(
            best, milp(costs, constraints=limits, integrality=integers, options={"mip_rel_gap": 0}).fun
        )
    return scenario, best


@pytest.mark.parametrize("seed", range(4))
def test_a_batch_is_proven_at_the_textbook_optimum_and_exported(seed, tmp_path):
    scenario, best = unequal_batch(seed, ("makespan", {"makespan": 0.5, "cost": 2})[seed // 2])
    solution = optimise(scenario.topology, scenario.requests, 200)
    assert solution.status == "optimal" and solution.objective_value == pytest.approx(best, rel=1e-6)
    path = tmp_path / ("m.lp", "m.mps")[seed % 2]
    assert exported_optimum(scenario, solution.plan, path) == pytest.approx(best, rel=1e-6)


def test_an_exported_batch_lasts_until_the_last_arrival_even_if_that_is_declined(tmp_path):
    requests = [{"length": 1000}, {"length": 2000}, {"arrival": 10, "cpu": 5}]
    scenario = from_document({"objective": "makespan", "nodes": [{"cpu": 1}] * 2, "requests": requests})
    assert exported_optimum(scenario, np.array([0, 1, UNPLACED]), tmp_path / "m.lp") == pytest.approx(10)


def exported_optimum(scenario, plan, path):
    write_models([path], scenario.topology, scenario.requests, plan)
    highs = highspy.Highs()
    for option, value in {"output_flag": False, "mip_rel_gap": 0.0}.items():
        highs.setOptionValue(option, value)
    highs.readModel(str(path))
    highs.run()
    return highs.getObjectiveValue()


@pytest.mark.parametrize("kind", ["c_hilo", "i_lohi"])
def test_a_large_batch_is_within_a_percent_and_repeats(kind):
    scenario = batch(braun_matrix(kind, 5, 256, 8))
    one, other = (search(scenario.topology, scenario.requests, Effort(rounds=1), Budget()) for _ in range(2))
    assert 0 < one.gap < 0.01
    assert (one.plan == other.plan).all() and one.objective_bound == other.objective_bound


def test_the_ascent_comes_near_to_the_lp():
    scenario = batch(braun_matrix("c_hihi", 5, 256, 8))
    standing = standing_of(scenario, np.zeros(256, int))
    model = Workloads.of(standing, standing.admitted, standing.value)
    exact = solve_relaxation(model, model.value, Budget()).bound
    assert 0.995 * exact < ascend(model, model.value, 200, Budget()).bound <= exact
