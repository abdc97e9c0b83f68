from pathlib import Path

import pandas as pd
import pytest

from bridge import api
from policies.registry import BUILT_IN
from scenarios.errors import InputError
from tests.helpers import cli, random_document

pytestmark = pytest.mark.usefixtures("here")
BRIEF = {
    f"policies.{name}.rounds": 2
    for name in ("fdqn", "fdqn-paper", "wodrl", "double-q", "expected-sarsa", "tuned")
}


@pytest.mark.parametrize(("objective", "leases"), [("cost", False), ("response_time", True)])
def test_every_built_in_policy_is_graded_and_none_beats_the_optimum(objective, leases):
    document = random_document(4, requests=14, leases=leases, load=1.2) | {"objective": objective}
    comparison = api.compare(
        document, [name for name in BUILT_IN if not name.startswith("all-")], settings=BRIEF, engine="builtin"
    )
    summary = comparison.summary.set_index("policy")
    assert (summary[["admission_gap", "cost_gap", "objective_gap"]] >= 0).all(axis=None)
    assert summary.loc["optimal", ["admission_gap", "objective_gap"]].tolist() == pytest.approx(
        [0, 0], abs=1e-6
    )
    assert summary["admitted"].max() == summary.loc["optimal", "admitted"]
    assert summary.loc[["cheapest", "fdqn", "priced"], "in_sample"].tolist() == [False, True, True]
    assert "In-sample" in comparison.text() and "±" not in comparison.text()
    if objective == "response_time":
        assert (summary["response_time_mean"] >= summary["response_time_bound"] * (1 - 1e-9)).all()


@pytest.mark.ifogsim
def test_both_engines_give_one_table():
    policies = ["least-loaded", "random", "fdqn", "wodrl", "optimal"]
    brief = {"policies.fdqn.rounds": 2, "policies.wodrl.rounds": 2}
    builtin, ifogsim = (
        api.compare("small", policies, 2, engine, settings=brief).summary for engine in ("builtin", None)
    )
    assert set(ifogsim["engine"]) == {"ifogsim"}
    columns = ["admitted", "cost", "cost_gap", "response_time_mean", "energy", "unfinished"]
    pd.testing.assert_frame_equal(builtin[columns], ifogsim[columns], rtol=1e-3)


def test_compare_writes_a_row_for_each_policy_and_seed_and_runs_again(capsys):
    arguments = ["small", "--policies", "cheapest,random", "--seeds", 3, "--figures", "pdf"]
    assert cli("compare", *arguments, "--out", "out") == 0
    summary = pd.read_csv("out/summary.csv")
    assert summary[["seed", "policy"]].to_numpy().tolist() == [
        [s, p] for s in (7, 8, 9) for p in ("cheapest", "random")
    ]
    assert summary.groupby("seed")["requests_edge"].nunique().max() == 1 < summary["requests_edge"].nunique()
    assert "minus cheapest" in capsys.readouterr().out
    assert Path("out/figures/gaps.pdf").read_bytes().startswith(b"%PDF")
    assert cli("rerun", "out", "--out", "again") == 0
    assert (
        Path("again/runs/random/seed-9/placements.csv").read_bytes()
        == Path("out/runs/random/seed-9/placements.csv").read_bytes()
    )


def test_a_policy_given_twice_is_refused():
    with pytest.raises(InputError, match="'random' is given twice"):
        api.compare("small", ["random", "random"])
