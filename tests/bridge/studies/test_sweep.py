import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest

from bridge import api
from tests.helpers import FOGBRIDGE, all_ended, cli, put, wait_until

pytestmark = pytest.mark.usefixtures("here")
POLICY = """
import os, pathlib, time
import numpy as np
from weights import WEIGHT

def place(request, nodes, mode="plain"):
    if request.row == 0:
        print("noise on standard output")
        with open(os.environ["CALLS"], "a") as calls:
            calls.write(f"{mode} {os.getppid()} {os.environ['OMP_NUM_THREADS']}\\n")
        if mode == "raise":
            raise ValueError("on purpose")
        if mode == "crash":
            os._exit(9)
        if mode == "stuck":
            sum(range(10**18))
        while mode.startswith("wait") and not pathlib.Path(os.environ["CALLS"] + ".go").exists():
            time.sleep(0.05)
    return np.where(nodes.fits, WEIGHT * nodes.cost, np.inf).argmin()
"""
MODE = "policies.mine.py:place.mode"


@pytest.fixture
def calls(here, monkeypatch):
    """Gives a line for each cell that the user's policy has begun."""
    Path("mine.py").write_text(POLICY, encoding="utf-8")
    Path("weights.py").write_text("WEIGHT = 1", encoding="utf-8")
    (log := here / "calls").touch()
    monkeypatch.setenv("CALLS", str(log))
    return lambda: [line.split() for line in log.read_text(encoding="utf-8").splitlines()]


def sweep(vary, *more):
    return [
        "sweep",
        "small",
        "--vary",
        vary,
        "--policies",
        "cheapest,mine.py:place",
        "--plot",
        "cost",
        "--out",
        "out",
        *more,
    ]


def test_only_cells_that_are_new_or_changed_are_run(calls):
    assert cli(*sweep("paths.gateways=1,2", "--seeds", 2)) == 0
    first = pd.read_csv("out/summary.csv")
    assert len(first) == 8 and first["cost"].nunique() == 4 and {threads for *_, threads in calls()} == {"1"}
    assert cli(*sweep("paths.gateways=1,2,3", "--seeds", 2)) == 0
    assert len(calls()) == 6
    pd.testing.assert_frame_equal(pd.read_csv("out/summary.csv")[:8], first)
    Path("weights.py").write_text("WEIGHT = -1.0", encoding="utf-8")
    assert cli(*sweep("paths.gateways=1,2,3", "--seeds", 2, "--jobs", 1)) == 0
    assert len(calls()) == 12
    cheapest, dearest = pd.read_csv("out/summary.csv")[:2].itertuples()
    assert cheapest.thinking_time == first["thinking_time"][0] and dearest.cost != first["cost"][1]
    assert Path("out/figures/sweep.svg").exists() and len(pd.read_csv("out/earlier/1/summary.csv")) == 12
    Path("mine.py").unlink()
    assert cli("rerun", "out") == 0


def test_a_failed_cell_is_reported_and_spoils_no_other(calls, capsys):
    assert cli(*sweep(f"{MODE}=raise,crash,plain", "--jobs", 1)) == 1
    failed = pd.read_csv("out/failed.csv")["failure"]
    assert "ValueError: on purpose" in failed[0] and "ended with status 9" in failed[1]
    assert pd.read_csv("out/summary.csv")["policy"].tolist() == ["cheapest"] * 3 + ["mine.py:place"]
    assert "INCOMPLETE" in capsys.readouterr().out and "INCOMPLETE" in Path("out/report.html").read_text(
        encoding="utf-8"
    )


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ("paths.gatways=1,2", "did you mean 'gateways'"),
        ("paths.gateways=1,0", "greater than or equal to 1"),
        ("policies.fdqn.rounds=1,2", "is no setting of cheapest"),
        ("policies.mine.py:place.mood=1", "did you mean 'mode'"),
    ],
)
def test_a_wrong_setting_is_refused_before_any_cell(calls, capsys, vary, message):
    assert cli(*sweep(vary)) == 2
    assert message in capsys.readouterr().err and not Path("out").exists()


def test_a_setting_that_the_sweep_varies_cannot_also_be_set(calls, capsys):
    assert cli(*sweep("paths.gateways=1,2", "--set", "paths.gateways=3")) == 2
    assert "the sweep varies that" in capsys.readouterr().err


def test_the_api_sweeps_a_function_over_any_sequence_and_writes_nothing(here):
    def place(request, nodes, sign=1):
        return np.where(nodes.fits, sign * nodes.cost, np.inf).argmin()

    result = api.sweep("small", {"policies.place.sign": np.array([1, -1])}, [place, "cheapest"], seeds=2)
    gaps = result.means.query("metric == 'cost_gap'").set_index(["policy", "policies.place.sign"])["mean"]
    assert len(result.summary) == 8 and gaps["place", 1] == gaps["cheapest", -1] < gaps["place", -1]
    assert not list(here.iterdir())


