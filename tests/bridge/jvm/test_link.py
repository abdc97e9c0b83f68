"""The Python side against a stand-in for Java: no JVM is needed."""

import base64
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from bridge.jvm.link import PROTOCOL, LinkLost
from bridge.jvm.listener import Listener
from bridge.jvm.remote import RemoteEngine
from bridge.jvm.wire import CHANGE
from scenarios.errors import RunError
from tests.bridge.jvm.support import FakeJava, LeastBacklog, first_node, requests, topology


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


def test_a_run_sends_the_tables_in_turn_order_and_reads_state_and_times_back(pair, background):
    link, java = pair
    seen = LeastBacklog(np.array([10.0, 20.0]))
    run = background(
        RemoteEngine(link, "ifogsim").simulate, topology(seen.mips), requests([3, 1], [7, 50]), seen
    )
    scenario = np.frombuffer(base64.b64decode(java.call("next").removeprefix("!yj")))
    assert scenario[-9:-3].tolist() == [2, 1, 3, 2, 50, 7]
    assert java.call("decide", "s") == "!yi0"
    assert java.call("decide", text(CHANGE.pack(0, 1, 50, 1))) == "!yi1"
    java.call("finish", text(np.array([5, 0.35, 5, 0.35, 850, 617.5, 6]).tobytes()))
    timing = run.result()
    assert (seen.running[1].tolist(), seen.backlog[1].tolist()) == ([1, 0], [50 - 2 * 10, 0])
    assert (timing.response_time.tolist(), timing.energy.tolist(), timing.end) == ([0.35, 5], [850, 617.5], 6)


@pytest.mark.parametrize("last_words", ["", "c\nt\n", "c\nt\ndecide\nsAAA"])
def test_a_java_side_that_stops_in_mid_message_ends_the_run(pair, background, last_words):
    link, java = pair
    run = background(RemoteEngine(link, "ifogsim").simulate, topology([1]), requests([0], 1), first_node)
    java.call("next")
    with java:
        java.socket.sendall(last_words.encode())
    with pytest.raises(LinkLost):
        run.result()


def test_a_java_side_that_skips_a_request_gives_no_result(pair, background):
    link, java = pair
    run = background(RemoteEngine(link, "ifogsim").simulate, topology([1]), requests([0], 1), first_node)
    java.call("next")
    java.say("c", "t", "finish", "s", "e")
    with pytest.raises(LinkLost):
        run.result()
