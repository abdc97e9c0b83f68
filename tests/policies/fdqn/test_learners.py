import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from benchmarks.families import family
from milp.gaps import grade
from policies.fdqn import FDQN, PaperFDQN
from policies.interface import Task
from policies.learning import modelfile
from policies.rules.scores import cheapest, least_loaded, soonest
from scenarios.errors import InputError
from scenarios.simulation.ledger import Outcome
from tests.helpers import ROOT, build, play, random_scenario

both = pytest.mark.parametrize("kind", [FDQN, PaperFDQN])


def trained(learner, scenario):
    learner.train(Task.of(scenario))
    return learner


def run(learner, scenario):
    learner.start(Task.of(scenario))
    return play(scenario, learner.place)


def booked(learner, scenario):
    return run(trained(learner, scenario), scenario).booking


@pytest.fixture(scope="module")
def hot():
    return family("hot", 3000, 1)


@pytest.fixture(scope="module")
def model(hot):
    return trained(FDQN(), hot)


def test_fdqn_comes_near_the_optimum_and_needs_its_weights(hot, model):
    gaps = grade(hot, run(model, hot).booking.plan)
    assert gaps.admission_gap < 0.002
    assert gaps.cost_gap < 0.03
    assert booked(FDQN(rounds=0), hot).cost > 1.08 * gaps.cost_bound


def test_a_model_carries_over_to_another_topology_and_declines_in_an_overload_that_it_never_met(model):
    other = family("overload", 3000, 2, overrides={"nodes.edge": 9, "paths.gateways": 14})
    gaps = grade(other, run(model, other).booking.plan)
    assert gaps.admission_gap < 0.02
    assert gaps.cost_gap < 0.02


def test_fdqn_declines_nothing_without_scarcity(model):
    light = family("hot", 1000, 2, overrides={"nodes.load": 0.2})
    assert run(model, light).booking.admitted == 1000


@pytest.mark.parametrize("rows", [100, 9000])
def test_a_training_table_of_another_length_is_not_taken_for_another_load(hot, rows):
    scenario = replace(hot, training_requests=hot.training_requests.take(np.arange(rows) % 3000))
    booking = booked(FDQN(rounds=10), scenario)
    assert booking.admitted > 0.995 * 3000
    assert booking.cost < 0.95 * play(hot, cheapest).booking.cost


def test_fdqn_beats_cheapest_with_leases_and_missing_routes():
    scenario = random_scenario(1, requests=1500, nodes=8, gateways=6, leases=True, load=2)
    assert booked(FDQN(rounds=10), scenario).admitted > 1.1 * play(scenario, cheapest).booking.admitted


def test_fdqn_responds_sooner_than_the_rules():
    scenario = family("balancing", 4000, 1)
    policy = trained(FDQN(rounds=12), scenario)
    rules = [play(scenario, rule).timing.response_time.mean() for rule in (least_loaded, soonest)]
    assert run(policy, scenario).timing.response_time.mean() < min(rules)


def test_the_papers_agents_learn_the_tiers():
    scenario = family("tight", 600, 1, overrides={"paths.gateways": 2})
    assert (booked(PaperFDQN(rounds=0), scenario).outcome == Outcome.WRONG_TIER).mean() > 0.1
    assert (booked(PaperFDQN(rounds=12), scenario).outcome == Outcome.WRONG_TIER).mean() < 0.01


def test_a_dominant_energy_term_sends_everything_to_the_cloud():
    scenario = family("tight", 600, 1, overrides={"paths.gateways": 2})
    booking = booked(PaperFDQN(rounds=12, energy_weight=50), scenario)
    assert (booking.outcome[scenario.requests.tier > 0] == Outcome.WRONG_TIER).all()


