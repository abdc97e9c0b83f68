import _thread
import json
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import highspy
import pandas as pd
import psutil
import pulp
import pytest

from milp.budget import Budget
from milp.command.export import whole_problem
from milp.search.solvers import run_other
from milp.solve import main
from tests.helpers import ROOT, all_ended, put, random_document, random_scenario, wait_until
from tests.milp.oracle import exhaustive

needs_cbc = pytest.mark.skipif("PULP_CBC_CMD" not in pulp.listSolvers(onlyAvailable=True), reason="no CBC")


@pytest.fixture
def solve(tmp_path):
    """Runs the command on a bundled scenario or a document. Gives its exit status and its summary, if any."""

    def run(scenario, *arguments):
        if isinstance(scenario, dict):
            (tmp_path / "s.yaml").write_text(json.dumps(scenario), encoding="utf-8")
            scenario = tmp_path / "s.yaml"
        status = main([str(scenario), "--out", str(tmp_path / "out"), *map(str, arguments)])
        summary = tmp_path / "out" / "summary.json"
        return status, json.loads(summary.read_bytes()) if summary.exists() else None

    return run


def test_small_is_proven_without_torch_or_numba(tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "milp.solve", "small", "--out", tmp_path]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", cwd=ROOT, check=True)
    assert done.stdout.startswith("status    optimal")
    assert not {"torch", "numba"} & {line.split("|")[-1].strip() for line in done.stderr.splitlines()}


def test_the_files_hold_the_plan_and_its_bounds(solve, tmp_path, capsys):
    best = exhaustive(random_scenario(1, requests=7, load=2))
    status, summary = solve(random_document(1, requests=7, load=2))
    assert (status, summary["status"], summary["requests"]) == (0, "optimal", 7)
    assert summary["admitted"] == summary["admitted_bound"] == best.admitted < 7
    assert [summary["cost"], summary["cost_bound"]] == pytest.approx([best.cost] * 2, rel=1e-6)
    placements = pd.read_csv(tmp_path / "out" / "placements.csv", keep_default_na=False)
    assert placements["node"].tolist() == [f"n{node}" if node >= 0 else "" for node in best.plan]
    assert "admits at least as many requests in each tier" in capsys.readouterr().out


def test_at_the_limit_the_status_is_bounded(solve):
    status, summary = solve("hot-spots", "--time-limit", 0.5)
    assert (status, summary["status"]) == (0, "bounded")
    assert 0 < summary["cost_bound"] < summary["cost"]


def test_reading_that_outlasts_the_limit_ends_the_command(solve, monkeypatch, capsys):
    done = threading.Event()
    monkeypatch.setattr("milp.solve.scenario_from", lambda args: done.wait())
    assert solve("small", "--time-limit", 0.01) == (1, None)
    done.set()
    assert "raise --time-limit" in capsys.readouterr().err


def test_strict_solves_what_is_feasible(solve):
    assert solve("small", "--strict")[1]["admitted"] == 40


@pytest.mark.parametrize(
    ("sizes", "cause"),
    [
        ([3], "too large for any node (cpu): request 0"),
        ([1] * 5, "125.0% of its cpu"),
        ([1.2] * 3, "cannot be packed"),
    ],
)
def test_strict_says_why_it_is_infeasible(solve, capsys, tmp_path, sizes, cause):
    nodes = [{"name": name, "tier": "edge", "cpu": 2, "memory": 9} for name in "ab"]
    rows = [{"tier": "edge", "cpu": size, "memory": 1} for size in sizes]
    assert solve({"nodes": nodes, "requests": rows}, "--strict", "--export", tmp_path / "m.lp") == (1, None)
    assert cause in capsys.readouterr().err
    assert read_and_solve(tmp_path / "m.lp").getModelStatus() == highspy.HighsModelStatus.kInfeasible


def read_and_solve(path):
    highs = highspy.Highs()
    highs.silent()
    highs.readModel(str(path))
    highs.setOptionValue("mip_rel_gap", 0)
    highs.run()
    return highs


