import ast
import os
import subprocess
import sys

import pandas as pd
import pytest

from tests.helpers import ROOT

LAYERS = ["scenarios", "milp", "policies", "bridge"]


@pytest.mark.parametrize("package", LAYERS)
def test_a_package_imports_only_those_below_it(package):
    above = set(LAYERS[LAYERS.index(package) + 1 :]) | {"tests", "benchmarks"}
    for path in (ROOT / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                modules = (
                    [node.module or ""]
                    if isinstance(node, ast.ImportFrom)
                    else [each.name for each in node.names]
                )
                assert not above & {module.partition(".")[0] for module in modules}, path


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