@both
def test_other_units_give_the_same_placements(kind):
    scenario = random_scenario(3, requests=300, nodes=6)
    old, requests = scenario.topology, scenario.requests
    topology = replace(
        old,
        cpu=old.cpu * 2**10,
        memory=old.memory * 2**30,
        cpu_cost=old.cpu_cost / 2**30,
        memory_cost=old.memory_cost / 2**50,
        network_cost=old.network_cost / 2**20,
    )
    requests = replace(requests, cpu=requests.cpu * 2**10, memory=requests.memory * 2**30)
    other = replace(scenario, topology=topology, requests=requests, training_requests=requests)
    assert (booked(kind(rounds=3), scenario).plan == booked(kind(rounds=3), other).plan).all()


@both
@pytest.mark.parametrize("objective", ["cost", "response_time"])
def test_a_resumed_training_equals_an_unbroken_one_on_any_number_of_threads(kind, objective, tmp_path):
    scenario = replace(random_scenario(2, requests=150, gateways=3, leases=True), objective=objective)
    whole = trained(kind(rounds=4, episode=100), scenario)
    trained(kind(rounds=2, episode=100), scenario).save(tmp_path / "model")
    resumed, threads = kind(rounds=4), torch.get_num_threads()
    resumed.load(tmp_path / "model")
    torch.set_num_threads(threads + 1)
    trained(resumed, scenario)
    assert torch.get_num_threads() == threads + 1
    torch.set_num_threads(threads)
    assert resumed.curve == whole.curve
    np.testing.assert_equal(resumed.arrays(), whole.arrays())


def test_a_second_run_repeats_the_first(hot, model):
    assert (run(model, hot).booking.plan == run(model, hot).booking.plan).all()


def test_a_saved_model_runs_without_torch(hot, model, tmp_path):
    model.save(tmp_path / "model")
    script = """
import sys
from benchmarks.families import family
from policies.fdqn import FDQN
from policies.interface import Task
from tests.helpers import play
policy, scenario = FDQN(), family("hot", 3000, 1)
policy.load(sys.argv[1])
policy.start(Task.of(scenario))
print(play(scenario, policy.place).booking.cost, "torch" in sys.modules)
"""
    printed = subprocess.check_output([sys.executable, "-c", script, tmp_path / "model"], cwd=ROOT, text=True)
    assert printed.split() == [str(run(model, hot).booking.cost), "False"]


def test_the_papers_model_refuses_other_nodes():
    policy = trained(PaperFDQN(rounds=0), random_scenario(0, nodes=3))
    with pytest.raises(InputError, match="nodes or gateways differ"):
        policy.start(Task.of(random_scenario(0, nodes=4)))


def test_a_model_whose_arrays_disagree_is_refused(model, tmp_path):
    model.save(tmp_path / "model")
    header, arrays = modelfile.read(tmp_path / "model")
    modelfile.write(tmp_path / "model", header, arrays | {"weights": arrays["weights"][:-1]})
    with pytest.raises(InputError, match="not the arrays of a model of fdqn"):
        FDQN().load(tmp_path / "model")


@both
@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("objective", ["cost", "response_time"])
@pytest.mark.parametrize("training", [{}, {"tier": "cloud"}, {"cpu": 99}, {"memory": 0}])
def test_one_free_node_one_training_request_and_an_idle_gateway(kind, objective, training):
    nodes = [
        {"name": "n", "tier": "edge", "cpu": 9, "memory": 9, "cpu_cost": 0, "memory_cost": 0},
        *([{"name": "far", "tier": "cloud", "cpu": 1, "memory": 1}] if "tier" in training else []),
    ]
    paths = [{"gateway": name, "node": "n", "network_cost": 0, "distance": 0} for name in "gh"]
    requests = [{"gateway": name, "tier": "edge", "cpu": 1, "memory": 1} for name in "ghghh"]
    scenario = build(nodes, requests, paths, training_requests=[requests[0] | training], objective=objective)
    learner = kind(rounds=3)
    outcome = booked(learner, scenario).outcome
    assert np.isfinite([point["score"] for point in learner.curve]).all()
    assert (outcome == Outcome.ADMITTED).all() or (kind is PaperFDQN and len(nodes) > 1)
