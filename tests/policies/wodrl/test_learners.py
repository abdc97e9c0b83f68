from dataclasses import replace

import numba
import numpy as np
import pytest

from benchmarks.families import family
from policies.interface import Task
from policies.pricing.paced import Paced
from policies.rules import scores as rules
from policies.tuned import Tuned
from policies.wodrl import WODRL, DoubleQ, ExpectedSarsa
from scenarios.loading import from_document
from scenarios.simulation.ledger import Outcome
from tests.helpers import play, random_document, random_scenario

OBJECTIVES = pytest.mark.parametrize("objective", ["cost", "response_time"])
BRIEF = {"rounds": 6, "effort": 0.1}


def trained(kind, scenario, **settings):
    learner = kind(**settings)
    learner.train(Task.of(scenario))
    return learner


def run(scenario, learner):
    learner.start(Task.of(scenario))
    return play(scenario, learner.place)


def busy(objective, seed=0):
    return replace(random_scenario(seed, requests=200, nodes=6, load=1.1), objective=objective)


def same_model(first, second):
    np.testing.assert_equal(first.arrays(), second.arrays())
    return first.curve == second.curve


def test_each_level_shortens_the_response_time_of_unseen_requests():
    scenario, brief = family("balancing", 5000, seed=1), {"effort": 0.3, "start": "greedy"}
    learners = [
        trained(WODRL, scenario, rounds=16, **brief),
        trained(DoubleQ, scenario, rounds=8, **brief),
        trained(ExpectedSarsa, scenario, rounds=8, **brief),
        trained(WODRL, scenario, rounds=0),
    ]
    wodrl, double_q, sarsa, untrained = (run(scenario, each).timing.response_time.mean() for each in learners)
    rule = min(
        play(scenario, each).timing.response_time.mean() for each in (rules.least_loaded, rules.soonest)
    )
    assert wodrl < double_q
    assert max(double_q, sarsa) < min(rule, 0.9 * untrained)


@pytest.mark.parametrize("kind", [WODRL, DoubleQ, ExpectedSarsa])
def test_training_lowers_the_cost_of_unseen_requests(kind):
    scenario = family("hot", 3000, seed=3)
    learnt, untrained = (
        run(scenario, trained(kind, scenario, rounds=n, effort=0.2)).booking for n in (10, 0)
    )
    cheapest = play(scenario, rules.cheapest).booking
    assert learnt.cost < untrained.cost < cheapest.cost
    assert learnt.admitted >= 0.998 * cheapest.admitted


def test_in_overload_it_declines_large_requests_to_admit_more():
    scenario = family("overload", 2000, seed=1)
    admitted = run(scenario, trained(WODRL, scenario, **BRIEF)).booking.admitted
    assert admitted > 1.1 * play(scenario, rules.cheapest).booking.admitted


def test_on_response_time_no_request_that_fits_is_declined():
    scenario = busy("response_time")
    learner, answers = trained(WODRL, scenario, **BRIEF), []
    learner.start(Task.of(scenario))

    def place(request, nodes):
        node = learner.place(request, nodes)
        answers.append((node is not None, bool(nodes.fits.any())))
        return node

    play(scenario, place)
    assert set(answers) == {(True, True), (False, False)}


@OBJECTIVES
def test_the_whales_start_from_double_q_and_never_score_less(objective):
    both, first = trained(WODRL, busy(objective), rounds=12), trained(DoubleQ, busy(objective), rounds=6)
    assert np.array_equal(both.tables, first.tables)
    scores = [first.curve[-1]["score"], *(point["score"] for point in both.curve if point["level"] == 2)]
    assert len(scores) == 7
    assert scores == sorted(scores)
    assert scores[-1] > scores[0]


@OBJECTIVES
@pytest.mark.parametrize(
    ("kind", "stop"), [(WODRL, 2), (WODRL, 3), (WODRL, 4), (DoubleQ, 3), (ExpectedSarsa, 3)]
)
def test_resumed_training_equals_unbroken_training(objective, kind, stop, tmp_path):
    scenario, unbroken, resumed = busy(objective), kind(**BRIEF), kind()
    task = Task.of(scenario)
    unbroken.train(replace(task, report=lambda point: unbroken.save(tmp_path / str(point["round"]))))
    resumed.load(tmp_path / str(stop))
    resumed.train(task)
    assert same_model(resumed, unbroken)
    assert np.array_equal(run(scenario, resumed).booking.plan, run(scenario, unbroken).booking.plan)


