"""What a sweep varies and plots keeps its own name and its own rows."""

from pathlib import Path

import pytest

from bridge import api
from tests.helpers import put

pytestmark = pytest.mark.usefixtures("here")
ONE = {"nodes": [{"name": "n", "cpu": 10, "cpu_cost": 1}], "requests": [{"cpu": 1}]}
QUIET = {"engine": "builtin", "progress": False, "jobs": 1}


def test_two_tables_with_as_many_requests_are_not_averaged():
    put("small.csv", "cpu\n1\n")
    put("large.csv", "cpu\n3\n")
    result = api.sweep(ONE, {"requests": ["small.csv", "large.csv"]}, ["cheapest"], out="out", **QUIET)
    costs = result.means[result.means["metric"] == "cost"]
    assert costs[["requests_varied", "mean"]].to_numpy().tolist() == [["small.csv", 1], ["large.csv", 3]]
    assert result.summary["requests"].tolist() == [1, 1]
    table = Path("tables", "sweep.tex")
    assert (api.report("out", policies=["cheapest"]) / table).read_bytes() == ("out" / table).read_bytes()


def test_a_policys_own_metric_is_plotted_beside_a_rule():
    class Counting:
        def place(self, request, nodes):
            return 0

        def metrics(self, result):
            return {"placed": len(result.placements)}

    result = api.sweep(ONE, {"objective": ["cost"]}, ["cheapest", Counting], plot=["placed"], **QUIET)
    assert result.summary["placed"].dropna().tolist() == [1]
    assert "The objective is each point's own" in result.text()
