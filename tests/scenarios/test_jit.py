"""Compiled kernels: calling each other, and in an install that cannot be written to."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from scenarios.simulation import linking
from tests.helpers import ROOT

SCRIPT = """
from scenarios import probe_outer
print(probe_outer.outer(), sum(probe_outer.outer.stats.cache_hits.values()))
"""
INNER = "from scenarios.simulation.jit import kernel\n@kernel\ndef inner():\n    return {}\n"
OUTER = "from scenarios.probe_inner import inner, kernel\n@kernel\ndef outer():\n    return inner()\n"


@pytest.fixture
def site(tmp_path):
    """A file stands where each folder for compiled code would go, which stops even root."""
    for package in ("bridge", "milp", "policies", "scenarios"):
        shutil.copytree(ROOT / package, tmp_path / package, ignore=shutil.ignore_patterns("__pycache__"))
        (tmp_path / package / "__pycache__").touch()
    (tmp_path / "scenarios/probe_outer.py").write_text(OUTER, encoding="utf-8")
    return tmp_path


def python(site, cache, *arguments):
    homes = dict.fromkeys(["FOGBRIDGE_CACHE", "XDG_CACHE_HOME", "HOME"], str(cache))
    environment = os.environ | homes | {"NUMBA_CACHE_DIR": ""}
    command = [sys.executable, *arguments]
    done = subprocess.run(command, cwd=site, env=environment, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_kernel_is_cached_elsewhere_and_follows_those_that_it_calls(site):
    answers = []
    for value in (1, 1, 22):
        (site / "scenarios/probe_inner.py").write_text(INNER.format(value), encoding="utf-8")
        answers.append(python(site, site / "home", "-c", SCRIPT).split())
    assert answers == [["1", "0"], ["1", "1"], ["22", "0"]]


def test_with_no_cache_that_can_be_written_a_run_still_works(site):
    (site / "jobs.csv").write_text("cpu\n" + "".join(f"{row + 1}\n" for row in range(900)), encoding="utf-8")
    (site / "s.yaml").write_text("nodes: {}\nrequests: {trace: jobs.csv}", encoding="utf-8")
    printed = python(site, site / "s.yaml" / "home", "-m", "bridge", "run", "s.yaml", "--policy", "soonest")
    assert "cost gap" in printed


def test_a_kernel_that_another_calls_can_print_raise_and_be_called_from_python(capsys):
    @linking.jit
    def inner(count):
        print("given", count)
        if count < 0:
            raise ValueError("negative", count)
        return np.ones(count)

    outer = linking.jit(lambda count: inner(count).sum() + inner(2).sum())
    assert outer(3) == 5
    assert capsys.readouterr().out == "given 3\ngiven 2\n"
    with pytest.raises(ValueError, match="'negative', -1"):
        outer(-1)
    assert inner(2).tolist() == [1, 1]


def test_the_solver_expects_no_wait_when_nothing_compiles():
    script = "from milp.search.branching import compiled; assert compiled()"
    subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, check=True
    )
