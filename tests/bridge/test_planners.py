"""A user's planner, through the commands and the API."""

import json
import types
from pathlib import Path

import pytest

from bridge import api
from scenarios.errors import InputError, PolicyError
from scenarios.loading import from_document
from tests.helpers import ROOT, cli, offloading_document, put

FIRST = ROOT / "examples/first.yaml"
MINE = """
def plan(problem, key=0.0):
    return problem.decode([key] * len(problem))
"""


def last_allowed(problem):
    return problem.decode([1] * len(problem))


class Last:
    plan = staticmethod(last_allowed)


def run(policy, scenario=FIRST, **options):
    return api.run(scenario, policy, **{"engine": "builtin", "progress": False} | options)


def test_a_function_a_class_an_object_and_a_module_plan_alike(here):
    module = types.ModuleType("mine")
    module.plan = last_allowed
    put("mine.py", MINE)
    results = [run(each) for each in (last_allowed, Last, Last(), module)]
    results.append(run("mine.py", settings={"policies.mine.py:plan.key": 1}))
    assert all(each.placements.equals(results[0].placements) and each.rows[0]["offline"] for each in results)
    assert not run("mine.py:plan").placements.equals(results[0].placements)


def test_beside_place_a_method_called_plan_is_the_users_own():
    class Online:
        def plan(self, request):
            return 0

        def place(self, request, nodes):
            return self.plan(request)

    def plan(request, nodes):
        return 0

    assert [run(each).rows[0]["offline"] for each in (Online, plan)] == [False, False]


def test_it_sees_each_seeds_graded_requests_is_marked_and_reruns(here, capsys):
    put("mine.py", MINE)
    put(
        "seen.py",
        "class P:\n"
        "    def plan(self, problem):\n"
        "        self.cpu = problem.requests.cpu.sum()\n"
        "        return problem.decode(problem.rng().random(len(problem)))\n"
        "    def metrics(self, result):\n"
        "        return {'unseen': abs(self.cpu - result.requests['cpu'].sum())}\n",
    )
    options = ["--policies", "cheapest,seen.py:P,mine.py", "--engine", "builtin", "--out", "out"]
    assert cli("compare", "small", "--seeds", 2, *options) == 0
    said = capsys.readouterr().out
    for text in (
        said,
        *(Path("out", name).read_text("utf-8") for name in ("report.html", "tables/headline.tex")),
    ):
        assert "seen.py:P (offline)" in text and "cheapest (offline)" not in text
    put("mine.py", "raise SystemExit")
    again = api.rerun("out", progress=False)
    assert not again.differences
    rows = [row for row in again.result.rows if row["policy"] == "seen.py:P"]
    assert [(row["offline"], row["unseen"]) for row in rows] == [(True, pytest.approx(0, abs=1e-12))] * 2


def test_a_sweep_varies_a_planners_setting():
    vary = {"policies.tabu.evaluations": [0, 2000]}
    result = api.sweep("small", vary=vary, policies=["tabu"], seeds=1, engine="builtin", progress=False)
    assert result.rows[0]["cost"] > result.rows[1]["cost"] and "tabu (offline)" in result.text()


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("return [0]", "the policy's plan returned an array of shape (1,)"),
        ("pass", "the policy's plan returned None"),
        ("return [[0] * len(problem)] * 2", "returned 2 plans"),
        ("return problem.evaluate([99] * len(problem))", "99 for request 0"),
        ("while True: pass", "timeout of 1 s (--timeout) in plan"),
    ],
)
def test_a_planner_that_fails_ends_the_run_with_the_cause(body, said, here, capsys):
    put("bad.py", f"def plan(problem):\n    {body}\n")
    assert cli("run", FIRST, "--policy", "bad.py", "--engine", "builtin", "--timeout", 1) == 1
    assert said in capsys.readouterr().err


def test_a_plan_with_the_wrong_parameters_is_refused():
    class Wrong:
        def plan(self): ...

    with pytest.raises(InputError, match=r"it is called as plan\(problem\)"):
        run(Wrong)
    with pytest.raises(PolicyError, match="ZeroDivisionError in plan"):
        run(lambda problem: 1 / 0)


@pytest.mark.ifogsim
def test_ifogsim_replays_a_plan_at_the_value_that_the_planner_saw():
    class Scored:
        def plan(self, problem):
            self.value = problem.score(plan := last_allowed(problem)).objective
            return plan

        def metrics(self, result):
            return {"foreseen": self.value}

    row = run(Scored, from_document(offloading_document(4, links=True, view={})), engine="ifogsim").rows[0]
    assert row["objective_value"] == pytest.approx(row["foreseen"], rel=1e-6)


def test_the_genetic_algorithm_improves_with_its_generations(here):
    example = ROOT / "examples/ga_planner.py"
    put("ga.py", text := example.read_text("utf-8"))
    assert len([line for line in text.splitlines()[1:] if line]) <= 10
    for generations in (1, 60):
        options = ["--set", f"policies.ga.py.generations={generations}", "--out", generations]
        assert cli("run", "small", "--policy", "ga.py", "--engine", "builtin", *options) == 0
    first, last = (json.loads(Path(each, "summary.json").read_bytes()) for each in ("1", "60"))
    assert last["admission_gap"] == 0 and last["cost_gap"] < first["cost_gap"] / 2
