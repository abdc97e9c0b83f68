"""What each release saved, in a folder named for it, still opens and gives the same results.

Figures and pages are left out of the result folders, since nothing reads them back.
"""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from bridge import api
from policies.learning import modelfile
from scenarios.errors import InputError
from tests.helpers import cli

RELEASE = Path(__file__).parent / "0.1.0"
PLACED = json.loads((RELEASE / "placements.json").read_bytes())
"""By scenario, policy and, if it is not the scenario's own, seed."""


@pytest.mark.parametrize("case", PLACED)
def test_rules_and_saved_models_place_as_they_did(case):
    name, policy, *seed = case.split()
    scenario = api.load(RELEASE / f"{name}.yaml", *map(int, seed))
    if (model := RELEASE / "models" / f"{name}-{policy}.safetensors").exists():
        policy = api.train(scenario, policy, model)
    result, expected = api.run(scenario, policy, "builtin"), dict(PLACED[case])
    assert result.placements["node"].fillna("-").tolist() == expected.pop("nodes").split()
    assert result.summary.loc[0, list(expected)].to_dict() == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("command", ["run", "run-fdqn-paper", "compare", "sweep", "train", "solve"])
def test_a_result_folder_runs_again_to_the_same_numbers(command, here, capsys):
    assert cli("rerun", RELEASE / "folders" / command) == 0
    assert "The numbers are the same" in capsys.readouterr().err


@pytest.mark.parametrize(("command", "figure"), [("compare", "gaps"), ("sweep", "shape")])
def test_a_result_folder_is_drawn_again(command, figure, here):
    out = api.report(RELEASE / "folders" / command, policies=["Ours=cheapest", "mine.py" + ":place" * (command == "sweep")])
    assert "Ours" in (out / f"figures/{figure}.svg").read_text(encoding="utf-8")
    assert "cost gap" in (out / "report.html").read_text(encoding="utf-8")


def test_a_sweep_file_gives_the_same_table_and_widens_its_folder(here):
    shutil.copytree(RELEASE, here, dirs_exist_ok=True)
    columns = ["topology", "policy", "seed", "admitted", "cost", "cost_gap", "response_time_mean"]
    before = pd.read_csv("folders/sweep/summary.csv")[columns]
    assert cli("sweep", "sweep.yaml", "--seeds", 3, "--out", "folders/sweep") == 0
    after = pd.read_csv("folders/sweep/summary.csv")[columns]
    assert len(after) == 12
    pd.testing.assert_frame_equal(after[after["seed"] < 5].reset_index(drop=True), before)


def test_a_saved_model_trains_further(here):
    model = RELEASE / "models" / "cost-fdqn.safetensors"
    more = ["--policy", "fdqn", "--set", "policies.fdqn.rounds=6", "--resume", model, "--out", "out"]
    assert cli("train", RELEASE / "cost.yaml", *more) == 0
    assert pd.read_csv("out/curve.csv")["round"].tolist() == [1, 2, 3, 4, 5, 6]


def test_the_papers_saved_agents_are_blind_and_stay_so(here, capsys):
    model = RELEASE / "models" / "cost-fdqn-paper.safetensors"
    more = ["--policy", "fdqn-paper", "--set", "policies.fdqn-paper.rounds=13", "--resume", model]
    assert cli("train", RELEASE / "cost.yaml", *more, "--out", "out") == 0
    header, arrays = modelfile.read(here / "out" / "model.safetensors")
    assert (len(header.curve), header.settings["availability"]) == (13, False)
    assert arrays["sizes"].tolist() == [4, 8, 6] and "bytes_exchanged" not in header.curve[-1]
    assert cli("train", RELEASE / "cost.yaml", *more, "--set", "policies.fdqn-paper.availability=true") == 2
    assert "trained with availability = False" in capsys.readouterr().err


@pytest.mark.parametrize("policy", ["fdqn", "wodrl", "double-q", "expected-sarsa"])
def test_a_response_time_model_says_why_it_cannot_train_further(policy, here, capsys):
    model = RELEASE / "models" / f"response-{policy}.safetensors"
    more = ["--policy", policy, "--set", f"policies.{policy}.rounds=6", "--resume", model]
    assert cli("train", RELEASE / "response.yaml", *more) != 0
    assert "model of version 0.1.0" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "change", "reason"),
    [
        ("response", {"nodes.speeds": [1, 8]}, "no node like edge-1: in the edge tier, with 12%"),
        ("cost", {"nodes.edge": 1}, "prices for 6 nodes, not 4"),
        ("cost", {"nodes.edge": 2, "nodes.medium": 3}, "another name or tier in the place of medium-3"),
    ],
)
def test_a_table_is_refused_on_nodes_that_it_never_met(name, change, reason):
    other = api.load(RELEASE / f"{name}.yaml", settings=change)
    with pytest.raises(InputError, match=reason):
        api.run(other, api.train(other, "wodrl", RELEASE / "models" / f"{name}-wodrl.safetensors"), "builtin")


def test_a_scenario_with_a_retired_setting_still_trains(here, capsys):
    retired = ["--policy", "fdqn", "--set", "policies.fdqn.waiting_weight=4"]
    assert cli("train", RELEASE / "cost.yaml", *retired) == 0
    assert "no longer uses waiting_weight" in capsys.readouterr().err
