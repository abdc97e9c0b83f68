from dataclasses import replace

import numpy as np
import pytest
import torch

from policies.fdqn import FDQN, PaperFDQN
from policies.interface import Task
from policies.learning import modelfile
from policies.wodrl import WODRL
from scenarios.errors import RunError
from tests.helpers import random_scenario

TASK = Task.of(random_scenario(0, requests=60, gateways=4))
REQUESTS = np.array([1, 1, 2, 0])


def diverge(learner):
    """Set all the weights of the four agents to 1, 2, 9 and 100."""
    for view in learner.agents.networks.split(learner.agents.networks.flat):
        view[:] = np.array([1, 2, 9, 100])[:, None, None]


def after_round(learner, index, scores):
    diverge(learner)
    learner.federate(index, np.array(scores, float), REQUESTS)
    return [np.unique(row).item() for row in learner.agents.networks.vectors()]


def untrained(kind=PaperFDQN, **settings):
    learner = kind(rounds=0, **settings)
    learner.train(TASK)
    return learner


def test_algorithm_2_averages_only_on_a_best_score_and_never_in_the_first_round():
    learner, apart, averaged = untrained(), [1, 2, 9, 100], [4] * 4
    assert after_round(learner, 0, [9, 9, 9, 0]) == apart
    assert after_round(learner, 1, [1, 2, 3, 0]) == averaged
    assert (learner.agents.target == 4).all()
    assert after_round(learner, 2, [3, 2, 1, 0]) == apart
    assert after_round(learner, 3, [0, 0, 0, 0]) == apart
    assert after_round(learner, 4, [0, 0, 7, 0]) == averaged


@pytest.mark.parametrize(("aggregation", "expected"), [("mean", 4), ("weighted", 21 / 4), ("median", 2)])
def test_each_aggregation_leaves_out_an_agent_without_requests_and_serves_it(aggregation, expected):
    assert after_round(untrained(aggregation=aggregation, gated=False), 0, [0] * 4) == [expected] * 4


def test_a_subclass_replaces_the_aggregation():
    class Best(FDQN):
        def aggregate(self, reports):
            return reports.weights[(reports.scores / reports.requests).argmax()]

    assert after_round(untrained(Best), 0, [1, 5, 6, 0]) == [2] * 4


class Recording(FDQN):
    def aggregate(self, reports):
        self.seen = [*getattr(self, "seen", []), reports._asdict()]
        return super().aggregate(reports)


def test_the_aggregator_sees_the_round_the_names_and_the_previous_global_model():
    learner = untrained(Recording, aggregation="mean")
    start = learner.agents.networks.vectors()[0]
    for index in range(2):
        after_round(learner, index, [0] * 4)
    first, second = learner.seen
    assert (first["round"], second["round"], first["gateways"]) == (1, 2, TASK.topology.gateways[:3])
    assert (first["previous"] == start).all() and (second["previous"] == 4).all()


@pytest.mark.parametrize(("share", "count"), [(0.01, 1), (0.6, 2), (1, 3)])
def test_a_seeded_share_of_the_gateways_with_requests_reports_and_all_get_the_result(share, count):
    def chosen(seed):
        learner = Recording(rounds=0, participation=share, aggregation="mean")
        learner.train(replace(TASK, seed=seed))
        for index in range(12):
            after, gateways = after_round(learner, index, [0] * 4), learner.seen[-1]["gateways"]
            own = [[1, 2, 9][TASK.topology.gateways.index(name)] for name in gateways]
            assert after == [np.mean(own)] * 4 and len(set(gateways)) == count
        return [reports["gateways"] for reports in learner.seen]

    assert chosen(1) == chosen(1) and len(set(chosen(1))) == (1 if share == 1 else 3)
    assert (chosen(1) == chosen(2)) == (share == 1)


