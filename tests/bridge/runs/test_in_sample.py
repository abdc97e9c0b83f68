"""`in_sample` follows from what a model was trained on."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from bridge import api
from tests.helpers import ROOT, cli, put

LEARNER = """
class P:
    def train(self, task): pass
    def save(self, path): path.write_text("model")
    def load(self, path): pass
    def place(self, request, nodes): return 0
"""
BRIEF = {"policies": {"fdqn": {"rounds": 1, "updates": 1}}}


@pytest.fixture(autouse=True)
def files(here):
    """A job's CPU tells which it is."""
    put("mine.py", LEARNER)
    put("jobs.csv", "id,cpu\n" + "".join(f"{job},{job + 1}\n" for job in range(200)))
    put(
        "s.yaml", json.dumps({"nodes": {"edge": 2}, "requests": {"trace": "jobs.csv", "count": 100}, **BRIEF})
    )


def jobs(folder, table):
    return set(pd.read_csv(next(Path(folder, "resolved").glob(f"{table}-*.csv")))["cpu"])


def in_sample(scenario, policy, **options):
    return api.run(scenario, policy, **options).rows[0]["in_sample"]


@pytest.mark.parametrize("policy", ["fdqn", "mine.py:P"])
def test_a_model_run_on_another_seed_of_a_trace_meets_none_of_its_training_instances(policy):
    model = api.train("s.yaml", policy, out="t").model
    Path("moved").mkdir()
    for file in Path("t").glob("model.*"):
        shutil.move(file, "moved")
    model = Path("moved", model.name)
    assert in_sample("s.yaml", policy, seed=8, model=model, out="out") is False
    assert len(jobs("out", "requests")) == 100 and not jobs("out", "requests") & jobs(
        "t", "training_requests"
    )
    assert in_sample("s.yaml", policy, model=model, out="same") is False
    assert jobs("same", "requests") == jobs("t", "requests")

    # Where they cannot be avoided, the result says so, and so does its rerun.
    assert in_sample(api.load("s.yaml", 8), policy, model=model) is True
    assert in_sample("s.yaml", policy, model=model, settings={"requests.count": 101}, out="more") is True
    assert len(jobs("more", "requests") & jobs("t", "training_requests")) == 1
    assert cli("rerun", "more") == 0


def test_a_study_with_a_trained_policy_avoids_them_for_all_policies_alike():
    summary = api.compare("s.yaml", [api.train("s.yaml", "mine.py:P"), "cheapest"], 3).summary
    assert not summary["in_sample"].any() and summary.groupby("seed")["requests_edge"].nunique().max() == 1


def test_equal_ids_in_another_trace_are_other_instances():
    trained = api.train("s.yaml", "mine.py:P")
    put("other.csv", "id,cpu\n" + "".join(f"{job},{job + 0.5}\n" for job in range(20)))
    assert (
        in_sample("s.yaml", trained, settings={"requests.trace": "other.csv", "requests.count": 20}) is False
    )


def test_written_tables_are_judged_by_their_rows():
    def table(*arrivals):
        return {
            "nodes": [{"name": "a", "cpu": 9}],
            "requests": [{"cpu": 1, "arrival": at} for at in arrivals],
        }

    trained = api.train(table(0, 1, 2), "mine.py:P")
    verdicts = [in_sample(table(*arrivals), trained) for arrivals in [(0, 1, 2), (2, 3, 4), (0, 3, 4), (5,)]]
    assert verdicts == [True, True, False, False]


def test_a_rule_that_looks_at_the_graded_requests_is_in_sample_too():
    class Peeks:
        def start(self, task):
            self.count = len(task.requests)

        def place(self, request, nodes):
            return 0

    assert [in_sample(ROOT / "examples/first.yaml", each) for each in (Peeks, "random")] == [True, False]


def test_it_is_unknown_for_a_model_with_no_history_unless_its_digest_tells():
    release = ROOT / "tests/released/0.1.0"
    scenario, model = release / "trace.yaml", release / "models/trace-fdqn.safetensors"
    assert [in_sample(scenario, "fdqn", model=model, seed=seed) for seed in (None, 8)] == [False, None]

    model = api.train("s.yaml", "mine.py:P", out="t").model
    put(model, "another model")
    assert "It is not known whether mine.py:P trained" in api.run("s.yaml", "mine.py:P", model=model).text()
