import json
from pathlib import Path

import pandas as pd
import pytest

from bridge.studies import training
from policies.learning import modelfile
from policies.wodrl import WODRL
from tests.helpers import ROOT, cli

pytestmark = pytest.mark.usefixtures("here")
TRAIN = ["train", "small", "--policy", "wodrl", "--set", "policies.wodrl.rounds=6"]


def weights(folder):
    return {
        name: array.tolist() for name, array in modelfile.read(Path(folder, "model.safetensors"))[1].items()
    }


@pytest.mark.parametrize(
    ("policy", "setting"),
    [("wodrl", "rounds=4"), ("fdqn", "rounds=2"), (f"{ROOT}/examples/my_learner.py:Tuned", "tries=3")],
    ids=["wodrl", "fdqn", "own"],
)
def test_a_saved_model_places_as_one_trained_on_the_spot(policy, setting):
    given = ["small", "--policy", policy, "--set", f"policies.{policy}.{setting}"]
    assert cli("train", *given, "--out", "t") == 0
    assert len(pd.read_csv("t/curve.csv")) > 1 and Path("t/curve.svg").exists()
    assert cli("run", *given, "--model", min(Path("t").glob("model.*")), "--out", "loaded") == 0
    assert cli("run", *given, "--out", "fresh") == 0
    assert Path("loaded/placements.csv").read_bytes() == Path("fresh/placements.csv").read_bytes()
    assert json.loads(Path("loaded/summary.json").read_bytes())["training_time"] == 0
    assert cli("rerun", "loaded") == 0


def test_an_interrupted_training_goes_on_from_its_checkpoint(monkeypatch):
    assert cli(*TRAIN, "--out", "whole") == 0
    trained, train_round = [], WODRL.train_round

    def interrupted_once(self, task, index):
        trained.append(index)
        if trained == [0, 1, 2, 3]:
            raise KeyboardInterrupt
        return train_round(self, task, index)

    monkeypatch.setattr(WODRL, "train_round", interrupted_once)
    monkeypatch.setattr(training, "_CHECKPOINT_SECONDS", 0)
    assert cli(*TRAIN, "--out", "broken") == 1
    assert not Path("broken/summary.json").exists()
    assert cli(*TRAIN, "--out", "broken") == 0
    assert trained == [0, 1, 2, 3, 3, 4, 5]
    assert weights("broken") == weights("whole") and not list(Path("broken").glob("checkpoint*"))


def test_a_model_trains_further_but_not_on_another_scenario(capsys):
    assert cli(*TRAIN, "--out", "t") == 0
    more = [*TRAIN, "--set", "policies.wodrl.rounds=8", "--resume", "t/model.safetensors"]
    assert cli(*more, "--out", "more") == 0
    assert pd.read_csv("more/curve.csv")["round"].tolist() == list(range(1, 9))
    assert cli(*more, "--seed", 1, "--out", "other") == 2
    assert "another scenario or seed" in capsys.readouterr().err


def test_a_model_refuses_a_scenario_that_it_does_not_fit(capsys):
    assert cli(*TRAIN, "--out", "t") == 0
    assert (
        cli(
            "run",
            "small",
            "--policy",
            "wodrl",
            "--model",
            "t/model.safetensors",
            "--set",
            "objective=response_time",
        )
        == 2
    )
    assert "trained for the objective cost" in capsys.readouterr().err


def test_a_rule_has_nothing_to_train(capsys):
    assert cli("train", "small", "--policy", "cheapest") == 2
    assert "nothing to train" in capsys.readouterr().err
