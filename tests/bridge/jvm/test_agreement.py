"""The two clocks, Java's and Python's, check each other. So do our event loop and CloudSim's."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bridge.runs.engines import open_engine
from scenarios.builtin import BuiltinEngine
from scenarios.loading import from_document
from tests.bridge.jvm.support import assert_runs_agree, java_stack, requests, topology, watched_run
from tests.helpers import build, offloading_document

pytestmark = pytest.mark.ifogsim


@pytest.fixture(scope="module")
def under_cloudsim():
    """The corrected devices under `CloudSim.startSimulation`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JAVA_TOOL_OPTIONS", "-Dfogbridge.stockLoop=true")
        with open_engine("ifogsim") as opened:
            patch.undo()
            yield opened


def assert_engines_agree(engine, nodes, rows):
    assert_runs_agree(watched_run(engine, nodes, rows), watched_run(BuiltinEngine(), nodes, rows))


def crowded_document(seed, second=1.0, start=0.0):
    """Every time is a few ticks, or within an instant of that, so most events coincide with others."""
    rng = np.random.default_rng(seed)
    tick = second * [1, 0.1, 1 / 3][seed % 3]

    def pick(*values):
        return values[rng.integers(len(values))]

    def way():
        return {"latency": pick(0, 0, 1, 2) * tick, "bandwidth": pick(1, 2) / tick}

    def node(name, tier):
        speed = {"mips": pick(1, 2, 3) / tick, "cores": pick(1, 1, 2, 3), "queue": pick("fifo", "shared")}
        return {"name": name, "tier": tier, **speed, "idle_power": 1, "busy_power": pick(2, 7)}

    def request():
        return {
            "gateway": pick("a", "b", "c"),
            "kind": pick("x", "y"),
            "arrival": start + int(rng.integers(25)) * tick + pick(0, 0, 0, 4e-10, 1.3e-9),
            "length": pick(0, 1, 2, 3, 6),
            **{name: pick(0, 1, 2) for name in ("input_size", "response_size")},
            **pick({}, *({"deadline": ticks * tick} for ticks in (1, 2, 4, 7, 12))),
        }

    joined = [
        ("a", "switch"),
        ("switch", "b"),
        ("c", "edge"),
        ("switch", "edge"),
        ("cloud", "edge"),
        ("a", "b"),
    ]
    links = [{"from": one, "to": other, **way(), "power": pick(0, 3)} for one, other in joined]
    paths = [{"gateway": gateway, "node": name, **way()} for gateway in "abc" for name in ("edge", "cloud")]
    return {
        "nodes": [node("a", "device"), node("b", "edge"), node("edge", "edge"), node("cloud", "cloud")],
        "requests": [request() for _ in range(60)],
        "slowdown": [{"kind": "x", "node": name, "factor": pick(0.5, 2)} for name in ("a", "edge")],
        "overdue": pick("drop", "drop", "finish"),
        "view": {"delay": pick(0, 0, 5e-10, tick, 3 * tick), "hide": pick([], ["slowdown"])},
        **pick({"links": links}, {"links": links}, {"paths": paths}),
    }


DOCUMENTS = {
    "offloading": offloading_document,
    "crowded": crowded_document,
    "microseconds": lambda seed: crowded_document(seed, second=1e-6),
    "epoch": lambda seed: crowded_document(seed, start=1e9),
    "microseconds at the epoch": lambda seed: crowded_document(seed, second=3e-6, start=1e9),
}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_both_engines_and_both_loops_agree_on_every_feature(engine, under_cloudsim, name):
    dropped, features = [], set()
    for seed in range(40):
        scenario = from_document(DOCUMENTS[name](seed))
        tables, conditions = (scenario.topology, scenario.requests), scenario.topology.conditions
        timing, policy = run = watched_run(engine, *tables)
        assert_runs_agree(run, watched_run(BuiltinEngine(), *tables))
        stock_timing, stock_policy = watched_run(under_cloudsim, *tables)
        np.testing.assert_equal((vars(stock_timing), vars(stock_policy)), (vars(timing), vars(policy)))
        dropped += [ending.dropped for ending in policy.endings]
        features |= {("links", bool(scenario.topology.links)), ("delay", conditions.delay > 0)}
        features |= {("drops", conditions.drops), ("hides", conditions.hides_slowdown)}
    assert 0.02 < np.mean(dropped) < 0.9 and len(features) == 8


def test_the_engines_agree_on_which_of_equal_shares_gets_the_link_back(engine):
    for rng in map(np.random.default_rng, range(120)):
        lengths = rng.uniform(1, 9) * rng.choice([0.3, 1, 1, 2], 10)
        rows = [{"gateway": "g", "length": length, "response_size": 1} for length in lengths.tolist()]
        scenario = build([{"name": "n", "mips": rng.uniform(1, 9)}], rows, links=[{"from": "g", "to": "n"}])
        assert_engines_agree(engine, scenario.topology, scenario.requests)


def test_only_the_option_chooses_cloudsims_own_loop(engine, under_cloudsim):
    assert "CloudSim.startSimulation" in java_stack(under_cloudsim)
    assert "EventLoop.deliverAll" in java_stack(engine)


@pytest.mark.parametrize(
    ("work", "second", "load", "start"),
    [
        (1000, 1, 0.8, 0),
        (1e-6, 1, 0.8, 0),
        (1e15, 1, 0.8, 0),
        (1, 1e-5, 0.8, 0),
        (1, 1e7, 0.8, 0),
        (1000, 1e-3, 0.8, 1.7e9),
        (1000, 1, 50, 0),
        (1000, 1, np.inf, 0),
    ],
    ids=["usual", "tiny", "huge", "fast", "slow", "epoch", "overload", "all at once"],
)
def test_the_engines_agree_in_any_units(engine, work, second, load, start):
    rng, count = np.random.default_rng(2), 1500
    speeds = rng.uniform(0.5, 4, 5)
    nodes = topology(
        speeds * work / second,
        latency=rng.choice([0, 0.01, 0.7], (3, 5)) * second,
        bandwidth=rng.uniform(1, 9, (3, 5)) / second,
        gateways=3,
        names=("cloud", "a b", "é\n", "", "sensor"),
    )
    arrival = start + rng.permutation(rng.exponential(second / speeds.sum() / load, count).cumsum())
    length = work * rng.exponential(1, count) * (rng.random(count) > 0.05)
    assert_engines_agree(
        engine, nodes, requests(arrival, length, rng.random(count), rng.integers(3, size=count))
    )


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(
    mips=st.lists(st.sampled_from([1, 2, 3, 0.1]), min_size=1, max_size=3),
    latency=st.sampled_from([0, 0.1, 1]),
    rows=st.lists(st.tuples(st.integers(0, 12), st.integers(0, 6)), min_size=1, max_size=25),
    tick=st.sampled_from([1, 0.1, 1 / 3]),
)
def test_the_engines_agree_when_events_coincide(engine, mips, latency, rows, tick):
    assert_engines_agree(engine, topology(mips, latency), requests(*(np.array(rows).T * tick)))


def test_the_engines_agree_on_a_thousand_nodes(engine):
    rng = np.random.default_rng(3)
    nodes = topology(rng.uniform(1, 9, 1000), latency=rng.random((2, 1000)), gateways=2)
    assert_engines_agree(engine, nodes, requests(rng.random(1500), rng.random(1500), gateway=1))
