import numpy as np
import pytest
from gymnasium import spaces

from bridge import api
from policies.envs.agent import AgentPolicy
from scenarios.errors import InputError
from tests.helpers import offloading_document, play
from tests.policies.envs.support import at_random, steps


def phones(second=1.0):
    """`second` is how many units of time make a second."""
    names = {"dc": "cloud", "other": "device", "mast": "edge", "phone": "device"}
    ways = [("phone", "mast", 0.1), ("other", "mast", 0.1), ("mast", "dc", 0.4)]
    return {
        "objective": {"response_time": 1 / second, "late": 1},
        "nodes": [
            {"name": name, "tier": tier, "mips": (1000 if tier == "device" else 2000) / second}
            for name, tier in names.items()
        ],
        "links": [{"from": one, "to": other, "latency": time * second} for one, other, time in ways],
        "requests": [{"gateway": name, "deadline": 1.2 * second} for name in ("phone", "other")],
    }


def own(request, nodes):
    return [request.length, *nodes.running]


class Recorder:
    """An agent that acts on all that it is shown, and keeps it."""

    def __init__(self, env):
        self.observation_space, self.action_space, self.seen = env.observation_space, env.action_space, []

    def predict(self, observation, deterministic, action_masks):
        self.seen.append([*observation, *action_masks])
        allowed = np.flatnonzero(action_masks)
        return allowed[int(observation.sum() * 1000) % len(allowed)], None


def test_the_basic_vector_is_as_documented():
    nodes = [
        {"name": "a", "cpu": 4, "memory": 8},
        {"name": "b", "cpu": 2, "memory": 2, "cpu_cost": 4, "mips": 4000},
    ]
    with api.gym_env({"nodes": nodes, "requests": [{"cpu": 2, "memory": 1}] * 2}) as env:
        env.reset(seed=0)
        observation = env.step(1)[0]
    blocks = [[1, 0], [1, 0.25], [0.5, 1], [1, 0], [1, 0.5], [0.5, 1], [0.125, 0.5], [0, 0.5]]
    assert observation == pytest.approx([*np.ravel(blocks), 0, 0, 1], abs=1e-6)


@pytest.mark.parametrize("second", [1, 1000])
def test_reachable_nodes_come_own_machine_first_and_the_vector_has_no_units(second):
    with api.gym_env(phones(second), evaluation=True, actions="reachable") as env:
        observation, info = env.reset()
        assert info["action_mask"].tolist() == [1, 1, 1, 0]
        env.step(0)
        endings = env.step(2)[4]["endings"]
    assert {request.gateway: result.node for request, result in endings} == {"phone": 3, "other": 0}
    blocks, time = observation[:-1].reshape(-1, 3), np.array([1, 0.7, 1.5])
    assert blocks[1].tolist() == [1, 0, 0]
    assert blocks[2] == pytest.approx(0.7 / (time + np.array([0, 0, 1])))
    assert blocks[4] == pytest.approx(0.7 / time)
    assert blocks[7].tolist() == [0, 0, 1]
    assert blocks[8] == pytest.approx(time / (time + 1.2))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("options", [{}, {"actions": "reachable"}, {"observation": own, "decline": True}])
def test_agent_policy_shows_what_the_environment_showed_and_acts_alike(seed, options):
    scenario = api.load(offloading_document(seed))
    with api.gym_env(scenario, evaluation=True, **options) as env:
        learning, running, (observation, info), done = Recorder(env), Recorder(env), env.reset(), False
        while not done:
            observation, _, done, _, info = env.step(
                learning.predict(observation, True, info["action_mask"])[0]
            )
            assert observation in env.observation_space
    played = play(scenario, AgentPolicy(running, **options).place)
    assert running.seen == learning.seen
    assert played.booking.cost == info["cost"]


def test_an_agent_keeps_its_vector_when_the_scenario_would_get_another():
    agent = Recorder(api.gym_env("small"))
    play(api.load("small", settings={"objective": "energy"}), AgentPolicy(agent).place)
    assert len(agent.seen[0]) == agent.observation_space.shape[0] + agent.action_space.n


@pytest.mark.parametrize(
    ("options", "says"), [({"actions": "reachable"}, "4 actions"), ({"observation": own}, "shape")]
)
def test_an_agent_from_another_kind_of_environment_is_refused(options, says):
    agent = Recorder(api.gym_env(phones(), **options))
    with pytest.raises(Exception, match="the policy raised") as raised:
        play(api.load(phones()), AgentPolicy(agent).place)
    assert says in str(raised.value.__cause__)


@pytest.mark.parametrize(
    ("observation", "space"),
    [
        (lambda request, nodes: {"load": nodes.running, "length": request.length}, None),
        (lambda request, nodes: nodes.running + 1, spaces.Box(1, 9, (4,), np.int32)),
        (lambda request, nodes: request.gateway_index, spaces.Discrete(2)),
    ],
)
def test_a_users_observation_stays_in_its_space_to_the_end(observation, space):
    with api.gym_env(phones(), observation=observation, observation_space=space) as env:
        assert space in (None, env.observation_space)
        assert all(seen in env.observation_space for seen, *_ in steps(env, at_random()))


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"observation": lambda request, nodes: [1, request.duration]}, "entry 1 is not a finite"),
        ({"observation": lambda request, nodes: nodes.name}, "array of numbers"),
        ({"observation": own, "observation_space": spaces.Box(0, 1, (2,))}, "has shape"),
        ({"observation_space": spaces.Discrete(2)}, "your own function"),
        ({"observation": "ful"}, "did you mean 'full'"),
        ({"actions": "reached"}, "did you mean 'reachable'"),
        ({"render_mode": "text"}, "expected one of: ansi"),
    ],
)
def test_a_wrong_option_is_refused(options, says):
    with pytest.raises(InputError, match=says):
        api.gym_env(phones(), **options).reset()
