import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from tests.helpers import ROOT, cli, fogbridge, put

pytestmark = pytest.mark.usefixtures("here")
FIRST_FIT = "def place(request, nodes):\n    return nodes.fits.argmax() if nodes.fits.any() else None\n"


def summary(folder="out"):
    return json.loads(Path(folder, "summary.json").read_bytes())


def test_a_run_writes_the_contracts_files_with_gaps_worked_by_hand(capsys):
    # Greedy leaves no room for the 4 on the cheap node, and pays 1 + 12 + 2. The optimum is 3 + 4 + 6.
    assert cli("run", ROOT / "examples/first.yaml", "--policy", "cheapest", "--out", "out") == 0
    expected = {"engine": "builtin", "requests": 3, "admitted": 3, "cost": 15, "unfinished": 0}
    assert expected.items() <= summary().items()
    assert (summary()["admission_gap"], summary()["cost_gap"]) == pytest.approx((0, 15 / 13 - 1))
    placements = pd.read_csv("out/placements.csv")
    assert placements[["request", "node", "outcome", "response_time"]].to_numpy().tolist() == [
        [0, "near", "admitted", 2],
        [1, "far", "admitted", 1],
        [2, "near", "admitted", 2],
    ]
    assert "builtin" in capsys.readouterr().out


@pytest.mark.parametrize(
    "spec", ["mine.py:place", "mine.py", "mine:place", "policies/mine.py:place", "policies.mine:place"]
)
def test_a_users_policy_runs_although_their_files_have_our_names(spec):
    put("scenarios.py", "raise SystemExit('the wrong scenarios')")
    put("policies/__init__.py", "")
    put("helper.py", FIRST_FIT)
    for file in ("mine.py", "policies/mine.py"):
        put(file, "from helper import place")
    done = fogbridge("run", "small", "--policy", spec, "--out", "out")
    assert done.returncode == 0, done.stderr
    assert summary()["policy"] == spec and summary()["admitted"] > 30


def test_an_entry_point_names_a_policy(here, monkeypatch):
    put("their_plugin.py", FIRST_FIT)
    put("theirs-1.dist-info/METADATA", "Name: theirs\nVersion: 1\n")
    put("theirs-1.dist-info/entry_points.txt", "[fogbridge.policies]\nfirst-fit = their_plugin:place\n")
    monkeypatch.syspath_prepend(here)
    assert cli("run", "small", "--policy", "first-fit", "--out", "out") == 0
    assert summary()["admitted"] > 30


@pytest.mark.parametrize("engine", ["builtin", pytest.param("ifogsim", marks=pytest.mark.ifogsim)])
def test_a_policy_that_raises_shows_its_traceback_and_leaves_no_result(engine, capsys):
    put("mine.py", "def place(request, nodes):\n    if request.row == 3:\n        return {}['oops']\n")
    assert cli("run", "small", "--policy", "mine.py:place", "--engine", engine, "--out", "out") == 1
    told = capsys.readouterr().err
    assert 'mine.py", line 3, in place' in told and "KeyError: 'oops'" in told and "row=3" in told
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["smal", "--policy", "cheapest"], "did you mean 'small'"),
        (["small", "--policy", "cheepest"], "did you mean 'cheapest'"),
        (["small", "--policy", "nope.py:place"], "no such policy file"),
        (["small", "--policy", "nope.inner:place"], "no module named 'nope'"),
        (["small", "--policy", "mine.py:plaec"], "did you mean 'place'"),
        (["small", "--policy", "wodrl", "--set", "policies.wodrl.runds=1"], "did you mean 'rounds'"),
        (["small", "--policy", "wodrl", "--set", "policies.wordl.rounds=1"], "did you mean 'wodrl'"),
        (["small", "--policy", "cheapest", "--set", "policies.cheapest.x=1"], "unknown key 'x'"),
        (["small", "--policy", "cheapest", "--model", "mine.py"], "takes no model"),
        (["small", "--policy", "wodrl", "--model", "mine.py"], "not a whole fogbridge model"),
        (["small", "--policy", "cheapest", "--out", "mine.py/x"], "is a file"),
        (["small", "--policy", "cheapest", "--set", "nodes=gone.csv"], "gone.csv: cannot read it"),
    ],
)
def test_a_mistake_in_the_input_exits_2_with_its_cause(arguments, message, capsys):
    put("mine.py", FIRST_FIT)
    assert cli("run", *arguments) == 2
    assert message in (told := capsys.readouterr().err) and "Traceback" not in told


def test_global_random_generators_follow_the_seed():
    put(
        "mine.py",
        "import random, numpy\ndef place(r, nodes):\n    return random.randint(0, numpy.random.choice(8))\n",
    )
    for out in "ab":
        assert cli("run", "small", "--policy", "mine.py:place", "--out", out) == 0
    assert Path("a/placements.csv").read_bytes() == Path("b/placements.csv").read_bytes()


@pytest.mark.parametrize(
    "arguments", [["--help"], ["run", "bad.yaml", "--policy", "fdqn"], ["compare", "bad.yaml"]]
)
def test_help_and_a_bad_scenario_load_nothing_heavy(arguments):
    put("bad.yaml", "nodes: [{name: a, cpu: -1}]\nrequests: [{cpu: 1}]")
    script = (
        "import atexit, sys, psutil; from bridge.cli import main\n"
        "heavy = {'torch', 'numba', 'py4j', 'pandas', 'matplotlib'}\n"
        "atexit.register(lambda: print('loaded', heavy & set(sys.modules), psutil.Process().children()))\n"
        "main()"
    )
    done = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)
    assert done.stdout.endswith("loaded set() []\n")


def test_a_result_runs_again_from_its_folder_alone(capsys):
    put("mine.py", "from helper_of_rerun import place")
    put("helper_of_rerun.py", FIRST_FIT)
    put("nodes.csv", "name,cpu,memory\na,0.3,1\nb,0.2,1\n")
    put("s.yaml", "nodes: nodes.csv\nrequests: {count: 30}")
    assert cli("run", "s.yaml", "--policy", "mine.py:place", "--out", "out") == 0
    record = json.loads(Path("out/provenance.json").read_bytes())
    assert record["inputs"].keys() == {"nodes.csv", "mine.py:place"} and record["versions"]["highspy"]
    for name in ("helper_of_rerun.py", "nodes.csv", "s.yaml"):
        Path(name).unlink()
    put("mine.py", "def place(request, nodes):\n    return None\n")
    done = fogbridge("rerun", "out", "--out", "again")
    assert done.returncode == 0 and "The numbers are the same" in done.stderr
    put("out/summary.json", json.dumps(summary() | {"cost": 1}))
    assert cli("rerun", "out") == 1
    assert "cost: was 1, is" in capsys.readouterr().err


def test_a_solution_runs_again_too():
    assert cli("solve", "small", "--out", "out") == 0
    assert cli("rerun", "out", "--out", "again") == 0
    assert summary("again")["status"] == "optimal"
