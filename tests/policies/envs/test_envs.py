import gc
import threading
import tracemalloc
from contextlib import closing

import numpy as np
import psutil
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, seed_test

from bridge import api
from policies.envs.agent import AgentPolicy
from tests.policies.envs.support import ENGINES

SCENARIO = api.load("small")
NODES = len(SCENARIO.topology)

NODE_FEATURES = ("fits", "cost", "time", "free_cpu", "free_memory", "cpu_needed", "memory_needed", "running")


def greedy(observation):
    fits, merit = observation[: len(NODE_FEATURES) * NODES].reshape(-1, NODES)[:2]
    return (fits * merit).argmax() if fits.any() else NODES


def episode(env, seed):
    observation, _ = env.reset(seed=seed)
    trail, done = [], False
    while not done:
        observation, reward, done, _, info = env.step(greedy(observation))
        trail.append([*observation, reward])
    return np.array(trail), info


@pytest.mark.parametrize("engine", ENGINES)
def test_gymnasiums_checker_passes(engine):
    with api.gym_env(SCENARIO, engine) as env:
        check_env(env, skip_render_check=True)
        assert episode(env, 0)[1]["engine"] == engine


@pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo")
@pytest.mark.parametrize("engine", ENGINES)
def test_pettingzoos_checkers_pass(engine, capsys):
    with closing(api.pettingzoo_env(SCENARIO, engine)) as env:
        api_test(env, num_cycles=100)
    seed_test(lambda: api.pettingzoo_env(SCENARIO, engine))
    assert "Passed API test" in capsys.readouterr().out


def test_an_evaluation_episode_is_the_run_that_the_same_policy_gets():
    with api.gym_env(SCENARIO, evaluation=True) as env:
        _, info = episode(env, 0)
    summary = api.run(SCENARIO, "cheapest", "builtin").summary.iloc[0]
    for key in ("admitted", "cost", "response_time_mean", "energy"):
        assert info[key] == pytest.approx(summary[key])


def test_by_default_an_agent_meets_only_training_requests():
    seen = []
    with api.gym_env(
        SCENARIO, reward=lambda request, nodes: seen.append(request.cpu) or np.full(NODES, 7.0)
    ) as env:
        trail, _ = episode(env, 0)
    assert sorted(seen) == sorted(SCENARIO.training_requests.cpu)
    assert trail[0, -1] == 7


def test_a_masked_action_fails_and_earns_nothing():
    with api.gym_env(SCENARIO) as env:
        env.reset(seed=0)
        _, reward, _, _, info = env.step(env.action_masks().argmin())
    assert (reward, info["outcome"]) == (0, "wrong_tier")


@pytest.mark.ifogsim
def test_500_resets_reuse_one_jvm_without_growth_and_a_seed_repeats_its_episode():
    before = set(psutil.Process().children())
    with api.gym_env(SCENARIO, "ifogsim") as env, api.gym_env(SCENARIO) as builtin:
        first, _ = episode(env, 1)
        (jvm,) = set(psutil.Process().children()) - before
        tracemalloc.start()
        sizes = []
        for count in (100, 400):
            for seed in range(count):
                env.step(greedy(env.reset(seed=seed)[0]))
            gc.collect()
            sizes.append((threading.active_count(), tracemalloc.get_traced_memory()[0]))
        tracemalloc.stop()
        np.testing.assert_array_equal(episode(env, 1)[0], first)
        np.testing.assert_allclose(episode(builtin, 1)[0], first, atol=1e-6)
        assert jvm.is_running()
    assert sizes[1][0] <= sizes[0][0] and sizes[1][1] < sizes[0][1] + 200_000
    assert not jvm.is_running()


@pytest.mark.parametrize("engine", ENGINES)
def test_an_unmodified_stable_baselines3_agent_learns_and_gets_its_gap(engine):
    from stable_baselines3 import DQN

    nodes = [{"name": "dear", "cpu": 99, "cpu_cost": 9}, {"name": "cheap", "cpu": 99}]
    scenario = api.load({"nodes": nodes, "requests": [{"cpu": 1, "arrival": at} for at in range(20)]})
    with api.gym_env(scenario) as env:
        agent = DQN("MlpPolicy", env, learning_rate=3e-3, gamma=0, seed=0).learn(800)
    summary = api.run(scenario, AgentPolicy(agent), engine).summary.iloc[0]
    assert (summary["policy"], summary["engine"], summary["admission_gap"], summary["cost_gap"]) == (
        "DQN",
        engine,
        0,
        0,
    )
