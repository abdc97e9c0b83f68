import copy
import pickle
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from policies.planners.problem import Problem
from scenarios.loading import from_document
from scenarios.model.objective import TERMS
from scenarios.simulation.metrics import summarise
from tests.helpers import offloading_document
from tests.policies.planners.support import batch, played

TIMES = [[1, 4], [2, 3], [6, 5]]


def population(problem, size=6):
    """Some plans keep to the allowed nodes, and some do not."""
    rng = np.random.default_rng(0)
    wild = rng.integers(-1, len(problem.topology), (size, len(problem)))
    return np.where(
        rng.random(wild.shape) < rng.random((size, 1)), problem.decode(rng.random(wild.shape)), wild
    )


@pytest.mark.parametrize("seed", range(14))
def test_a_score_is_what_a_run_reports_and_admissions_come_first(seed):
    objective = [*TERMS, dict.fromkeys(TERMS, 0.5)][seed % 7]
    scenario = from_document(offloading_document(seed, objective=objective, view={"delay": 1}))
    plans = population(problem := Problem(scenario))
    runs = [summarise(scenario, played(scenario, plan)) for plan in plans]
    admitted, values = problem.score(plans)
    assert admitted.tolist() == [run["admitted"] for run in runs]
    assert values == pytest.approx([run["objective_value"] for run in runs], rel=1e-12)
    assert values.max() < problem.penalty
    assert np.argsort(problem.evaluate(plans)).tolist() == np.lexsort((values, -admitted)).tolist()


def test_one_plan_gives_one_number_however_it_is_written():
    problem = Problem(batch(TIMES))
    assert problem.run_time.tolist() == TIMES
    for plan in ([0, 0, 1], (-0.4, 0.49, 1.3), np.array([0, 0, 1], np.uint8), np.array([0, 0, 1], object)):
        assert problem.evaluate(plan) == 5 and isinstance(problem.evaluate(plan), float)
    assert problem.evaluate([[0, 0, None], [0, 0, -1], [1, 1, 1]]).tolist() == [103, 103, 12]
    assert problem.evaluate(np.empty((0, 3))).shape == (0,)


@pytest.mark.parametrize(
    ("plans", "said"),
    [
        ([0, 1], "shape (2,); expected a number for each of the 3 requests"),
        (np.zeros((3, 5)), "shape (3, 5)"),
        (np.zeros((1, 1, 3)), "shape (1, 1, 3)"),
        ([[0, 0, 0], [0]], "unequal length"),
        ([0, 2, 0], "2 for request 1; expected a node's index from 0 to 1"),
        ([[0, 0, 0], [0, 0, 1.6]], "1.6 for request 2 of plan 1"),
        ([0, np.nan, 0], "nan for request 1"),
        ([-2, 0, 0], "-2 for request 0"),
        (["n0", "n0", "n1"], "['n0', 'n0', 'n1']; expected a number"),
        ([True, False, True], "expected a number"),
        ({0: 1, 1: 1, 2: 0}, "expected a number"),
        (None, "None; expected"),
    ],
)
def test_what_is_no_plan_is_refused(plans, said):
    with pytest.raises(ValueError, match=re.escape(said)):
        Problem(batch(TIMES)).evaluate(plans)


def test_keys_share_the_allowed_nodes_equally():
    document = offloading_document(1, requests=12)
    document["requests"][3]["gpu"] = 99
    problem = Problem(from_document(document))
    plans = problem.decode(np.tile((np.arange(60)[:, None] + 0.5) / 60, len(problem)))
    for row, allowed in enumerate(problem.allowed):
        nodes = np.flatnonzero(allowed) if row != 3 else [-1]
        assert plans[:, row].tolist() == np.repeat(nodes, 60 // len(nodes)).tolist()
    assert (problem.decode(np.ones(12)) == plans[-1]).all()
    with pytest.raises(ValueError, match="expected a number from 0 to 1"):
        problem.decode(np.full(12, 1.5))


def test_a_hidden_slowdown_is_in_no_score():
    problem = Problem(batch(TIMES, view={"hide": ["slowdown"]}))
    assert problem.evaluate([0, 0, 1]) == 2
    assert (problem.run_time == 1).all() and (problem.topology.slowdown == 1).all()


def test_threads_and_copies_score_alike():
    plans = population(problem := Problem(from_document(offloading_document(2, requests=300))), 64)
    expected = problem.evaluate(plans).tolist()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(problem.evaluate, plans)) == expected
    for other in (copy.deepcopy(problem), pickle.loads(pickle.dumps(problem, protocol=5))):
        assert other.evaluate(plans).tolist() == expected