@pytest.mark.parametrize(
    ("settings", "models"),
    [
        ({"gated": False}, [4 + 4, 16]),
        ({"gated": False, "participation": 0.5}, [2 + 4, 12]),
        ({}, [4, 12]),
        ({"federation": "independent"}, [0, 0]),
    ],
)
def test_bytes_count_each_model_that_goes_up_or_down(settings, models):
    learner = PaperFDQN(rounds=2, hidden=[2], **settings)
    learner.train(TASK)
    size = 4 * (14 * 2 + 2 + 2 + 1)
    assert [point["bytes_exchanged"] / size for point in learner.curve] == models
    assert learner.metrics(None) == {"bytes_exchanged": models[-1] * size}


def test_an_aggregation_that_returns_no_model_stops_the_training():
    class Broken(FDQN):
        def aggregate(self, reports):
            return reports.weights

    with pytest.raises(RunError, match="one row"):
        Broken(rounds=1, updates=1).train(TASK)


@pytest.mark.parametrize("kind", [FDQN, PaperFDQN])
@pytest.mark.parametrize(
    ("federation", "agents", "models"), [("federated", 4, 1), ("independent", 4, 4), ("central", 1, 1)]
)
def test_federation_can_be_switched_off(kind, federation, agents, models):
    learner = kind(rounds=2, federation=federation, gated=False)
    learner.train(TASK)
    vectors = learner.agents.networks.vectors()
    assert (len(vectors), len(np.unique(vectors, axis=0))) == (agents, models)


def test_each_agent_remembers_its_own_gateways_requests():
    learner = PaperFDQN(rounds=2)
    learner.train(TASK)
    assert (learner.agents.replay.stored == 2 * np.bincount(TASK.requests.gateway)).all()


class Momentum(FDQN):
    """Its state is of every plain kind, and it draws noise from the global generators."""

    velocity = 0.0

    def __init__(self, **settings):
        super().__init__(**settings)
        self.rounds_seen, self.past, self.rng = 0, {"models": [], 1: (None, "x")}, np.random.default_rng(1)

    def aggregate(self, reports):
        model = super().aggregate(reports)
        self.past["models"].append(torch.tensor(model))
        self.rounds_seen += 1
        self.velocity = 0.9 * self.velocity + model - self.past["models"][0].numpy()
        noise = self.rng.normal() + np.random.normal() + torch.randn(1).item()  # noqa: NPY002
        return model + self.velocity / self.rounds_seen + 0.01 * noise


class WithOptimiser(FDQN):
    """A model file cannot hold a torch optimiser."""

    def aggregate(self, reports):
        model = torch.tensor(super().aggregate(reports))
        if not hasattr(self, "adam"):
            self.server = model.clone()
            self.adam = torch.optim.Adam([self.server], lr=0.01)
        self.server.grad = self.server - model
        self.adam.step()
        return self.server.numpy()


@pytest.mark.parametrize(("kind", "rounds_run"), [(Momentum, 2), (WithOptimiser, 5)])
def test_with_an_aggregators_own_state_a_resumed_training_equals_an_unbroken_one(kind, rounds_run, tmp_path):
    def trained(rounds, start=None):
        np.random.seed(0)  # noqa: NPY002
        torch.manual_seed(0)
        learner, points = kind(rounds=rounds, updates=5, participation=0.5), []
        if start:
            learner.load(start)
        learner.train(replace(TASK, report=points.append))
        return learner, len(points)

    trained(3)[0].save(tmp_path / "model")
    (resumed, count), (whole, _) = trained(5, tmp_path / "model"), trained(5)
    np.testing.assert_equal(resumed.arrays(), whole.arrays())
    assert count == rounds_run and resumed.curve == whole.curve


@pytest.mark.parametrize("kind", [FDQN, PaperFDQN, WODRL])
def test_none_of_our_own_attributes_is_taken_for_a_subclasss_state(kind, tmp_path):
    learner = type("Plain", (kind,), {"__module__": __name__})(rounds=2)
    learner.train(TASK)
    learner.start(TASK)
    learner.save(tmp_path / "model")
    assert modelfile.read(tmp_path / "model")[0].own_state["attributes"] == {}
