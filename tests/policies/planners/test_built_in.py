import itertools

import numpy as np
import pytest

from policies.planners.problem import Problem
from policies.registry import make_policy
from scenarios.errors import InputError
from scenarios.loading import from_document
from scenarios.model.objective import TERMS
from scenarios.simulation.ledger import replay
from tests.helpers import build, offloading_document
from tests.policies.planners.support import batch

NAMES = "min-min", "max-min", "hill-climbing", "tabu"


def plan_of(name, scenario, **settings):
    return make_policy(name, settings).plan(Problem(scenario))


def textbook(times, pick):
    ready, plan = np.zeros(times.shape[1]), {}
    while waiting := [row for row in range(len(times)) if row not in plan]:
        row = pick(waiting, key=lambda each: (ready + times[each]).min())
        plan[row] = node = (ready + times[row]).argmin()
        ready[node] += times[row, node]
    return [plan[row] for row in range(len(times))]


@pytest.mark.parametrize("consistent", [False, True])
@pytest.mark.parametrize(("name", "pick"), [("min-min", min), ("max-min", max)])
def test_on_a_batch_they_are_the_textbooks(name, pick, consistent):
    rng = np.random.default_rng(3)
    times = rng.uniform(1, 100, (60, 1)) * rng.uniform(1, 10, (60, 5))
    times = np.sort(times) if consistent else times
    assert plan_of(name, batch(times)).tolist() == textbook(times, pick)


def test_every_core_is_counted():
    nodes = [{"mips": 1, "cores": 3, "queue": "fifo"}, {"mips": 0.6}]
    assert plan_of("min-min", build(nodes, [{"length": 1}] * 5, objective="makespan")).tolist() == [
        0,
        0,
        0,
        1,
        0,
    ]


def test_a_busy_link_is_counted():
    nodes = [{"name": "phone", "mips": 0.4}, {"name": "dc", "mips": 1e6}]
    links, rows = [{"from": "phone", "to": "dc"}], [{"gateway": "phone", "length": 1, "input_size": 1}] * 3
    assert plan_of("min-min", build(nodes, rows, links=links, objective="makespan")).tolist() == [1, 1, 0]


def test_room_that_a_lease_gives_back_within_a_batch_is_used():
    rows = [{"cpu": 1, "arrival": arrival, "duration": 1} for arrival in (0, 0.5, 1, 2)]
    assert plan_of("min-min", build([{"cpu": 1}], rows), window=10).tolist() == [0, -1, 0, 0]


@pytest.mark.parametrize("seed", range(7))
def test_on_every_feature_plans_are_admitted_as_given_and_a_search_only_gains(seed):
    scenario = from_document(offloading_document(seed, objective=[*TERMS, dict.fromkeys(TERMS, 1)][seed]))
    plans = [plan_of(name, scenario, **{"evaluations": 400} if name in NAMES[2:] else {}) for name in NAMES]
    for plan in plans:
        assert (replay(scenario.topology, scenario.requests, plan).plan == plan).all()
    values = Problem(scenario).evaluate(plans)
    assert values[2:].max() <= values[:2].min() * (1 + 1e-6)
    assert (plan_of("tabu", scenario, evaluations=400) == plans[3]).all()


def test_tabu_leaves_the_local_optima_in_which_hill_climbing_ends():
    every, reached = np.array(list(itertools.product(range(3), repeat=8))), dict.fromkeys(NAMES, 0)
    for seed in range(10):
        scenario = batch(np.random.default_rng(seed).uniform(5, 10, (8, 3)))
        problem = Problem(scenario)
        for name in NAMES:
            plan = plan_of(name, scenario, **{"evaluations": 3000} if name in NAMES[2:] else {})
            reached[name] += problem.evaluate(plan) == problem.evaluate(every).min()
    assert reached["min-min"] < reached["hill-climbing"] < reached["tabu"]


def test_a_search_admits_more_before_it_saves():
    nodes = [{"cpu": 7, "cpu_cost": 1}, {"cpu": 7, "cpu_cost": 9}]
    scenario = build(nodes, [{"cpu": cpu} for cpu in (2, 2, 2, 2, 3, 3)])
    assert [(plan_of(name, scenario) >= 0).sum() for name in NAMES] == [5, 5, 6, 6]


@pytest.mark.parametrize("name", NAMES)
def test_nothing_fits(name):
    assert plan_of(name, build([{"cpu": 1}], [{"cpu": 2}] * 2, objective="makespan")).tolist() == [-1, -1]


def test_a_bad_setting_is_refused():
    with pytest.raises(InputError, match="settings of tabu: tenur: unknown key; did you mean 'tenure'"):
        make_policy("tabu", {"tenur": 1})
    with pytest.raises(InputError, match="settings of max-min: window"):
        make_policy("max-min", {"window": -1})
