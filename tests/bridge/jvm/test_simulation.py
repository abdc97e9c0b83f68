"""Real iFogSim against cases worked by hand, and as a server of run after run."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

from tests.bridge.jvm.support import first_node, jcmd, requests, topology, watched_run
from tests.helpers import build

pytestmark = pytest.mark.ifogsim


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


def uplink(**keys):
    """Three requests at once behind a link that takes 1 s to send each, and 0.5 s to send a response."""
    request = {"gateway": "phone", "length": 1000, "input_size": 2, "response_size": 1, "deadline": 4}
    scenario = build(
        [{"name": "mast", "mips": 1000, "idle_power": 10, "busy_power": 30}],
        [request, {**request, "deadline": 1.5}, request],
        links=[{"from": "phone", "to": "mast", "latency": 0.25, "bandwidth": 2, "power": 4}],
        **keys,
    )
    return scenario.topology, scenario.requests


def test_tuples_queue_for_a_link_and_pay_for_sending(engine):
    timing = engine.simulate(*uplink(), first_node)
    assert timing.response_time == pytest.approx([3, 4, 5])
    assert timing.busy_time == pytest.approx([3, 3, 1.5])
    assert (timing.request_energy, timing.device_energy) == (pytest.approx([26] * 3), pytest.approx([6] * 3))


def test_a_tuple_dropped_in_mid_sending_frees_the_link_at_its_deadline(engine):
    endings = []
    engine.simulate(*uplink(overdue="drop"), first_node, endings.append)
    # The third is sent from 1.5 s, runs from 2.75 s, and has sent half of its response at its deadline.
    assert endings == [(1, 1.5, True, 2, 2), (0, 3, False, 26, 6), (2, 4, True, 25, 5)]


@pytest.mark.parametrize("spread", [0, 1])
def test_the_mean_response_is_that_of_an_mg1_processor_sharing_queue(engine, spread):
    rng, count, load = np.random.default_rng(1), 15_000, 0.5
    length = 1000 * rng.lognormal(-(spread**2) / 2, spread, count)
    timing = engine.simulate(
        topology([1000]), requests(rng.exponential(1 / load, count).cumsum(), length), first_node
    )
    assert timing.response_time.mean() == pytest.approx(1 / (1 - load), rel=0.06)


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


@pytest.mark.parametrize("name", ["engine", "stock"])
@pytest.mark.parametrize("arrival", [[0, 9], [0, 0]], ids=["between decisions", "after the last"])
def test_what_an_ending_raises_comes_out_and_the_jvm_serves_on(request, name, arrival):
    engine, tables = request.getfixturevalue(name), (topology([1000]), requests(arrival, 1000))
    jvm, before = engine.jvm, engine.simulate(*tables, first_node)
    with pytest.raises(ZeroDivisionError):
        engine.simulate(*tables, first_node, lambda ending: 1 / 0)
    assert engine.simulate(*tables, first_node).response_time.tolist() == before.response_time.tolist()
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
        live_bytes = int(jcmd(engine, "GC.class_histogram").split()[-1])
        return threading.active_count(), jvm.num_threads(), live_bytes

    def run():
        timing, _ = watched_run(engine, *tables)
        return np.append(timing.response_time, timing.energy).tobytes()

    first = run()
    before = footprint()
    assert all(run() == first for _ in range(500))
    after = footprint()
    assert after[0] == before[0]
    assert after[1] <= before[1] + psutil.cpu_count()  # the JVM adds compiler threads as it sees fit
    assert after[2] < before[2] + 100_000  # a run's objects alone take more than 10 kB
