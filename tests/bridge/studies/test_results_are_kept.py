"""A result is replaced only by the same experiment, and finished work outlives a later failure."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from bridge import api
from scenarios.errors import InputError
from tests.bridge.runs.support import CHEAP, DEAR, SCENARIO, costs, scenario_file, signed
from tests.helpers import FOGBRIDGE, ROOT, cli, put, wait_until

pytestmark = pytest.mark.usefixtures("here")
FAULTY = """
class P:
    def __init__(self, fault): self.fault = fault
    def train(self, task): self.seed = task.seed
    def save(self, path): path.write_text(str(1 / (self.fault != "save")))
    def place(self, request, nodes): return int(1 / (self.fault != self.seed))
"""


def contents(folder="out"):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize("command", [["compare"], ["sweep", "--vary", "nodes.edge=3,4"]])
def test_a_study_may_grow_but_neither_shrink_nor_change(command, capsys):
    def study(policies, seeds, *more):
        return cli(*command, "small", "--policies", policies, "--seeds", seeds, *more, "--out", "out")

    assert study("cheapest,nearest", 2) == 0
    before = contents()
    for other in [
        ("cheapest,nearest", 1),
        ("cheapest", 2),
        ("cheapest,nearest", 2, "--set", "requests.skew=1"),
    ]:
        assert study(*other) == 2 and "which is another experiment" in capsys.readouterr().err
    assert contents() == before
    assert study("nearest,random,cheapest", 3) == 0 and not Path("out/earlier").exists()
    assert pd.read_csv("out/summary.csv")["seed"].nunique() == 3
    assert study("random", 1, "--overwrite") == 0
    assert set(pd.read_csv("out/summary.csv")["policy"]) == {"random"}


def test_a_run_is_replaced_only_by_the_same_code_data_and_settings():
    put(
        "mine.py",
        "def place(request, nodes, sign=1):\n    return (sign * int(open('w').read()) * nodes.cost).argmin()",
    )
    put("w", "1")
    assert [api.run(SCENARIO, "mine.py", out="out").folder for _ in "12"] == [Path("out")] * 2
    with pytest.raises(InputError, match="tables and settings"):
        api.run(SCENARIO, "mine.py", out="out", settings={"policies.mine.py.sign": -1})
    put("w", "-1")
    with pytest.raises(InputError, match="w has changed"):
        api.run(SCENARIO, "mine.py", out="out")
    assert costs() == [CHEAP]


def test_a_function_that_now_gives_other_numbers_loses_nothing():
    for node in (0, 0, 1):
        api.run(SCENARIO, lambda request, nodes, node=node: node, out="out")
    assert (costs(), costs("out/earlier/1")) == ([DEAR], [CHEAP]) and not Path("out/earlier/2").exists()
    with pytest.raises(InputError, match="was an object in Python"):
        api.rerun("out")


def test_a_model_is_replaced_only_by_the_same_training_or_one_that_goes_on_from_it(capsys):
    def train(rounds, *more):
        setting = f"policies.double-q.rounds={rounds}"
        return cli("train", scenario_file(), "--policy", "double-q", "--set", setting, *more, "--out", "out")

    assert train(3) == train(3) == 0
    before, resume = contents(), ["--resume", "out/model.safetensors"]
    assert train(1) == train(1, *resume) == 2 and contents() == before
    assert "3 rounds already" in capsys.readouterr().err
    assert train(5, *resume) == 0 and len(pd.read_csv("out/curve.csv")) == 5


def test_a_folder_of_the_first_release_is_guarded_too():
    shutil.copytree(ROOT / "tests/released/0.1.0", ".", dirs_exist_ok=True)
    same = ["--set", "requests.count=12", "--policy", "mine.py:Learner", "--out", "folders/train"]
    assert [cli("train", "cost.yaml", *same, *more) for more in (["--set", "requests.skew=0"], [])] == [2, 0]


def test_a_solution_is_not_replaced_by_a_shorter_search_or_other_tables():
    others = [[], [], ["--time-limit", 5], ["--set", "requests.count=9"]]
    assert [cli("solve", "small", "--out", "out", *more) for more in others] == [0, 0, 2, 2]


@pytest.mark.parametrize(("fault", "rows"), [("save", 4), (1, 3)])
def test_a_failure_in_one_cell_or_in_save_spoils_nothing_else(fault, rows, capsys):
    put("mine.py", FAULTY)
    arguments = ["--policies", "cheapest,mine.py:P", "--seeds", 2, "--out", "out"]
    assert cli("compare", scenario_file(policies={"mine.py:P": {"fault": fault}}), *arguments) == 1
    printed, told = capsys.readouterr()
    assert "ZeroDivisionError" in told and "mine.py:P" in printed and ("INCOMPLETE" in printed) == (rows < 4)
    assert len(costs()) == rows and Path("out/report.html").exists() and Path("out/failed.csv").exists()
    assert len(list(Path("out/trained").rglob("model.bin"))) == 4 - rows

    put("mine.py", FAULTY.replace("= fault", "= None"))
    assert cli("compare", "s.yaml", *arguments) == 0 and "Ran 2 cells of 4" in capsys.readouterr().err
    assert (
        costs() == [CHEAP, DEAR] * 2
        and not Path("out/failed.csv").exists()
        and not Path("out/cells").exists()
    )


@pytest.mark.skipif(os.name != "posix", reason="it sends a signal")
def test_an_interrupted_comparison_goes_on_from_its_finished_runs(capsys):
    wait = "time.sleep(999 * (task.seed == 2 and not os.access('go', 0) and bool(open('waiting', 'w'))))"
    put(
        "mine.py",
        f"import os, time\nclass P:\n    place = lambda *_: 0\n    def start(self, task):\n        {wait}",
    )
    arguments = ["compare", scenario_file(), "--policies", "mine.py:P", "--seeds", "3", "--jobs", "1"]
    process = subprocess.Popen([*FOGBRIDGE, *arguments], stderr=subprocess.PIPE, encoding="utf-8")
    wait_until(lambda: Path("waiting").exists() and len(list(Path().glob("results/*/cells/*.json"))) == 2)
    process.terminate()
    folder = process.communicate(timeout=30)[1].partition("repeat the command with --out ")[2].split()[0]
    put("go", "")
    assert cli(*arguments, "--out", folder) == 0 and "Ran 1 cells of 3" in capsys.readouterr().err
    assert costs(folder) == [CHEAP] * 3 and len(list(Path(folder).glob("runs/*/*/placements.csv"))) == 3


def test_the_api_raises_with_what_finished():
    with pytest.raises(api.Incomplete, match="1 of 2 cells failed") as caught:
        api.compare(SCENARIO, {"bad": lambda request, nodes: 1 / 0, "good": "cheapest"})
    result = caught.value.result
    assert (
        result.summary["policy"].tolist() == ["good"] and "ZeroDivisionError" in result.failed["failure"][0]
    )


def test_a_study_whose_every_cell_fails_leaves_the_earlier_result(monkeypatch):
    put("mine.py", signed("int(os.getenv('SIGN', 1))", "import os"))
    assert cli("compare", scenario_file(), "--policies", "mine.py", "--seeds", 2, "--out", "out") == 0
    before = contents()
    monkeypatch.setenv("SIGN", "none")
    assert cli("compare", "s.yaml", "--policies", "mine.py", "--seeds", 2, "--out", "out") == 1
    assert contents() == before


def test_the_api_has_the_summary_keys_of_the_commands():
    assert (
        cli("solve", "small", "--out", "solved")
        == cli("run", "small", "--policy", "random", "--out", "ran")
        == 0
    )
    solved, ran = (json.loads(Path(folder, "summary.json").read_bytes()) for folder in ("solved", "ran"))
    assert list(api.solve("small").summary) == list(solved)
    assert ["version", *api.run("small", "random").summary] == list(ran)