@pytest.mark.parametrize("leases", [False, True])
@pytest.mark.parametrize("load", [0.5, 2])
def test_exported_models_have_the_same_optimum(solve, tmp_path, load, leases):
    files = tmp_path / "model.lp", tmp_path / "model.MPS"
    document = random_document(2, requests=14, load=load, leases=leases)
    _, summary = solve(document, "--export", files[0], "--export", files[1])
    for path in files:
        path = path.rename(path.with_suffix(path.suffix.lower()))
        assert read_and_solve(path).getObjectiveValue() == pytest.approx(summary["cost"], rel=1e-6)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["small", "--export", "model.txt"], "must end in .lp or .mps"),
        (["small", "--solver", "nonesuch"], "PuLP finds no solver 'nonesuch'"),
        (["fdqn-table2", "--export", "model.lp", "--time-limit", 1], "raise --time-limit"),
    ],
)
def test_mistakes_exit_with_2(solve, capsys, arguments, cause):
    assert solve(*arguments) == (2, None)
    assert cause in capsys.readouterr().err


@needs_cbc
def test_another_solver_reaches_the_same_optimum(solve):
    document = random_document(4, requests=14, load=1.5)
    theirs, ours = solve(document, "--solver", "cbc")[1], solve(document)[1]
    assert (theirs["status"], theirs["admitted"]) == ("optimal", ours["admitted"])
    assert theirs["cost"] == pytest.approx(ours["cost"], rel=1e-6)


@pytest.fixture
def pretend(tmp_path, monkeypatch):
    """In a new process, every solver of PuLP is then a library that runs these statements."""

    def define(statements):
        put(tmp_path / "site" / "sitecustomize.py", PRETENDER.format(statements, str(tmp_path / "asked")))
        monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)
        return tmp_path / "asked"

    return define


PRETENDER = """
import os, pathlib, time, pulp

class Pretender(pulp.LpSolver):
    def actualSolve(self, problem):
        pathlib.Path({1!r}).touch()
        {0}
        problem.assignStatus(pulp.LpStatusOptimal)
        return pulp.LpStatusOptimal

pulp.getSolver = lambda name, **options: Pretender()
"""
OVERLOADED = random_document(1, requests=7, load=2)


@pytest.mark.parametrize("value", ["1", "1e30", "float('nan')", "None"])
def test_another_solvers_claim_of_optimality_is_not_believed(solve, pretend, value):
    asked = pretend(f"for variable in problem.variables(): variable.varValue = {value}")
    _, summary = solve(OVERLOADED, "--solver", "highs")
    assert asked.exists()
    assert summary["cost"] == pytest.approx(exhaustive(random_scenario(1, requests=7, load=2)).cost, rel=1e-6)


@pytest.mark.parametrize(
    ("failure", "cause"),
    [("raise KeyError('no licence')", "KeyError: 'no licence'"), ("os._exit(7)", "exit status 7")],
)
def test_another_solvers_failure_is_a_message(solve, pretend, capsys, failure, cause):
    pretend(failure)
    assert solve(OVERLOADED, "--solver", "highs") == (1, None)
    assert f"error: the solver HiGHS failed: {cause}" in capsys.readouterr().err


@pytest.mark.parametrize("ctrl_c", [False, True])
def test_a_solver_that_is_a_library_is_stopped(solve, pretend, ctrl_c):
    asked, start, before = pretend("time.sleep(600)"), time.monotonic(), psutil.Process().children()
    if ctrl_c:
        threading.Thread(target=lambda: wait_until(asked.exists) and _thread.interrupt_main()).start()
    status, summary = solve(OVERLOADED, "--solver", "highs", "--time-limit", 600 if ctrl_c else 1)
    assert (status, summary["interrupted"]) == (0, ctrl_c)
    assert summary["admitted"] > 0 and time.monotonic() - start < 30
    assert set(psutil.Process().children()) <= set(before)


@needs_cbc
def test_a_solver_that_is_a_program_is_stopped():
    scenario, budget = random_scenario(1, requests=100, nodes=20, tiers=1, load=0.75), Budget()
    problem = whole_problem(scenario.topology, scenario.requests)
    with ThreadPoolExecutor(1) as pool:
        asking = pool.submit(run_other, problem, problem.variables(), "PULP_CBC_CMD", budget)
        try:
            cbc = wait_until(
                lambda: [each for each in psutil.Process().children(True) if "cbc" in each.name()]
            )
        finally:
            budget.stop()
    assert asking.result().values is None
    wait_until(lambda: all_ended(cbc))
