import itertools
from collections import Counter

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from bridge import api
from policies.envs.agent import AgentPolicy
from scenarios.errors import InputError
from scenarios.simulation.metrics import per_request, summarise
from tests.helpers import offloading_document, play
from tests.policies.envs.support import ENGINES, at_random, following, steps, total

WEIGHTS = {"response_time": 1, "energy": 0.1, "device_energy": 0.2, "late": 1, "cost": 0.05}
QUEUE = {
    "nodes": [{"name": "one", "mips": 1000, "queue": "fifo"}],
    "requests": [{"arrival": at, "length": 2000, "deadline": 2.5} for at in (0, 1, 3)],
    "objective": {"response_time": 1, "late": 10},
}


def any_actions(scenario, seed):
    """Declining and nodes that do not fit included. The run is that of a policy with the same answers."""
    count = len(scenario.topology)
    actions = np.random.default_rng(seed).integers(count + 1, size=len(scenario.requests)).tolist()
    answers = iter(actions)
    return actions, play(scenario, lambda *_: None if (node := next(answers)) == count else node)


def test_a_reward_comes_at_the_step_in_which_its_request_ends():
    # They run from 0 to 2, 2 to 4 and 4 to 6, so the last two take 3 s and are late.
    with api.gym_env(QUEUE, evaluation=True) as env:
        taken = steps(env, np.argmax)
    assert [reward for _, reward, _ in taken] == pytest.approx([0, -2, -26])
    assert [[request.row for request, _ in info["endings"]] for *_, info in taken] == [[], [0], [1, 2]]
    assert [info["credit"] for *_, info in taken] == [[], [(1, -2)], [(1, -13), (0, -13)]]


@pytest.mark.parametrize("engine", ENGINES)
def test_rewards_add_up_to_the_objective_of_the_same_run(engine):
    for seed in range(12 if engine == "builtin" else 2):
        scenario = api.load(offloading_document(seed, objective=WEIGHTS | {"makespan": 0.5}))
        actions, played = any_actions(scenario, seed)
        summary = summarise(scenario, played)
        with api.gym_env(scenario, engine, evaluation=True, penalty=7) as env:
            taken = steps(env, following(actions))
        once, admitted = 0.5 * summary["makespan"], summary["admitted"]
        objective = (summary["objective_value"] - once) * admitted + once
        assert total(taken) == pytest.approx(-objective - 7 * (40 - admitted))
        assert sum(len(info["endings"]) for *_, info in taken) == admitted
        for key in ("objective_value", "late_rate", "device_energy", "energy", "dropped", "makespan"):
            assert taken[-1][2][key] == pytest.approx(summary[key])


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("seed", range(2))
def test_each_gateway_earns_for_its_own_requests_and_hears_of_each_once(seed, engine):
    scenario = api.load(offloading_document(seed))
    actions, played = any_actions(scenario, seed)
    expected, earned, heard = Counter(), Counter(), []
    for gateway, value in zip(
        scenario.requests.gateway, per_request(scenario, played)["objective"], strict=True
    ):
        expected[scenario.topology.gateways[gateway]] -= 7 if np.isnan(value) else value
    with api.pettingzoo_env(scenario, engine, evaluation=True, penalty=7) as env:
        env.reset()
        for gateway in env.agent_iter():
            _, reward, ended, _, info = env.last()
            earned[gateway] += reward
            heard += [request.row for request, _ in info["endings"] if request.gateway == gateway]
            assert ("objective_value" in info) == ended
            env.step(None if ended else actions.pop(0))
    assert earned == pytest.approx(expected)
    assert sorted(heard) == np.flatnonzero(played.booking.plan >= 0).tolist()


@pytest.mark.parametrize("objective", [*WEIGHTS, "makespan"])
@pytest.mark.parametrize("overdue", ["finish", "drop"])
def test_one_more_admission_always_earns_more_even_if_it_delays_all_the_others(objective, overdue):
    requests = [
        {"gateway": "one", "arrival": at / 100, "length": 10, "deadline": 1, "cpu": 1} for at in range(6)
    ]
    requests[0] |= {"length": 50_000, "deadline": 60}
    nodes = [{"name": "one", "queue": "fifo"}]
    document = {"nodes": nodes, "requests": requests, "objective": objective, "overdue": overdue}
    returns = {count: [] for count in range(7)}
    with api.gym_env(document, evaluation=True, reward="outcome") as env:
        for actions in itertools.product((0, 1), repeat=6):
            returns[actions.count(0)].append(total(steps(env, following(actions))))
    assert all(max(returns[count]) < min(returns[count + 1]) for count in range(6))


@pytest.mark.parametrize("seed", range(10))
def test_the_penalty_is_more_than_a_whole_episode_costs(seed):
    with (
        api.gym_env(offloading_document(seed), penalty=0) as free,
        api.gym_env(offloading_document(seed)) as env,
    ):
        assert 0 < -total(steps(free, at_random(seed))) < env.penalty


def test_the_papers_objectives_give_outcomes_when_asked():
    with api.gym_env("small", reward="outcome", penalty=0) as env:
        taken = steps(env, at_random())
    assert total(taken) == pytest.approx(-taken[-1][2]["cost"])


def test_a_users_function_of_the_outcome_replaces_the_objective():
    with api.gym_env(
        QUEUE, evaluation=True, outcome_reward=lambda _, result: 1 - result.late, penalty=5
    ) as env:
        assert [reward for _, reward, _ in steps(env, following([0, 0, 1]))] == [0, 1, -5]


def test_any_objective_can_be_rewarded_at_once():
    with api.gym_env(QUEUE, reward="estimate") as env:
        assert [reward for _, reward, _ in steps(env, following([0, 1, 0]))] == [1, 0, 1]


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"reward": "outcomes"}, "did you mean 'outcome'"),
        ({"reward": lambda request, nodes: 0, "outcome_reward": max}, "not both"),
        ({"outcome_reward": "late"}, r"function of \(request, result\)"),
        ({"penalty": -1}, "0 or more"),
    ],
)
def test_a_wrong_reward_is_refused(options, says):
    with pytest.raises(InputError, match=says):
        api.gym_env(QUEUE, **options)


def test_a_function_of_the_outcome_given_as_reward_is_refused():
    with (
        api.gym_env(QUEUE, reward=lambda request, result: -1.0) as env,
        pytest.raises(InputError, match="outcome_reward"),
    ):
        steps(env, np.argmax)


def test_ppo_learns_a_hidden_slowdown_from_the_outcomes_of_a_task():
    from sb3_contrib import MaskablePPO

    from policies.envs.credit import CreditDecisions

    def kind(request, nodes):
        return [1 if request.kind == "x" else -1]

    class Mine:
        def train(self, task):
            env = api.gym_env(task, observation=kind)
            agent = MaskablePPO("MlpPolicy", env, n_steps=128, gamma=0, learning_rate=3e-3, seed=0)
            self.policy = AgentPolicy(agent.learn(384, CreditDecisions()), observation=kind)

        def place(self, request, nodes):
            return self.policy.place(request, nodes)

    document = {
        "nodes": [{"name": "a", "cores": 99}, {"name": "b", "cores": 99}],
        "slowdown": [{"kind": "x", "node": "a", "factor": 3}, {"kind": "y", "node": "b", "factor": 3}],
        "requests": [{"arrival": at / 10, "kind": "xy"[at % 2]} for at in range(64)],
        "view": {"hide": ["slowdown"]},
        "objective": {"response_time": 1, "late": 1},
    }
    with threadpool_limits(1):
        assert api.run(document, Mine, "builtin").summary["response_time_mean"][0] == pytest.approx(1)
