import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenarios.loading import from_document
from scenarios.simulation import metrics
from tests.helpers import build, play

SCENARIO = build(
    [
        {
            "name": "e",
            "cpu": 4,
            "memory": 10,
            "cpu_cost": 2,
            "memory_cost": 1,
            "idle_power": 10,
            "busy_power": 30,
        },
        {"name": "c", "tier": "cloud", "cpu": 10, "memory": 10, "idle_power": 100},
    ],
    [
        {"tier": "edge", "cpu": 3, "memory": 1, "response_size": 1, "duration": 2},
        {"tier": "edge", "cpu": 2, "arrival": 1},
        {"tier": "edge", "cpu": 2, "arrival": 2, "length": 2000},
        {"tier": "cloud", "cpu": 1, "arrival": 3},
    ],
    [{"gateway": "g", "node": "e", "latency": 0.5, "network_cost": 7}],
)


def test_every_metric_of_a_run_worked_by_hand():
    played = play(SCENARIO, lambda *_: 0)
    summary = metrics.summarise(SCENARIO, played)
    expected = {
        "admitted": 2,
        "failure_rate": 0.5,
        "no_room_edge": 1,
        "wrong_tier_cloud": 1,
        "misdirected_to_edge": 1,
        "failure_rate_edge": 1 / 3,
        "cost": 18,
        "cost_cpu": 10,
        "cost_memory": 1,
        "cost_network": 7,
        "compute_cost_edge": 11,
        "response_time_mean": 3,
        "travel_time": 3,
        "processing_time": 3,
        "makespan": 5,
        "energy": 110 * 5 + 20 * 3,
        "energy_above_idle": 60,
        "utilisation": 3 / 5 / 2,
        "cpu_utilisation_edge": 0.75,
        "total_execution_time": 6 + played.thinking_time,
    }
    assert {key: summary[key] for key in expected} == pytest.approx(expected)
    assert metrics.per_request(SCENARIO, played)["outcome"].tolist() == [
        "admitted",
        "no_room",
        "admitted",
        "wrong_tier",
    ]


def test_a_run_that_admits_nothing_has_no_response_time():
    summary = metrics.summarise(SCENARIO, play(SCENARIO, lambda *_: None))
    assert (summary["declined"], summary["cost"], summary["makespan"]) == (4, 0, 3)
    assert np.isnan(summary["response_time_mean"])


@given(st.integers(0, 10_000), st.sampled_from([None, 0.5]), st.sampled_from([0.5, 3]))
def test_whatever_a_policy_answers_each_request_has_one_outcome_within_capacity(seed, duration, load):
    nodes = {"cloud": 1, "medium": 2, "edge": 3, "load": load}
    scenario = from_document(
        {"seed": seed, "nodes": nodes, "requests": {"count": 80, "mean_duration": duration}}
    )
    rng = np.random.default_rng(seed)
    played = play(scenario, lambda *_: rng.choice([None, *range(6)]))
    summary, rows = metrics.summarise(scenario, played), metrics.per_request(scenario, played)
    assert summary["admitted"] + sum(summary[reason] for reason in metrics.REASONS) == 80
    assert ((rows["outcome"] == "admitted") == np.isfinite(rows["response_time"])).all()
    peaks = metrics.per_node(scenario, played)
    assert max(*peaks["cpu_utilisation"], *peaks["memory_utilisation"]) <= 1 + 1e-9