@OBJECTIVES
def test_the_model_depends_on_the_seed_and_not_on_the_threads(objective, monkeypatch):
    scenario, models = busy(objective), []
    for threads in (1, 4):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        models.append(trained(WODRL, scenario, rounds=4))
    assert same_model(*models)
    assert not np.array_equal(trained(WODRL, replace(scenario, seed=9), rounds=4).tables, models[0].tables)


@OBJECTIVES
def test_other_units_give_the_same_placements(objective):
    def rescaled(table, **factors):
        return replace(table, **{name: getattr(table, name) * factor for name, factor in factors.items()})

    scenario = busy(objective)
    cpu, memory, money, time, work = 2.0**10, 2.0**-7, 2.0**20, 2.0**6, 2.0**-4
    costs = {"cpu_cost": money / cpu, "memory_cost": money / memory, "network_cost": money}
    speeds = {"mips": work / time, "latency": time, "bandwidth": 1 / time}
    topology = rescaled(scenario.topology, cpu=cpu, memory=memory, **costs, **speeds)
    requests = rescaled(scenario.requests, cpu=cpu, memory=memory, arrival=time, length=work)
    other = replace(scenario, topology=topology, requests=requests, training_requests=requests)
    plans = [run(each, trained(WODRL, each, **BRIEF)).booking.plan for each in (scenario, other)]
    assert np.array_equal(*plans)


@OBJECTIVES
@pytest.mark.parametrize(
    ("sizes", "zeroed"),
    [
        ({"requests": 1}, ()),
        ({"requests": 5, "nodes": 1, "gateways": 1}, ()),
        ({"requests": 60, "nodes": 40, "gateways": 20, "tiers": 3, "leases": True}, ()),
        (
            {"requests": 40},
            ("cpu_cost", "memory_cost", "network_cost", "latency", "response_size", "arrival"),
        ),
        ({"requests": 40}, ("length",)),
    ],
)
def test_odd_scenarios_train_to_finite_numbers_and_lawful_answers(objective, sizes, zeroed):
    document = random_document(2, load=0.1, **sizes)
    for row in document["nodes"] + document["paths"] + document["requests"]:
        row.update(dict.fromkeys(row.keys() & zeroed, 0))
    scenario = from_document(document | {"objective": objective})
    learner = trained(WODRL, scenario, **BRIEF)
    assert np.isfinite([list(point.values()) for point in learner.curve]).all()
    assert np.isfinite(learner.tables).all()
    booking = run(scenario, learner).booking
    assert set(booking.outcome) <= {Outcome.ADMITTED, Outcome.DECLINED}
    assert booking.admitted == play(scenario, rules.cheapest).booking.admitted


@pytest.mark.parametrize("kind", [WODRL, DoubleQ, Tuned])
def test_a_cost_model_finds_new_prices_on_another_seed_and_other_nodes(kind, tmp_path):
    settings = {"rounds": 2} if kind is Tuned else BRIEF
    trained(kind, family("hot", 2000, seed=1), **settings).save(tmp_path / "model")
    (learner := kind()).load(tmp_path / "model")
    for overrides in ({}, {"nodes.edge": 9}):
        other = family("hot", 2000, seed=2, overrides=overrides)
        assert run(other, learner).booking.cost < 1.01 * run(other, Paced()).booking.cost


def test_a_response_time_model_serves_more_nodes_of_the_same_kinds():
    learner = trained(DoubleQ, family("balancing", 3000, seed=1), **BRIEF)
    larger = family("balancing", 3000, seed=2, overrides={"nodes.edge": 48})
    soonest = play(larger, rules.soonest).timing.response_time.mean()
    assert run(larger, learner).timing.response_time.mean() < 0.9 * soonest
