"""`tuned`, `paced`, and the learners on objectives and features beyond the papers'."""

from dataclasses import replace

import numpy as np
import pytest

from policies.fdqn.trials import TRUSTS, Practice
from policies.interface import Task
from policies.learning import plays
from policies.learning.belief import belief_of
from policies.learning.critic import FEATURES, KNOBS, Critic
from policies.learning.network import Networks
from policies.learning.outlook import Outlook
from policies.learning.placing import placer
from policies.learning.trials import Trials
from policies.registry import make_policy
from policies.rules.scores import cheapest, greedy
from scenarios.loading import from_document, load_scenario
from scenarios.model import UNPLACED
from scenarios.simulation.metrics import summarise
from scenarios.simulation.scoring import Scorer
from scenarios.simulation.stepper import Stepper
from tests.helpers import offloading_document, play

HIDDEN = {"requests.kinds": 4, "slowdown": {"low": 0.5, "high": 4}, "view.hide": ["slowdown"]}
BRIEF = {"tuned": {"rounds": 3}, "fdqn": {"rounds": 4}, "wodrl": {"rounds": 4, "effort": 0.3, "whales": 8}}


def world(scenario, seed):
    knobs = np.random.default_rng(seed).uniform(-0.4, 0.4, KNOBS)
    stepper = Stepper.of(scenario.topology, scenario.requests, timed=True)
    return stepper, Outlook.of(scenario.topology, scenario.requests), Critic.of(len(scenario.topology), knobs)


def at_every_turn(stepper, outlook, seed):
    draws = np.random.default_rng(seed).random((len(stepper.rows), len(outlook.fits)))
    return Trials._at(stepper, np.arange(len(stepper.rows)), draws, 12)


def run(scenario, policy):
    policy.start(Task.of(scenario))
    return play(scenario, policy.place)


def trained(scenario, name, **settings):
    (policy := make_policy(name, BRIEF[name] | settings)).train(Task.of(scenario))
    return policy


def objective(scenario, played):
    return summarise(scenario, played)["objective_value"]


@pytest.mark.parametrize("seed", range(12))
def test_training_plays_just_as_a_real_run_does_and_trials_leave_no_trace(seed):
    scenario = from_document(offloading_document(seed))
    stepper, outlook, critic = world(scenario, seed)
    place = placer(outlook, critic)
    real = play(scenario, lambda *asked: None if (node := place(*asked)) == UNPLACED else node)
    trials = at_every_turn(stepper, outlook, seed)
    outcome = plays.play(stepper, outlook, critic, trials)
    assert np.isfinite(trials.surprises()).sum() > 20
    assert stepper.books.plan.tolist() == real.booking.plan[scenario.requests.order].tolist()
    assert outcome.objective == pytest.approx(objective(scenario, real))


@pytest.mark.parametrize("seed", range(6))
def test_a_trial_counts_the_harm_to_those_under_way(seed):
    document = offloading_document(seed, 20)
    document["requests"][-1] |= {"arrival": 5.4, "tier": "any", "cpu": 0, "memory": 0, "gpu": 0}
    document["requests"] = [row for row in document["requests"] if row["arrival"] <= 5.4]
    scenario = from_document(document)
    stepper, outlook, critic = world(scenario, seed)
    trials = at_every_turn(stepper, outlook, seed)
    plays.play(stepper, outlook, critic, trials)
    last = trials.choices[-1][~np.isnan(trials.choices[-1]["outcome"])]
    assert len(last) > 1
    plans = np.tile(stepper.books.plan, (len(last), 1))
    plans[:, -1] = last["node"]
    admitted, values = Scorer(scenario.topology, scenario.requests)(plans)
    assert np.diff(last["outcome"]) * outlook.unit == pytest.approx(np.diff(admitted * values))


def test_a_hidden_slowdown_is_found_from_response_times():
    scenario = load_scenario("offloading", 2, HIDDEN)
    kinds, truth = np.unique(scenario.requests.kind), scenario.topology.slowdown
    ratio = (belief_of(Task.of(scenario)) / truth)[kinds, -4:]
    assert np.ptp(truth[kinds, -4:]) > 2 and (ratio > 1 - 1e-6).all() and np.median(ratio) < 1.05
    assert belief_of(Task.of(load_scenario("offloading"))) is None


@pytest.mark.parametrize("name", BRIEF)
def test_a_short_training_beats_greedy_on_requests_that_it_has_not_seen(name):
    scenario = load_scenario("offloading", 2, {"requests.count": 1500})
    policy = trained(scenario, name, **({} if name == "tuned" else {"start": "greedy", "rounds": 6}))
    assert objective(scenario, run(scenario, policy)) < 0.97 * objective(scenario, play(scenario, greedy))


def test_under_load_fdqn_beats_the_tuned_rule_that_it_starts_from():
    scenario = load_scenario("offloading", 2, {"requests.load": 1.4})
    policy = trained(scenario, "fdqn", rounds=12)
    assert policy.curve[-1]["held_out"] < 0.995 * policy.curve[-1]["best_rule"]
    learnt, policy.record[:] = objective(scenario, run(scenario, policy)), [0, 0, 0, 1]  # trust none of it
    assert learnt < objective(scenario, run(scenario, policy))


def test_networks_that_do_harm_lose_their_weight():
    task = Task.of(load_scenario("offloading", 2, {"requests.count": 500}))
    networks = Networks.new(1, [FEATURES, 8, 1], rng := np.random.default_rng(0))
    networks.flat[:] *= 30
    practice = Practice(
        task, networks, np.zeros(24, np.int64), np.zeros(KNOBS), record := np.zeros(len(TRUSTS))
    )
    practice.weigh(practice.episode(500, rng))
    assert TRUSTS[record.argmax()] == 0


@pytest.mark.parametrize("name", BRIEF)
def test_a_saved_model_resumes_exactly_and_runs_on_another_topology(name, tmp_path):
    scenario, small = load_scenario("offloading", 2, {"requests.count": 60}), {"rounds": 4}
    whole, task = make_policy(name, BRIEF[name] | small), Task.of(scenario)
    whole.train(replace(task, report=lambda point: point["round"] == 3 and whole.save(tmp_path / "model")))
    (resumed := make_policy(name)).load(tmp_path / "model")
    resumed.train(task)
    assert resumed.curve == whole.curve
    other = load_scenario(
        "offloading", 3, {"requests.count": 200, "nodes.edge.count": 6, "nodes.device.count": 30}
    )
    assert run(other, resumed).booking.plan.tolist() == run(other, whole).booking.plan.tolist()
    assert run(other, resumed).booking.admitted == 200


def test_on_cost_paced_beats_cheapest_and_is_tuned_with_no_search():
    scenario = load_scenario("hot-spots", 2, {"requests.count": 1500})
    paced, untuned = run(scenario, make_policy("paced")), run(scenario, trained(scenario, "tuned", rounds=0))
    assert paced.booking.plan.tolist() == untuned.booking.plan.tolist()
    assert (
        paced.booking.admitted >= 1495 and paced.booking.cost < 0.95 * play(scenario, cheapest).booking.cost
    )
