import ast
import os
import subprocess
import sys
from collections import defaultdict
from graphlib import TopologicalSorter

import pandas as pd
import pytest

from tests.helpers import ROOT

LAYERS = ["scenarios", "milp", "policies", "bridge"]
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for package in LAYERS
    for path in (ROOT / package).rglob("*.py")
}


@pytest.mark.parametrize("package", LAYERS)
def test_a_package_imports_only_those_below_it(package):
    above = set(LAYERS[LAYERS.index(package) + 1 :]) | {"tests", "benchmarks"}
    for path in (ROOT / package).rglob("*.py"):
        assert not above & {module.partition(".")[0] for module in imports_of(path)}, path


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            for each in node.names:
                yield f"{node.module}.{each.name}" if f"{node.module}.{each.name}" in MODULES else node.module


@pytest.mark.parametrize("depth", [2, 9], ids=["folders", "modules"])
def test_imports_make_no_circle(depth):
    def unit(module):
        return ".".join(module.split(".")[:depth])

    graph = defaultdict(set)
    for module, path in MODULES.items():
        graph[unit(module)] |= {unit(each) for each in imports_of(path) if each in MODULES} - {unit(module)}
    assert len(list(TopologicalSorter(graph).static_order())) == len(graph)


@pytest.mark.parametrize("engine", ["builtin", pytest.param("ifogsim", marks=pytest.mark.ifogsim)])
def test_the_wheel_runs_compare_outside_the_checkout(engine, here):
    def python(*arguments, **options):
        done = subprocess.run(
            [sys.executable, *map(str, arguments)], capture_output=True, encoding="utf-8", **options
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    python("-m", "build", "--wheel", "--no-isolation", "--outdir", "dist", ROOT)
    python(
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-index",
        "--no-compile",
        "--target",
        "site",
        *here.glob("dist/*.whl"),
    )
    installed = {"env": os.environ | {"PYTHONPATH": str(here / "site")}}
    assert "site" in python("-c", "import bridge; print(ascii(bridge.__file__))", **installed)
    python("-m", "bridge", "compare", "small", "--policies", "cheapest,soonest", "--out", "out", **installed)
    assert pd.read_csv("out/summary.csv")["engine"].tolist() == [engine] * 2
