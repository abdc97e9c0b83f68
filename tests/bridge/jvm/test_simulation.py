"""Real iFogSim against theory and against the builtin engine."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bridge.jvm.jdk import run_tool
from bridge.runs.engines import open_engine
from scenarios.builtin import BuiltinEngine
from scenarios.errors import InputError
from tests.bridge.jvm.support import LeastBacklog, first_node, requests, topology

pytestmark = pytest.mark.ifogsim


@pytest.fixture(scope="module")
def engine():
    with open_engine("ifogsim") as opened:
        yield opened


@pytest.fixture(scope="module")
def stock():
    with open_engine("ifogsim-stock") as opened:
        yield opened


def assert_engines_agree(engine, nodes, rows):
    ours, theirs = LeastBacklog(nodes.mips), LeastBacklog(nodes.mips)
    real, builtin = engine.simulate(nodes, rows, ours), BuiltinEngine().simulate(nodes, rows, theirs)
    assert ours.plan == theirs.plan
    np.testing.assert_array_equal(ours.running, theirs.running)
    np.testing.assert_allclose(ours.backlog, theirs.backlog, rtol=1e-6, atol=1e-9 * rows.length.max())
    grain = 2 * np.spacing(builtin.end)  # no clock can tell times apart more finely
    np.testing.assert_allclose(real.response_time, builtin.response_time, rtol=1e-6, atol=grain)
    np.testing.assert_allclose(real.busy_time, builtin.busy_time, rtol=1e-6, atol=grain)
    np.testing.assert_allclose(real.energy, builtin.energy, rtol=1e-6)
    assert real.end == pytest.approx(builtin.end)


@pytest.mark.parametrize(
    ("arrival", "length", "ends"),
    [([1], 1000, [2]), ([1], 10, [1.01]), ([1], 11_000, [12]), ([1, 1.5], 1000, [2.5, 3]), ([1], 0, [1])],
)
def test_times_and_energy_are_those_of_processor_sharing(engine, arrival, length, ends):
    timing = engine.simulate(topology([1000, 1000]), requests(arrival, length), first_node)
    work = len(arrival) * length / 1000
    assert timing.response_time + arrival == pytest.approx(ends)
    assert timing.busy_time == pytest.approx([work, 0])
    assert timing.energy - 100 * timing.end == pytest.approx([50 * work, 0])


def test_a_response_travels_out_and_back(engine):
    nodes = topology([1000], latency=0.25, bandwidth=4)
    timing = engine.simulate(nodes, requests([1], 1000, response_size=2), first_node)
    assert (timing.response_time[0], timing.end) == (0.25 + 1 + 0.25 + 0.5, 3)


@pytest.mark.parametrize("spread", [0, 1])
def test_the_mean_response_is_that_of_an_mg1_processor_sharing_queue(engine, spread):
    rng, count, load = np.random.default_rng(1), 15_000, 0.5
    length = 1000 * rng.lognormal(-(spread**2) / 2, spread, count)
    timing = engine.simulate(
        topology([1000]), requests(rng.exponential(1 / load, count).cumsum(), length), first_node
    )
    assert timing.response_time.mean() == pytest.approx(1 / (1 - load), rel=0.06)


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


@pytest.mark.parametrize(("length", "seconds", "joules"), [(1000, 1.1, 55), (10, 0.11, 5.5)])
def test_the_stock_device_finishes_late_and_bills_for_it(stock, length, seconds, joules):
    timing = stock.simulate(topology([1000]), requests([1], length), first_node)
    assert timing.response_time == pytest.approx([seconds])
    assert timing.busy_time == pytest.approx([seconds])
    assert timing.energy - 100 * timing.end == pytest.approx([joules])


def test_a_tuple_that_the_stock_device_loses_has_no_response_and_stays_running(stock):
    running = []

    def in_turn(live):
        running.append(live()[0].tolist())
        return len(running) - 1

    timing = stock.simulate(topology([1000, 1000]), requests([1, 100], [11_000, 1000]), in_turn)
    assert np.isnan(timing.response_time).tolist() == [True, False]
    assert running == [[0, 0], [1, 0]]


@pytest.mark.parametrize(("mips", "length"), [(0.2, 1), (1e10, 1), (1, 1e13)])
def test_the_stock_device_refuses_units_that_it_cannot_hold(stock, mips, length):
    with pytest.raises(InputError, match="stock iFogSim needs"):
        stock.simulate(topology([mips]), requests([0], length), first_node)


@pytest.mark.parametrize("kind", [ValueError, OSError, KeyboardInterrupt, SystemExit])
def test_what_a_decision_raises_comes_out_unchanged_and_the_jvm_serves_on(engine, kind):
    tables, error, cause, jvm = (topology([1]), requests([0, 0, 0], 1)), kind("ours"), KeyError(), engine.jvm
    answers = [0]

    def decide(live):
        if answers:
            return answers.pop()
        raise error from cause

    with pytest.raises(kind) as caught:
        engine.simulate(*tables, decide)
    assert caught.value is error and error.__cause__ is cause
    assert engine.simulate(*tables, first_node).response_time.tolist() == [3, 3, 3]
    assert engine.jvm is jvm


def test_decisions_are_made_on_the_thread_that_asked_for_the_run(engine):
    def run():
        threads = []
        engine.simulate(
            topology([1]), requests([0], 1), lambda live: threads.append(threading.get_ident()) or 0
        )
        return threads == [threading.get_ident()]

    with ThreadPoolExecutor(1) as worker:
        assert worker.submit(run).result()
    assert run()


@pytest.mark.parametrize("name", ["engine", "stock"])
def test_five_hundred_runs_repeat_exactly_and_leave_nothing_behind(request, name):
    engine, rng = request.getfixturevalue(name), np.random.default_rng(4)
    tables = topology([900, 2000], latency=0.1), requests(rng.random(12) * 5, rng.random(12) * 1000)
    jvm = psutil.Process(engine.jvm.process.pid)

    def footprint():
        """Python's threads, the JVM's threads, and its live bytes after a full collection."""
        jcmd = [jvm.exe().removesuffix(".exe").removesuffix("java") + "jcmd", str(jvm.pid)]
        live_bytes = int(run_tool([*jcmd, "GC.class_histogram"]).stdout.split()[-1])
        return threading.active_count(), jvm.num_threads(), live_bytes

    def run():
        timing = engine.simulate(*tables, LeastBacklog(tables[0].mips))
        return np.append(timing.response_time, timing.energy).tobytes()

    first = run()
    before = footprint()
    assert all(run() == first for _ in range(500))
    after = footprint()
    assert after[0] == before[0]
    assert after[1] <= before[1] + psutil.cpu_count()  # the JVM adds compiler threads as it sees fit
    assert after[2] < before[2] + 100_000  # a run's objects alone take more than 10 kB
