import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from pettingzoo.test import api_test, render_test, seed_test

from bridge import api
from policies.interface import Task
from scenarios.errors import InputError
from tests.helpers import offloading_document
from tests.policies.envs.support import at_random, rest, steps, total

COPIES = [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))]
TIMED = offloading_document(
    1, objective={"makespan": 1, "late": 1}, view={"delay": 0.25, "hide": ["slowdown"]}
)


def dealt(source, seed=0, **options):
    seen = []
    with api.gym_env(
        source, reward=lambda request, nodes: seen.append(request) or nodes.cost, **options
    ) as env:
        steps(env, at_random(), seed)
    return seen


def slowed(factor):
    rows = [row | {"factor": factor} for row in TIMED["slowdown"]]
    return Task.of(api.load(TIMED | {"slowdown": rows, "overdue": "finish"}))


@pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo", "ignore:.*not having a spec")
@pytest.mark.parametrize(
    "options", [{}, {"actions": "reachable"}, {"observation": lambda _, nodes: nodes.objective}]
)
def test_both_libraries_checkers_pass_on_the_whole_model(options, capsys):
    for mode in ("ansi", "human", "rgb_array"):
        check_env(api.gym_env(TIMED, render_mode=mode, **options))
    api_test(api.pettingzoo_env(TIMED, **options), num_cycles=100)
    seed_test(lambda: api.pettingzoo_env(TIMED, **options))
    render_test(lambda render_mode=None: api.pettingzoo_env(TIMED, render_mode=render_mode, **options))
    assert "Passed API test" in capsys.readouterr().out


def test_text_names_the_request_and_its_nodes_and_human_mode_prints_it(capsys):
    ansi, human = (api.gym_env(TIMED, evaluation=True, render_mode=mode) for mode in ("ansi", "human"))
    ansi.reset(), human.reset()
    first = dealt(TIMED, evaluation=True)[0]
    assert f"request 1 of 40 from {first.gateway}" in ansi.render() and " dc " in ansi.render()
    assert capsys.readouterr().out == ansi.render() + "\n"


def test_dealing_keeps_rows_whole_and_each_gateways_arrival_times():
    rows = [row | {"tag": index} for index, row in enumerate(TIMED["requests"])]
    document = TIMED | {"requests": rows, "extra": ["tag"]}

    def described(requests, *columns):
        return sorted(tuple(getattr(each, name) for name in columns) for each in requests)

    given, anew = dealt(document, shuffle=False), dealt(document)
    for columns in [("gateway", "arrival"), ("tag", "gateway", "tier", "kind", "deadline", "length", "gpu")]:
        assert described(anew, *columns) == described(given, *columns)
    assert (
        [each.tag for each in given]
        != [each.tag for each in anew]
        != [each.tag for each in dealt(document, 1)]
    )


def test_a_task_plays_only_its_training_requests_and_repeats_with_no_seed():
    scenario = api.load("offloading", settings={"requests.count": 50})
    seen = dealt(task := Task.of(scenario), None)
    assert sorted(each.length for each in seen) == sorted(scenario.training_requests.length)
    assert not {each.length for each in seen} & set(scenario.requests.length)
    assert seen == dealt(task, None)
    with pytest.raises(InputError, match="only training requests"):
        api.pettingzoo_env(task, evaluation=True)


def test_a_hidden_slowdown_shows_in_outcomes_and_nowhere_else():
    envs = [api.gym_env(slowed(factor), render_mode="ansi") for factor in (1, 7)]
    public = [
        (
            env.reset(seed=0),
            env.render(),
            {key: repr(value) for key, value in vars(env).items() if key[0] != "_"},
        )
        for env in envs
    ]
    assert data_equivalence(*public, exact=True)
    assert envs[0].penalty == envs[1].penalty
    quick, slow = (rest(env, at_random())[-1][2]["response_time_mean"] for env in envs)
    assert slow > 1.5 * quick


def test_a_copied_task_is_refused_and_a_copied_environment_keeps_the_truth():
    with pytest.raises(InputError, match="copy of a task"):
        api.gym_env(copy.deepcopy(slowed(7)))
    env = api.gym_env(slowed(7))
    assert total(steps(COPIES[1](env), at_random())) == total(steps(env, at_random()))


@pytest.mark.parametrize("duplicate", COPIES)
@pytest.mark.parametrize("source", [TIMED, "small"])
def test_a_copy_in_mid_episode_goes_on_alike_and_apart(duplicate, source):
    env, choose = api.gym_env(source), at_random()
    env.reset(seed=3)
    for _ in range(25):
        env.step(choose(env.action_masks()))
    twin = duplicate(env)
    ahead = [rest(twin, at_random()), twin.reset()]
    assert data_equivalence([rest(env, at_random()), env.reset()], ahead, exact=True)


@pytest.mark.parametrize("duplicate", COPIES)
def test_a_copy_of_the_gateways_owes_each_the_same(duplicate):
    def earned(env, count=99):
        rewards = []
        for agent in env.agent_iter(count):
            observation, reward, ended, *_ = env.last()
            rewards.append((agent, reward))
            env.step(None if ended else observation["action_mask"].argmax())
        return rewards

    env = api.pettingzoo_env(TIMED)
    env.reset(seed=0)
    earned(env, 20)
    assert earned(duplicate(env)) == earned(env) != []


@pytest.mark.ifogsim
@pytest.mark.parametrize("duplicate", COPIES)
def test_an_environment_on_the_jvm_says_why_it_cannot_be_copied(duplicate):
    with api.gym_env("small", "ifogsim") as env, pytest.raises(InputError, match="builtin engine"):
        duplicate(env)


def test_it_runs_in_other_processes():
    env = api.gym_env(slowed(7))
    vector = gymnasium.vector.AsyncVectorEnv([lambda: env] * 2, context="spawn")
    masks, earned = vector.reset(seed=[0, 1])[1]["action_mask"], np.zeros(2)
    for _ in range(40):
        _, rewards, done, _, infos = vector.step(masks.argmax(axis=1))
        masks, earned = infos["action_mask"], earned + rewards
    vector.close()
    assert done.all()
    assert earned == pytest.approx([total(steps(env, np.argmax, seed)) for seed in (0, 1)])
