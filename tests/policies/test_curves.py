"""A curve's `held_out` and `best_rule` are what real runs on the held-out episode give."""

from dataclasses import replace

import pytest

from benchmarks.families import family
from policies.interface import Task
from policies.learning.episodes import held_out
from policies.pricing.paced import Paced
from policies.registry import make_policy
from scenarios.simulation.metrics import summarise
from tests.helpers import play, random_scenario

TABLES = {"rounds": 4, "effort": 0.2}
BRIEF = {"fdqn": {"rounds": 4}, "tuned": {"rounds": 2}} | dict.fromkeys(
    ("wodrl", "double-q", "expected-sarsa"), TABLES
)


def examined(scenario, policy):
    policy.start(task := Task.of(scenario))
    topology, requests = held_out(task)
    episode = replace(scenario, topology=topology, requests=requests)
    return summarise(episode, play(episode, policy.place))["objective_value"]


def trained(scenario, name, **settings):
    (policy := make_policy(name, BRIEF[name] | settings)).train(Task.of(scenario))
    return policy


@pytest.mark.parametrize(("name", "settings"), [*((name, {}) for name in BRIEF), ("fdqn", {"prices": False})])
def test_on_cost_the_line_is_paced(name, settings):
    scenario = family("hot", 1500, 1, overrides={"nodes.load": 0.7})
    last = (policy := trained(scenario, name, **settings)).curve[-1]
    assert last["held_out"] == pytest.approx(examined(scenario, policy), rel=3e-3)
    assert last["best_rule"] == pytest.approx(examined(scenario, Paced()), rel=3e-3)


@pytest.mark.parametrize("name", ["fdqn", "wodrl", "tuned"])
def test_on_a_timed_objective_it_is_in_the_objectives_units(name):
    scenario = replace(random_scenario(0, requests=60, nodes=4), objective="response_time")
    policy = trained(scenario, name)
    assert policy.curve[-1]["held_out"] == pytest.approx(examined(scenario, policy))
    if name != "tuned":
        (rule := make_policy("tuned")).train(Task.of(scenario))
        assert policy.curve[-1]["best_rule"] == pytest.approx(examined(scenario, rule))
