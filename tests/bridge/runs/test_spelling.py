"""A setting reaches its policy under any spelling of its name, or is refused."""

from pathlib import Path

import pytest

from bridge import api
from policies.wodrl import WODRL
from scenarios.errors import InputError
from tests.bridge.runs.support import CHEAP, DEAR, SCENARIO, scenario_file
from tests.helpers import put

SPELLINGS = [
    "mine.py:place",
    "./mine.py:place",
    "mine.py",
    "mine:place",
    "sub/../mine.py",
    "{here}/mine.py:place",
]


@pytest.fixture(autouse=True)
def mine(here):
    text = (
        "def place(request, nodes, sign=1):\n    return (sign * nodes.cost).argmin()\n"
        "class P:\n    place = staticmethod(place)\nobj = P()\n"
    )
    put("mine.py", text)
    put("sub/mine.py", text)


def cost(policy, scenario=SCENARIO, **settings):
    return api.run(scenario, policy, settings=settings).summary["cost"].item()


@pytest.mark.parametrize("policy", SPELLINGS)
def test_every_spelling_reaches_it_from_the_command_and_from_the_file(policy, here):
    for key in (each.format(here=here) for each in SPELLINGS):
        spec, in_file = policy.format(here=here), SCENARIO | {"policies": {key: {"sign": -1}}}
        assert cost(spec, **{f"policies.{key}.sign": -1}) == cost(spec, in_file) == DEAR
        assert cost(spec, api.load(in_file)) == DEAR
        assert cost(spec, in_file, **{"policies../mine.py.sign": None}) == CHEAP


def test_a_path_in_a_scenario_may_be_relative_to_it():
    assert cost("sub/mine.py", scenario_file("sub/s.yaml", policies={"mine.py": {"sign": -1}})) == DEAR


def test_labels_give_one_policy_two_sets_of_settings():
    settings = {"policies.mine.py.sign": -1, "policies.up.sign": 1}
    summary = api.compare(SCENARIO, ["up=mine.py:place", "down=mine.py:place"], settings=settings).summary
    assert summary[["policy", "cost"]].to_numpy().tolist() == [["up", CHEAP], ["down", DEAR]]


def test_a_built_in_policy_takes_a_label():
    assert api.compare(SCENARIO, ["Rule=cheapest"]).summary["policy"].tolist() == ["Rule"]


def test_a_file_may_hold_settings_for_other_policies_that_exist():
    others = {"fdqn": {"rounds": 1}, "sub/mine.py": {"sign": -1}}
    assert cost("mine.py", SCENARIO | {"policies": others}) == CHEAP
    assert cost("cheapest", SCENARIO | {"policies": {"gone.py:place": {"sign": -1}}}) == CHEAP


@pytest.mark.parametrize(
    ("policy", "key", "message"),
    [
        ("mine.py", "mine.py:plaec.sign", "unknown policy"),
        ("mine.py", "mien.py:place.sign", "unknown policy"),
        ("mine.py", "mine:place.sing", "did you mean 'sign'"),
        ("mine.py:obj", "mine.py:obj.sign", "made already"),
        ("mine.py:P", "mine.py:place.sign", "is not run here"),
        ("fdqn-paper", "fdqn.rounds", "is not run here"),
        (WODRL(rounds=2), "wodrl.rounds", "made already"),
    ],
)
def test_a_setting_that_would_reach_nothing_is_refused(policy, key, message):
    with pytest.raises(InputError, match=message):
        cost(policy, **{f"policies.{key}": 1})


@pytest.mark.parametrize(
    ("policies", "message"),
    [
        ({"mine.py:plaec": {"sign": 1}}, "unknown policy"),
        ({"mine.py": {"sign": 1}, "mine:place": {"sign": -1}}, "two values"),
    ],
)
def test_so_is_a_slip_in_the_file(policies, message):
    with pytest.raises(InputError, match=message):
        cost("mine.py", SCENARIO | {"policies": policies})


def test_a_saved_model_cannot_be_given_other_rounds():
    model = api.train(SCENARIO, "double-q", settings={"policies.double-q.rounds": 1}, out="t").model
    assert model == Path("t/model.safetensors")
    with pytest.raises(InputError, match="trained with rounds = 1, not 5"):
        api.run(SCENARIO, "double-q", model=model, settings={"policies.double-q.rounds": 5})
