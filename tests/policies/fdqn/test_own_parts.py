"""A user's own network and local loss."""

import copy
import pickle
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

from benchmarks.families import family
from bridge import api
from examples.fedprox import FedProx
from policies.fdqn import FDQN, PaperFDQN
from policies.interface import Task
from policies.rules.scores import cheapest
from scenarios.errors import InputError, PolicyError
from tests.helpers import play, put, random_scenario

SCENARIO = random_scenario(2, requests=60, gateways=3)
KINDS = [(FDQN, {"updates": 5}), (PaperFDQN, {"update_every": 4}), (PaperFDQN, {"availability": False})]
MINE = """
import torch
from policies.fdqn import FDQN

class Mine(FDQN):
    def q_network(self, inputs, outputs):
        return torch.nn.Linear(inputs, outputs)
"""


class Odd(nn.Module):
    """It has buffers, noise, a skip connection, a frozen parameter and an unused one."""

    def __init__(self, inputs, outputs):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(inputs, 6), nn.BatchNorm1d(6), nn.Tanh(), nn.Dropout(0.1))
        self.head, self.unused = nn.Linear(6 + inputs, outputs), nn.Parameter(torch.ones(1))
        self.scale = nn.Parameter(torch.ones(()), requires_grad=False)

    def forward(self, states):
        return self.scale * self.head(torch.cat([self.body(states), states], 1))


def having(kind, **methods):
    return type("Own", (kind,), {"__module__": __name__, **methods})


def odd(kind):
    return having(kind, q_network=lambda self, inputs, outputs: Odd(inputs, outputs))


def trained(learner, scenario=SCENARIO):
    torch.manual_seed(0)
    learner.train(Task.of(scenario))
    return learner


def plan(learner, scenario=SCENARIO):
    learner.start(Task.of(scenario))
    return play(scenario, learner.place).booking.asked.tolist()


@pytest.mark.parametrize(("kind", "settings"), KINDS)
@pytest.mark.parametrize("objective", ["cost", "response_time"])
def test_a_module_like_the_built_in_network_learns_and_places_as_it_does(kind, settings, objective):
    scenario, settings = replace(SCENARIO, objective=objective), settings | {"hidden": [8], "gated": False}
    start = trained(kind(rounds=0, **settings), scenario).agents.networks
    first, first_bias, last, last_bias = (torch.tensor(view[0]) for view in start.split(start.flat))

    def q_network(self, inputs, outputs):
        module = nn.Sequential(nn.Linear(inputs, 8), nn.ReLU(), nn.Linear(8, outputs))
        for layer, weight, bias in ((module[0], first, first_bias), (module[2], last, last_bias)):
            layer.load_state_dict({"weight": weight.T, "bias": bias[0]})
        return module

    ours, own = (
        trained(each(rounds=2, **settings), scenario) for each in (kind, having(kind, q_network=q_network))
    )
    assert np.sort(own.agents.global_model) == pytest.approx(np.sort(ours.agents.global_model), abs=2e-4)
    assert np.abs(ours.agents.networks.flat - start.flat).max() > 2e-3
    assert plan(own, scenario) == plan(ours, scenario)


@pytest.mark.parametrize(("kind", "settings"), KINDS[:2])
@pytest.mark.parametrize("objective", ["cost", "energy"])
def test_any_module_saves_loads_copies_and_resumes(kind, settings, objective, tmp_path):
    scenario, own = replace(SCENARIO, objective=objective), odd(kind)
    whole = trained(own(rounds=3, **settings), scenario)
    trained(own(rounds=2, **settings), scenario).save(tmp_path / "model")
    resumed = own(rounds=3)
    resumed.load(tmp_path / "model")
    np.testing.assert_equal(trained(resumed, scenario).arrays(), whole.arrays())

    twin, expected = copy.deepcopy(whole), plan(whole, scenario)
    twin.agents = pickle.loads(pickle.dumps(twin.agents))
    whole.agents.networks.flat[:] = 0
    assert plan(twin, scenario) == plan(resumed, scenario) == expected


