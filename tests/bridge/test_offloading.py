"""Every command and policy, on scenarios that use every feature of the model."""

import numpy as np
import pandas as pd
import pytest
import yaml

from bridge import api
from policies.registry import BUILT_IN
from scenarios.errors import InputError, PolicyError
from tests.helpers import cli, offloading_document, put

QUICK = {"rounds": 2}
LEARNERS = {"fdqn": QUICK | {"updates": 2}, "fdqn-paper": QUICK, "tuned": QUICK}
LEARNERS |= dict.fromkeys(("wodrl", "double-q", "expected-sarsa"), QUICK | {"effort": 0.01})


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    ("seed", "objective"), [(0, "cost"), (1, "response_time"), (2, {"makespan": 1, "late": 2}), (3, "energy")]
)
@pytest.mark.parametrize("policy", BUILT_IN)
def test_each_built_in_policy_runs_and_is_graded(policy, seed, objective):
    document = offloading_document(seed, objective=objective, links=seed != 2, policies=LEARNERS)
    (summary,) = api.run(document, policy, "builtin", progress=False).rows
    assert summary["cost"] >= summary["cost_bound"] and summary["admitted"] <= summary["admitted_bound"]
    if policy != "fdqn-paper":  # whose actions are not masked
        assert summary["admitted"] > 0 == summary["no_room"] + summary["wrong_tier"] + summary["no_route"]


def test_rules_for_one_place_send_everything_there():
    document = offloading_document(0, links=True)
    for row in document["requests"]:
        row |= {"tier": None, "gpu": 0, "cpu": 0, "memory": 0, "gateway": "phone1"}
    for place, node in {"local": "phone1", "edge": "near", "cloud": "dc"}.items():
        assert set(api.run(document, f"all-{place}", "builtin").placements["node"]) == {node}


@pytest.mark.parametrize("rule", ["all-local", "all-cloud"])
def test_a_rule_whose_place_does_not_exist_is_refused(rule):
    with pytest.raises(InputError, match=f"{rule}: .*no "):
        api.run({"nodes": [{"name": "n"}], "requests": [{"length": 1}]}, rule, "builtin")


def test_compare_sweep_solve_and_rerun_work(here, capsys):
    put("s.yaml", yaml.safe_dump(offloading_document(3, overdue="drop", policies=LEARNERS)))
    assert cli("resolve", "s.yaml") == 0
    assert cli("compare", "s.yaml", "--seeds", 2, "--out", "study") == 0
    page = (here / "study/report.html").read_text(encoding="utf-8")
    assert all(word in page for word in ("greedy", "objective", "late rate", "device energy"))
    assert cli("rerun", "study") == 0
    assert cli("sweep", "s.yaml", "--policies", "greedy", "--vary", "view.delay=0,5", "--out", "swept") == 0
    fresh, stale = pd.read_csv("swept/summary.csv")["objective_value"]
    assert fresh != stale


class Watcher:
    def __init__(self, figure="worst"):
        self.figure = figure

    def start(self, task):
        self.worst = 0

    def place(self, request, nodes):
        return nodes.fits.argmax() if nodes.fits.any() else None

    def finished(self, request, result):
        self.worst = max(self.worst, result.response_time)

    def metrics(self, result):
        video = result.placements[result.requests["kind"] == "video"]
        return {
            self.figure: self.worst,
            "video_late": video["late"].mean(),
            "all": result.summary["requests"],
        }


def test_a_policys_own_figures_are_treated_like_ours():
    study = api.compare(offloading_document(1), ["greedy", Watcher], seeds=2, engine="builtin")
    own = study.summary[study.summary["policy"] == "Watcher"]
    np.testing.assert_allclose(own["worst"], own["response_time_max"])
    assert own["all"].tolist() == [40, 40]
    assert "video_late" in set(study.means["metric"]) and "video late" in study.text()


def test_a_figure_cannot_take_the_place_of_one_of_ours():
    with pytest.raises(api.Incomplete, match="'cost', which is a name of fogbridge's own") as raised:
        api.run(offloading_document(1), Watcher("cost"), "builtin")
    assert raised.value.result.rows[0]["cost"] != raised.value.result.rows[0]["response_time_max"]


@pytest.mark.parametrize(
    ("methods", "error", "message"),
    [
        ({"finished": lambda self, result: 0}, InputError, r"called as finished\(request, result\)"),
        ({"finished": lambda self, request, result: 1 / 0}, PolicyError, "ZeroDivisionError in finished"),
        ({"metrics": lambda self, result: [1]}, api.Incomplete, "expected a dictionary"),
        ({"metrics": lambda self, result: {"a": "b"}}, api.Incomplete, "expected one number"),
    ],
)
def test_a_faulty_method_is_named(methods, error, message):
    with pytest.raises(error, match=message):
        api.run(offloading_document(1), type("Faulty", (Watcher,), methods), "builtin")
