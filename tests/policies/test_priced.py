from dataclasses import replace

import numpy as np
import pytest

from benchmarks.families import family
from milp.gaps import grade
from policies.interface import Task
from policies.pricing.priced import Priced
from policies.rules.scores import cheapest
from scenarios.errors import InputError
from scenarios.simulation.ledger import Outcome
from tests.helpers import play, random_scenario


def run(scenario, policy=None):
    policy = policy or Priced(solves=8)
    policy.start(Task.of(scenario))
    return play(scenario, policy.place).booking


@pytest.mark.parametrize("name", ["tight", "hot", "overload", "leases"])
def test_removes_much_of_the_gap_that_cheapest_leaves(name):
    scenario = family(name, 3000, seed=5)
    ours, theirs = grade(scenario, run(scenario).plan), grade(scenario, play(scenario, cheapest).booking.plan)
    assert ours.admission_gap < 0.01
    assert ours.cost_gap < theirs.cost_gap * (0.75 if name == "leases" else 0.35)


def test_repeats_and_sees_no_later_request():
    scenario, policy = family("hot", 800, seed=5), Priced(solves=4)
    whole = run(scenario, policy).plan
    requests = scenario.requests
    later = requests.turn >= 500
    changed = run(replace(scenario, requests=replace(requests, cpu=requests.cpu * (1 + later))), policy).plan
    assert (changed == whole)[~later].all() and (changed != whole).any()


def test_units_do_not_matter():
    scenario = family("hot", 800, seed=5)
    topology = scenario.topology
    rescaled = replace(
        scenario,
        topology=replace(
            topology,
            memory=topology.memory * 2**30,
            cpu_cost=topology.cpu_cost / 2**20,
            memory_cost=topology.memory_cost / 2**50,
            network_cost=topology.network_cost / 2**20,
        ),
        **{
            name: replace(table := getattr(scenario, name), memory=table.memory * 2**30)
            for name in ("requests", "training_requests")
        },
    )
    assert run(rescaled).cost * 2**20 == pytest.approx(run(scenario).cost, rel=1e-3)


@pytest.mark.parametrize("known", [0, 500])
def test_with_few_training_requests_it_is_still_better_than_cheapest(known):
    scenario = family("overload", 2000, seed=5)
    scenario = replace(scenario, training_requests=scenario.training_requests.take(np.arange(known)))
    assert run(scenario).admitted > play(scenario, cheapest).booking.admitted


def test_a_longer_training_table_causes_no_needless_declining():
    scenario = family("tight", 1500, seed=5)
    scenario = replace(scenario, training_requests=scenario.training_requests.take(np.arange(4500) % 1500))
    assert run(scenario).admitted > 1480


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(4))
def test_only_ever_names_a_node_that_fits(seed):
    scenario = random_scenario(seed, requests=30, nodes=4, load=1.3, leases=seed % 2)
    if seed >= 2:
        at_once = replace(scenario.requests, arrival=np.zeros(30))
        scenario = replace(scenario, requests=at_once, training_requests=at_once)
    booking = run(scenario)
    assert booking.admitted > 5
    assert set(booking.outcome) <= {Outcome.ADMITTED, Outcome.DECLINED}


def test_a_misspelt_setting_is_refused():
    with pytest.raises(InputError, match="did you mean 'solves'"):
        Priced(solve=3)
