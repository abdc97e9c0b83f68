import copy

import numpy as np
import pytest
import torch

from policies.fdqn.agents import Agents
from policies.fdqn.autograd import AutogradTrainer
from policies.fdqn.replay import follow, store, successors
from policies.fdqn.settings import Shared
from policies.fdqn.trainer import BatchedTrainer
from policies.learning.network import forward, rate

SIZES = [4, 16, 8, 5]


def experienced(transitions):
    """Agents with unequal weights, and so many random transitions each."""
    rng = np.random.default_rng(0)
    agents = Agents.new(len(transitions), SIZES, 50, rng)
    agents.target[:] = agents.networks.flat[:] = rng.normal(0, 0.3, agents.target.shape)
    for agent, count in enumerate(transitions):
        for _ in range(count):
            state, following = rng.normal(size=(2, 4)).astype(np.float32)
            store(agents.replay, agent, state, int(rng.integers(5)), rng.normal(), following)
    return agents


def module_of(agents, agent):
    views, layers = agents.networks.split(agents.networks.flat), []
    for weights, biases in zip(views[::2], views[1::2], strict=True):
        layer = torch.nn.Linear(*weights.shape[1:])
        layer.load_state_dict(
            {"weight": torch.tensor(weights[agent].T), "bias": torch.tensor(biases[agent, 0])}
        )
        layers += [layer, torch.nn.ReLU()]
    return torch.nn.Sequential(*layers[:-1])


def by_autograd(agents, settings, rng):
    return AutogradTrainer(agents, settings, rng, lambda step: step.loss, "abc", 1)


trainers = pytest.mark.parametrize("make", [BatchedTrainer, by_autograd])


@trainers
def test_training_equals_a_plain_loop_with_autograd_and_torchs_adam(make):
    agents, settings = experienced([80, 30, 3]), Shared(target_every=7, discount=0.9, batch=16)
    plain, start, batches = [module_of(agents, agent) for agent in range(3)], agents.target.copy(), []
    trainer = make(agents, settings, np.random.default_rng(1))
    for _ in range(40):
        trainer.update()
        batches.append(copy.deepcopy(trainer.batch))
    assert np.abs(agents.networks.flat - start).max() > 0.02

    for agent, network in enumerate(plain):
        target, optimiser = copy.deepcopy(network), torch.optim.Adam(network.parameters(), 1e-3)
        for step, batch in enumerate(batches, 1):
            state, action, reward, following, _ = (torch.from_numpy(array[agent]) for array in batch)
            goal = reward + 0.9 * target(following).amax(1, keepdim=True).detach()
            optimiser.zero_grad()
            (torch.nn.functional.mse_loss(network(state).gather(1, action), goal) / 2).backward()
            optimiser.step()
            if step % 7 == 0:
                target = copy.deepcopy(network)
        torch.testing.assert_close(
            module_of(agents, agent).state_dict(), network.state_dict(), atol=1e-6, rtol=0
        )


@pytest.mark.parametrize("count", [1, 9])
def test_acting_gives_the_values_that_torch_gives(count):
    agents, states = experienced([0, 0]), np.random.default_rng(0).normal(size=(count, 4)).astype(np.float32)
    scratch, first = agents.networks.scratch(count), np.zeros(count)
    for agent in range(2):
        expected = module_of(agents, agent)(torch.from_numpy(states)).detach().numpy()
        assert forward(agents.networks, agent, states, scratch) == pytest.approx(expected.ravel(), abs=1e-6)
        rate(agents.networks, agent, states, first, scratch)
        assert first == pytest.approx(expected[:, 0], abs=1e-6)


@trainers
def test_an_agent_learns_from_its_own_memory_only(make):
    def trained(transitions):
        agents = experienced(transitions)
        before = agents.networks.vectors()
        trainer = make(agents, Shared(), np.random.default_rng(1))
        for _ in range(5):
            trainer.update()
        return agents.networks.vectors() - before

    alone, beside = trained([20, 0]), trained([20, 40])
    assert (alone[0] == beside[0]).all()
    assert alone[0].any() and beside[1].any()
    assert not alone[1].any()


def test_a_full_memory_forgets_its_oldest():
    replay, state = experienced([0]).replay, np.zeros(4, np.float32)
    for reward in range(60):
        store(replay, 0, state, 0, float(reward), state)
    assert sorted(replay.rows[0, :, 1]) == list(range(10, 60))


def test_what_follows_a_transition_can_be_set_at_the_next_turn():
    replay = experienced([50]).replay
    expected = replay.rows.copy()
    expected[0, 49, 6:] = 7
    follow(replay, 0, np.full(4, 7, np.float32))
    assert (replay.rows == expected).all()


def test_the_next_state_is_the_same_agents_next_request():
    assert successors(np.array([1, 0, 1, 2, 0, 1])).tolist() == [2, 4, 5, 3, 1, 0]
