"""The Python side against a stand-in for Java: no JVM is needed."""

import base64
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from bridge.jvm.link import PROTOCOL, LinkLost
from bridge.jvm.listener import Listener
from bridge.jvm.remote import DRY_RUN, RemoteEngine
from bridge.jvm.wire import CHANGE, ENDING, FORMAT, PLACEMENT
from scenarios.errors import RunError
from tests.bridge.jvm.support import FakeJava, first_node, requests, topology, watched_run


def text(content):
    return "s" + base64.b64encode(content).decode()


@pytest.fixture
def background():
    with ThreadPoolExecutor(1) as pool:
        yield pool.submit


@pytest.fixture
def pair(background):
    listener = Listener()
    accepting = background(listener.accept)
    with FakeJava(listener.port) as java:
        java.present(listener.token)
        with closing(accepting.result()) as link:
            yield link, java


def test_clients_without_the_token_can_call_nothing_and_hold_nobody_up(background):
    listener = Listener()
    accepting = background(listener.accept)
    with FakeJava(listener.port) as silent, FakeJava(listener.port) as java:
        for token in ("", "wrong", listener.token[:-1] + "x"):
            with FakeJava(listener.port) as stranger:
                assert (stranger.present(token), stranger.hear()) == ("!xn", "")
        with FakeJava(listener.port) as stranger:
            assert (stranger.call("next"), stranger.hear()) == ("!xn", "")
        assert not accepting.done()
        assert java.present(listener.token) == "!yv"
        with closing(accepting.result()) as link:
            assert silent.hear() == ""
            java.say("c", "t", "next", "e")
            assert link.receive() == ("next", [])


def test_the_port_is_on_loopback_and_closes_once_java_is_in(pair):
    _, java = pair
    assert java.socket.getpeername()[0] == "127.0.0.1"
    with pytest.raises(ConnectionRefusedError):
        FakeJava(java.socket.getpeername()[1])


def test_a_java_half_of_another_version_is_told_so_and_so_is_the_user(pair, background):
    link, java = pair
    greeting = background(link.greet)
    assert java.call("hello", f"i{PROTOCOL + 1}").startswith("!xsthe Java half is of another version")
    with pytest.raises(RunError, match="Use java/ from the version that is installed"):
        greeting.result()


def test_a_java_half_of_the_first_release_may_greet_but_is_given_no_scenario(pair, background):
    link, java = pair
    greeting = background(link.greet)
    assert (java.call("hello", "i1", "sv"), greeting.result()) == ("!ybTrue", "v")
    run = background(RemoteEngine(link, "ifogsim").simulate, topology([1]), requests([0], 1), first_node)
    assert java.call("next").startswith("!xsthe Java half is of another version")
    with pytest.raises(RunError, match="Use java/ from the version that is installed"):
        run.result()


def test_a_run_sends_the_tables_in_turn_order_and_reads_state_and_times_back(pair, background):
    link, java = pair
    nodes = topology([10, 20], latency=0.5, bandwidth=4)
    run = background(watched_run, RemoteEngine(link, "ifogsim"), nodes, requests([3, 1], [7, 50]))
    scenario = base64.b64decode(java.call("next", f"i{FORMAT}").removeprefix("!yj"))
    assert b"requests.length" + np.array([50.0, 7]).tobytes() in scenario
    assert java.call("decide", "s", "s", "s") == "!y" + text(PLACEMENT.pack(0, 0.5, 4))
    change = text(CHANGE.pack(0, 1, 50, 0, 1, 1))
    assert java.call("decide", change, "s", "s") == "!y" + text(PLACEMENT.pack(1, 0.5, 4))
    endings = [(1, 0.35, False, 17.5, 0), (0, 5, True, 250, 2)]
    meters = np.array([5, 0.35, 850, 617.5, 6]).tobytes()
    java.call("finish", text(b"".join(ENDING.pack(*each) for each in endings)), text(meters))
    timing, seen = run.result()
    assert np.array(seen.loads[1]).tolist() == [[1, 0], [50 - 2 * 10, 0], [0, 0]]
    assert (seen.endings, timing.dropped.tolist()) == (endings, [False, True])
    assert (timing.response_time.tolist(), timing.energy.tolist(), timing.end) == ([0.35, 5], [850, 617.5], 6)


def test_a_dry_run_tells_each_ending_before_any_later_decision(pair, background):
    link, java = pair
    run = background(watched_run, RemoteEngine(link, DRY_RUN), topology([1]), requests([0, 5], [1, 2]))
    java.call("next", f"i{FORMAT}")
    assert [java.call("decide", "s", "s", "s") for _ in range(2)] == ["!ys", "!ys"]
    java.call("finish", "s", "s")
    _, seen = run.result()
    assert ([ending.response_time for ending in seen.endings], seen.told_before) == ([1, 2], [1, 2])


def test_an_ending_that_fails_in_a_dry_run_is_the_answer_to_the_next_call(pair, background):
    link, java = pair
    engine = RemoteEngine(link, DRY_RUN)
    run = background(engine.simulate, topology([1]), requests([0, 5], 1), first_node, lambda ending: 1 / 0)
    java.call("next", f"i{FORMAT}")
    assert [java.call("decide", "s", "s", "s") for _ in range(2)] == ["!ys", "!xsthe run was abandoned"]
    with pytest.raises(ZeroDivisionError):
        run.result()
    assert engine.ready


@pytest.mark.parametrize("last_words", ["", "c\nt\n", "c\nt\ndecide\nsAAA"])
def test_a_java_side_that_stops_in_mid_message_ends_the_run(pair, background, last_words):
    link, java = pair
    run = background(RemoteEngine(link, "ifogsim").simulate, topology([1]), requests([0], 1), first_node)
    java.call("next", f"i{FORMAT}")
    with java:
        java.socket.sendall(last_words.encode())
    with pytest.raises(LinkLost):
        run.result()


def test_a_java_side_that_skips_a_request_gives_no_result(pair, background):
    link, java = pair
    run = background(RemoteEngine(link, "ifogsim").simulate, topology([1]), requests([0], 1), first_node)
    java.call("next", f"i{FORMAT}")
    java.say("c", "t", "finish", "s", "s", "e")
    with pytest.raises(LinkLost):
        run.result()