def test_a_module_learns_to_beat_the_cheapest_node():
    scenario = family("hot", 1000, 1, overrides={"paths.gateways": 3})
    costs = []
    for rounds in (0, 6):
        learner = trained(odd(FDQN)(rounds=rounds, updates=40, learning_rate=0.02), scenario)
        learner.start(Task.of(scenario))
        booking = play(scenario, learner.place).booking
        costs.append(booking.cost / booking.admitted)
    rule = play(scenario, cheapest).booking
    assert costs[1] < rule.cost / rule.admitted < costs[0]


def test_a_model_is_refused_by_a_policy_with_another_network(tmp_path):
    for saver, loader in ((odd(FDQN), FDQN), (FDQN, odd(FDQN))):
        trained(saver(rounds=0)).save(tmp_path / "model")
        with pytest.raises(InputError, match="trained with another q_network"):
            loader().load(tmp_path / "model")


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        ({"q_network": lambda *_: nn.Linear}, "expected a torch.nn.Module"),
        ({"q_network": lambda *_: nn.Linear(99, 1)}, r"into one of \(n, 1\): mat1 and mat2"),
        ({"q_network": lambda _, inputs, __: nn.Linear(inputs, 2)}, r"it gave \(3, 2\)"),
        ({"q_network": lambda *_: nn.AdaptiveAvgPool1d(1)}, "no parameter to train"),
        ({"local_loss": lambda _, step: step.loss.item()}, "expected a tensor of one number"),
        ({"local_loss": lambda _, step: step.values}, "expected a tensor of one number"),
    ],
)
def test_a_wrong_network_or_loss_is_named(methods, message):
    with pytest.raises(PolicyError, match=message):
        trained(having(FDQN, **methods)(rounds=1, updates=1))


@pytest.mark.parametrize("objective", ["cost", "response_time"])
def test_what_a_module_raises_while_acting_passes_up_through_the_kernels(objective):
    class Tired(nn.Linear):
        calls = 0

        def forward(self, states):
            self.calls += 1
            return super().forward(states) if self.calls < 3 else 1 / 0

    learner = having(FDQN, q_network=lambda _, *shape: Tired(*shape))(rounds=1)
    with pytest.raises(ZeroDivisionError):
        trained(learner, replace(SCENARIO, objective=objective))


def test_the_loss_sees_its_gateway_the_round_and_the_latest_global_model():
    seen = []

    def local_loss(self, step):
        shared = torch.cat(
            [tensor.T.ravel() if tensor.ndim == 2 else tensor for tensor in step.global_network.parameters()]
        )
        assert (shared.numpy() == self.agents.global_model).all()
        torch.testing.assert_close(step.network(step.states)[:, 0], step.values)
        seen.append((step.round, step.gateway))
        return step.loss

    trained(having(FDQN, local_loss=local_loss)(rounds=2, updates=1))
    assert seen == [(number, gateway) for number in (1, 2) for gateway in SCENARIO.topology.gateways]


def test_fedprox_is_fedavg_at_mu_0_and_holds_the_gateways_together_above_it():
    def drift(kind, **settings):
        def aggregate(self, reports):
            distances.append(np.linalg.norm(reports.weights - reports.previous, axis=1).mean())
            return kind.aggregate(self, reports)

        distances = []
        trained(having(kind, aggregate=aggregate)(rounds=2, updates=30, **settings))
        return distances[-1]

    free, weak, strong = (drift(FedProx, mu=mu) for mu in (0, 1, 10))
    assert free == pytest.approx(drift(FDQN), rel=0.01)
    assert free > 1.5 * weak > 3 * strong


def test_a_module_trains_in_a_workers_process_and_its_saved_model_runs_again(here):
    put("mine.py", MINE)
    settings = {"policies.mine.py:Mine.rounds": 2, "policies.mine.py:Mine.updates": 5}
    first = api.compare(
        "small", ["mine.py:Mine", "cheapest"], 1, engine="builtin", settings=settings, out="out"
    )
    assert first.summary["bytes_exchanged"].notna().tolist() == [True, False]
    (model,) = (here / "out").rglob("*.safetensors")
    scenario = api.load("small")
    again = api.run(scenario, api.train(scenario, "mine.py:Mine", model), "builtin")
    columns = ["cost", "bytes_exchanged"]
    assert again.summary.loc[0, columns].tolist() == first.summary.loc[0, columns].tolist()
