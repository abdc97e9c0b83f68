"""Faults in real `fogbridge` processes. Those of the JVM alone are under jvm/."""

import os
import signal
import subprocess
from pathlib import Path

import psutil
import pytest

from tests.helpers import FOGBRIDGE, all_ended, cli, fogbridge, wait_until

resource = pytest.importorskip("resource", reason="these faults are made with POSIX signals and limits")
pytestmark = pytest.mark.usefixtures("here")
ENGINES = ["builtin", pytest.param("ifogsim", marks=pytest.mark.ifogsim)]
STALLING = """
import os, pathlib, time
def place(request, nodes):
    if request.row == 5 and "STALL" in os.environ:
        pathlib.Path("stalled").touch()
        {}
    return nodes.fits.argmax()
"""
DEAF = "while True:\n            try: time.sleep(9)\n            except BaseException: pass"
IN_C = "sum(range(10**18))"  # which neither lets go of the GIL nor looks for signals


def snapshot(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def stalled(how, engine, *more):
    """A run that has stopped at its sixth request, where an earlier one left its results."""
    Path("mine.py").write_text(STALLING.format(how), encoding="utf-8")
    arguments = ["run", "small", "--policy", "mine.py:place", "--out", "out", "--engine"]
    assert cli(*arguments, "builtin") == 0
    earlier = snapshot("out")
    process = psutil.Popen(
        [*FOGBRIDGE, *arguments, engine, *more],
        stderr=subprocess.PIPE,
        encoding="utf-8",
        env=os.environ | {"STALL": "1"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_until(Path("stalled").exists)
    return process, process.children(recursive=True), earlier


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("how", ["time.sleep(999)", DEAF, IN_C], ids=["sleeping", "deaf", "in C"])
def test_a_policy_that_hangs_is_stopped_at_the_timeout(how, engine):
    process, children, earlier = stalled(how, engine, "--timeout", "1")
    told = process.communicate(timeout=30)[1]
    assert process.returncode == 1 and "timeout of 1 s" in told and "row=5" in told and "mine.py" in told
    wait_until(lambda: all_ended(children), 20)
    assert snapshot("out") == earlier


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_signal_ends_everything_and_spares_the_earlier_result(name, engine):
    process, children, earlier = stalled(IN_C, engine)
    process.send_signal(getattr(signal, name))
    told = process.communicate(timeout=30)[1]
    assert name == "SIGKILL" or (
        process.returncode == 1 and "interrupted" in told and "Traceback" not in told
    )
    assert len(children) == 2 + (engine == "ifogsim")  # the worker, the policy's process and the JVM
    wait_until(lambda: all_ended(children), 20)
    assert snapshot("out") == earlier


@pytest.mark.parametrize("command", [["run", "--policy"], ["compare", "--seeds", "2", "--policies"]])
def test_closed_pipes_cost_no_results(command):
    Path("mine.py").write_text("def place(request, nodes):\n    print('x' * 9000)\n", encoding="utf-8")
    reading, writing = os.pipe()
    os.close(reading)
    arguments = [*FOGBRIDGE, *command, "mine.py", "small", "--out", "out"]
    assert subprocess.run(arguments, stdout=writing, stderr=writing, timeout=120).returncode == 0
    os.close(writing)
    assert list(Path("out").glob("summary.*"))


@pytest.mark.skipif(
    not Path("/proc/self").exists(), reason="/proc is a folder that even root cannot write to"
)
@pytest.mark.parametrize("command", ["run", "train"])
def test_a_folder_that_cannot_be_written_is_refused_before_the_policy_is_imported(command, capsys):
    Path("mine.py").write_text("open('imported', 'w')", encoding="utf-8")
    assert cli(command, "small", "--policy", "mine.py", "--out", "/proc/out") == 2
    assert "cannot write the results" in capsys.readouterr().err and not Path("imported").exists()


def limited(kind, size):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (size, size))}


def test_a_disk_that_takes_no_more_spares_the_earlier_result():
    arguments = ["run", "small", "--policy", "cheapest", "--out", "out"]
    assert cli(*arguments) == 0
    earlier = snapshot("out")
    done = fogbridge(*arguments, **limited(resource.RLIMIT_FSIZE, 2000))
    assert (
        done.returncode == 1 and "cannot write the results" in done.stderr and "Traceback" not in done.stderr
    )
    assert "cost gap" in done.stdout
    assert snapshot("out") == earlier


@pytest.mark.parametrize(
    "text",
    [
        "nodes: {}\nrequests: {count: 900000000}",
        "nodes: {edge: 19000}\nrequests: {count: 5000000}",
        "nodes: {edge: 19000}\npaths: {gateways: 5000}\nrequests: {count: 5}",
        "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
    ],
    ids=["requests", "requests x nodes", "paths", "aliases"],
)
def test_what_is_beyond_a_limit_is_refused_within_a_memory_cap(text):
    Path("s.yaml").write_text(text, encoding="utf-8")
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    done = fogbridge("compare", "s.yaml", env=environment, **limited(resource.RLIMIT_AS, 700 * 2**20))
    assert done.returncode == 2 and "s.yaml" in done.stderr and "Traceback" not in done.stderr
