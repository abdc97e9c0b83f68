"""Tables built straight from arrays, so that any units can be tried, and a stand-in for the Java side."""

import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil

from bridge.jvm.jdk import run_tool
from scenarios.model import UNPLACED, Requests, Topology

ROOT = Path(__file__).parents[3]


def topology(mips, latency=0.0, bandwidth=1.0, gateways=1, names=None):
    """Nodes that draw 100 W when idle and 150 W when busy."""
    mips = np.array(mips, float)
    nodes, paths = np.ones(len(mips)), np.ones((gateways, len(mips)))
    return Topology(
        names=names or tuple(f"n{node}" for node in range(len(mips))),
        gateways=tuple(f"g{gateway}" for gateway in range(gateways)),
        tier=np.zeros(len(mips), np.int64),
        mips=mips,
        idle_power=100 * nodes,
        busy_power=150 * nodes,
        route=paths > 0,
        latency=latency * paths,
        bandwidth=bandwidth * paths,
        **dict.fromkeys(["cpu", "memory", "cpu_cost", "memory_cost"], nodes),
        **dict.fromkeys(["distance", "hops", "network_cost"], paths),
    )


def requests(arrival, length, response_size=0.0, gateway=0):
    rows = np.ones(len(arrival))
    return Requests(
        gateway=(gateway * rows).astype(np.int64),
        tier=np.zeros(len(rows), np.int64),
        cpu=0 * rows,
        memory=0 * rows,
        response_size=response_size * rows,
        arrival=arrival * rows,
        length=length * rows,
        duration=np.inf * rows,
    )


def first_node(live):
    return 0


class LeastBacklog:
    """A decision that depends on the live state, declines every seventh request, and keeps all it is told.

    On some turns it takes the next node instead, so that the slow ones get work too.
    """

    def __init__(self, nodes, rows):
        self.mips, self.reaches = nodes.mips, nodes.route[rows.gateway[rows.order]]
        self.loads, self.plan, self.endings, self.told_before = [], [], [], []

    def __call__(self, live):
        turn = len(self.plan)
        self.loads.append(load := live())
        choices = np.flatnonzero(self.reaches[turn])
        best = (load[1][choices] / self.mips[choices]).argmin() + (turn % 5 == 4)
        self.plan.append(UNPLACED if turn % 7 == 6 else int(choices[best % len(choices)]))
        return self.plan[-1]

    def ended(self, ending):
        self.endings.append(ending)
        self.told_before.append(len(self.plan))


def watched_run(engine, nodes, rows):
    """`(timing, policy)`."""
    policy = LeastBacklog(nodes, rows)
    return engine.simulate(nodes, rows, policy, policy.ended), policy


def assert_runs_agree(one, other):
    """Two `watched_run`s give the same results to 1e-6, and showed and told the policy the same."""
    (timing, policy), (expected, reference) = one, other
    assert policy.plan == reference.plan
    for shown, due in zip(*(zip(*each.loads, strict=True) for each in (policy, reference)), strict=True):
        np.testing.assert_allclose(shown, due, rtol=1e-6)
    assert policy.told_before == reference.told_before
    assert [each.turn for each in policy.endings] == [each.turn for each in reference.endings]
    np.testing.assert_allclose(policy.endings, reference.endings, rtol=1e-6)
    for name, values in vars(timing).items():
        np.testing.assert_allclose(values, getattr(expected, name), rtol=1e-6, err_msg=name)


def jcmd(engine, command):
    """What the JDK's own tool says of an engine's JVM."""
    jvm = psutil.Process(engine.jvm.process.pid)
    return run_tool(
        [jvm.exe().removesuffix(".exe").removesuffix("java") + "jcmd", str(jvm.pid), command]
    ).stdout


def java_stack(engine):
    """The JVM's stack while it waits for a decision."""
    stacks = []
    engine.simulate(
        topology([1]), requests([0], 1), lambda live: stacks.append(jcmd(engine, "Thread.print")) or 0
    )
    return stacks[0]


class FakeJava:
    """Speaks Py4J's text protocol to one of our own listeners."""

    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=30)
        self.stream = self.socket.makefile("rb")

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.stream.close()
        self.socket.close()

    def say(self, *lines):
        self.socket.sendall("".join(f"{line}\n" for line in lines).encode())

    def hear(self):
        return self.stream.readline().decode().strip()

    def present(self, token):
        self.say("A", token, "e")
        return self.hear()

    def call(self, method, *arguments):
        self.say("c", "t", method, *arguments, "e")
        return self.hear()


def start(command, **options):
    """A process whose two outputs are read as one text."""
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return psutil.Popen(command, encoding="utf-8", errors="replace", **{"cwd": ROOT, **pipes, **options})


def driver(*arguments):
    """The command for driver.py."""
    return [sys.executable, "-m", "tests.bridge.jvm.driver", *arguments]


def read_until(process, text):
    seen = ""
    for line in process.stdout:
        seen += line
        if text in line:
            return seen
    raise AssertionError(f"the process ended without saying {text!r}:\n{seen}")


def ending(process, timeout=120):
    """`(exit status, the rest of its output)`."""
    output, _ = process.communicate(timeout=timeout)
    return process.returncode, output
