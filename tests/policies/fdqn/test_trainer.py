import copy

import numpy as np
import pytest
import torch

from policies.fdqn.agents import Agents
from policies.fdqn.replay import store, successors
from policies.fdqn.settings import Shared
from policies.fdqn.trainer import training
from policies.learning.network import forward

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


def test_batched_training_equals_a_plain_loop_with_autograd_and_torchs_adam():
    agents, settings = experienced([80, 30, 3]), Shared(target_every=7, discount=0.9, batch=16)
    plain, start, batches = [module_of(agents, agent) for agent in range(3)], agents.target.copy(), []
    with training(agents, settings, np.random.default_rng(1)) as trainer:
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


def test_acting_gives_the_values_that_torch_gives():
    agents, state = experienced([0, 0]), np.array([0.3, -1, 2, 0.5], np.float32)
    for agent in range(2):
        expected = module_of(agents, agent)(torch.from_numpy(state)).tolist()
        assert forward(agents.networks, agent, state, agents.networks.scratch()) == pytest.approx(
            expected, abs=1e-6
        )


def test_an_agent_learns_from_its_own_memory_only():
    def trained(transitions):
        agents = experienced(transitions)
        before = agents.networks.vectors()
        with training(agents, Shared(), np.random.default_rng(1)) as trainer:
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


def test_the_next_state_is_the_same_agents_next_request():
    assert successors(np.array([1, 0, 1, 2, 0, 1])).tolist() == [2, 4, 5, 3, 1, 0]
