"""Installs unlike the usual one: without torch, into a folder, and on other systems."""

import json
import os
import shutil
import site
import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pandas as pd
import pytest
from packaging.requirements import Requirement

from bridge.jvm.jdk import py4j_jar
from tests.helpers import ROOT

QUICK = [f"--set=policies.{name}.rounds=1" for name in ("tuned", "wodrl")]


@pytest.fixture
def without_torch(here, tmp_path):
    """Runs fogbridge in a new environment that has links to all of this one's packages but torch."""
    if os.name != "posix":
        pytest.skip("Windows lets only some users make links")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    (packages,) = tmp_path.glob("venv/lib/*/site-packages")
    for each in {
        each.name: each for folder in site.getsitepackages() for each in Path(folder).glob("*")
    }.values():
        if not each.name.startswith("torch"):
            (packages / each.name).symlink_to(each)
    return lambda *arguments: subprocess.run(
        [tmp_path / "venv/bin/python", "-m", "bridge", *arguments],
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        capture_output=True,
        encoding="utf-8",
    )


def test_without_torch_compare_says_that_it_leaves_out_fdqn_and_all_else_works(without_torch):
    done = without_torch("compare", "small", "--out", "out", *QUICK)
    assert done.returncode == 0, done.stderr
    for said in (done.stdout, Path("out/report.html").read_text(encoding="utf-8")):
        assert "fdqn is left out" in said
    policies = set(pd.read_csv("out/summary.csv")["policy"])
    assert "fdqn" not in policies and {"cheapest", "wodrl", "optimal"} < policies
    assert json.loads(Path("out/provenance.json").read_bytes())["versions"]["torch"] is None

    done = without_torch("doctor")
    assert done.returncode == 0 and "missing  training fdqn" in done.stdout


def test_without_torch_fdqn_runs_from_a_model_but_does_not_train(without_torch):
    done = without_torch("train", "small", "--policy", "fdqn")
    assert done.returncode == 1 and "torch is not installed" in done.stderr and "Traceback" not in done.stderr
    model = ROOT / "tests/released/0.1.0/models/cost-fdqn.safetensors"
    done = without_torch("run", "small", "--policy", "fdqn", "--model", model)
    assert done.returncode == 0 and "cost gap" in done.stdout, done.stderr


def test_the_jar_of_a_py4j_that_pip_put_in_a_folder_is_found(tmp_path, monkeypatch):
    py4j, jar = metadata.distribution("py4j"), tmp_path / "share/py4j" / py4j_jar().name
    jar.parent.mkdir(parents=True)
    shutil.copy(py4j_jar(), jar)
    shutil.copytree(py4j.locate_file(name := f"py4j-{py4j.version}.dist-info"), tmp_path / name)
    monkeypatch.syspath_prepend(tmp_path)
    assert py4j_jar() == jar.resolve()


def mac(machine, darwin, python="3.12"):
    version = f"Darwin Kernel Version {darwin}.6.0: Mon Jul 29 21:13:00 PDT 2024"
    names = "sys_platform", "platform_machine", "platform_version", "python_version"
    return dict(zip(names, ("darwin", machine, version, python), strict=True))


@pytest.mark.parametrize(
    ("system", "newest"),
    [
        ({"sys_platform": "linux", "platform_release": "6.1.0-18-amd64"}, {"torch": "2.13.0"}),
        ({"sys_platform": "win32", "platform_machine": "AMD64"}, {"torch": "2.13.0"}),
        (mac("arm64", 23), {"torch": "2.13.0"}),
        (mac("arm64", 22), {"torch": "2.11.0"}),
        (mac("x86_64", 24), {"torch": "2.2.2", "numba": "0.62.1", "numpy": "1.26.4"}),
        (mac("x86_64", 24, "3.13"), {"torch": None, "numba": "0.62.1", "numpy": "2.3.5"}),
    ],
)
def test_each_system_is_asked_only_for_releases_that_it_has(system, newest):
    lines = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["dependencies"]
    lines += (ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()
    asked = [Requirement(line) for line in lines if line[0].isalpha()]
    for name, version in newest.items():
        ranges = [
            each.specifier
            for each in asked
            if each.name == name and (not each.marker or each.marker.evaluate(system))
        ]
        assert all(version in each for each in ranges) and ranges if version else not ranges