def test_an_unrelated_result_folder_is_left_alone(calls):
    assert cli("run", "small", "--policy", "cheapest", "--out", "out") == 0
    before = sorted(Path("out").rglob("*"))
    assert cli(*sweep("paths.gateways=1")) == 2
    assert sorted(Path("out").rglob("*")) == before


def test_a_killed_sweep_leaves_no_process_and_goes_on_from_its_cells(calls):
    arguments = sweep(f"{MODE}=plain,wait", "--jobs", "1")
    process = psutil.Popen([*FOGBRIDGE, *arguments], stderr=subprocess.DEVNULL)
    wait_until(lambda: len(calls()) == 2 and len(list(Path("out/cells").glob("*.json"))) == 2)
    children = process.children(recursive=True)
    process.kill()
    process.wait()
    wait_until(lambda: all_ended(children), 20)
    assert not Path("out/summary.csv").exists()
    Path("calls.go").touch()
    assert cli(*arguments) == 0
    assert [mode for mode, *_ in calls()] == ["plain", "wait", "wait"]


@pytest.fixture
def cluster(calls, tmp_path):
    """A scheduler's address, and its process and its two workers'. They work in a folder of their own."""
    (elsewhere := tmp_path / "cluster").mkdir()
    announced = elsewhere / "scheduler.json"

    def start(*command):
        module = [
            sys.executable,
            "-m",
            *command,
            "--scheduler-file",
            str(announced),
            "--host",
            "127.0.0.1",
            "--no-dashboard",
        ]
        return psutil.Popen(
            [*module, "--dashboard-address", "127.0.0.1:0"],
            cwd=elsewhere,
            stderr=subprocess.DEVNULL,
            env=os.environ,
        )

    processes = [start("distributed.cli.dask_scheduler", "--port", "0")]
    try:
        processes += [start("distributed.cli.dask_worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
        yield (
            json.loads(wait_until(lambda: announced.exists() and announced.read_bytes()))["address"],
            processes,
        )
    finally:
        for each in processes:
            if each.poll() is None:
                each.kill()
            each.wait()


def test_on_dask_with_no_shared_folder_a_killed_worker_costs_nothing(calls, cluster):
    address, processes = cluster
    put(
        "weights.py",
        "import json, os\nname = 'W'.lower()\nWEIGHT = json.load(open(name)) if os.path.exists(name) else 0",
    )
    put("w", "1")
    arguments = sweep(f"{MODE}=wait1,wait2,wait3", "--scheduler", address)
    processes.append(
        client := psutil.Popen([*FOGBRIDGE, *arguments], stderr=subprocess.PIPE, encoding="utf-8")
    )
    wait_until(lambda: len({parent for _, parent, _ in calls()}) == 2)
    orphans = processes[1].children(recursive=True)
    processes[1].kill()
    Path("calls.go").touch()
    told = client.communicate(timeout=120)[1]
    assert client.returncode == 0, told
    wait_until(lambda: all_ended(orphans) and not processes[2].children(), 20)
    summary = pd.read_csv("out/summary.csv")
    assert len(summary) == 6 and summary["cost"].nunique() == 1 and len(calls()) >= 4


def test_a_killed_dask_client_leaves_no_process_even_one_stuck_in_c(calls, cluster):
    address, processes = cluster
    processes.append(client := psutil.Popen([*FOGBRIDGE, *sweep(f"{MODE}=stuck", "--scheduler", address)]))
    wait_until(calls)
    family = [child for worker in processes[1:3] for child in worker.children(recursive=True)]
    client.kill()
    assert len(family) >= 2 and wait_until(lambda: all_ended(family), 30)


@pytest.mark.parametrize(("paper", "sweeps"), [("fdqn", 5), ("wodrl", 2)])
def test_the_papers_sweeps_run(paper, sweeps):
    smaller = ["--set", "requests.count=12"] + ["--policies", "cheapest"] * (paper == "wodrl")
    smaller += ["--policies", "fdqn-paper", "--set", "policies.fdqn-paper.rounds=1"] * (paper == "fdqn")
    assert cli("reproduce", paper, "--quick", *smaller, "--jobs", 1, "--out", "out") == 0
    assert (
        pd.read_csv("out/summary.csv")["sweep"].nunique() == len(list(Path("out/tables").iterdir())) == sweeps
    )


def test_seed_is_the_first_seed_and_no_short_form_of_seeds():
    arguments = "small --vary paths.gateways=1,2 --policies cheapest --seed 3 --out out"
    assert cli("sweep", *arguments.split()) == 0
    assert pd.read_csv("out/summary.csv")["seed"].tolist() == [3, 3]
