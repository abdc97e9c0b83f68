"""Faults around a JVM that Python starts, each with real processes."""

import os
import shutil
import signal

import psutil
import pytest

from bridge.jvm import link
from bridge.jvm.child import ChildEngine
from bridge.jvm.ifogsim import cached_home
from bridge.jvm.jar import class_path
from bridge.jvm.jdk import find_jdk
from bridge.runs.engines import open_engine, require_ifogsim
from scenarios.errors import RunError
from tests.bridge.jvm.support import (
    driver,
    ending,
    first_node,
    read_until,
    requests,
    topology,
)
from tests.helpers import all_ended, cli, wait_until

TABLES = topology([1]), requests([0, 0], 1)


def deciding(launch, behaviour):
    python = launch(driver("ifogsim", behaviour))
    read_until(python, "deciding")
    return python, python.children(recursive=True)[-1]


@pytest.mark.ifogsim
def test_a_killed_jvm_ends_the_run_with_the_cause(launch):
    python, jvm = deciding(launch, "endless")
    jvm.kill()
    status, output = ending(python, 20)
    assert status == 1 and "error: the JVM ended during the run" in output and "Traceback" not in output


@pytest.mark.ifogsim
def test_a_run_whose_jvm_is_killed_writes_no_result_and_spares_the_earlier_one(here, capsys):
    (here / "saboteur.py").write_text(
        "import pathlib, psutil\n"
        "def place(request, nodes):\n"
        "    if request.row == 9 and pathlib.Path('armed').exists():\n"
        "        (jvm,) = (each for each in psutil.Process().parent().children() if 'java' in each.name())\n"
        "        jvm.kill()\n",
        encoding="utf-8",
    )
    command = "run", "small", "--policy", "saboteur.py:place", "--out", "out"
    assert cli(*command) == 0
    earlier = {file: file.read_bytes() for file in here.glob("out/*.*")}
    (here / "armed").touch()
    assert cli(*command) == 1 and "the JVM ended during the run" in capsys.readouterr().err
    assert {file: file.read_bytes() for file in here.glob("out/*.*")} == earlier


@pytest.mark.ifogsim
@pytest.mark.parametrize("behaviour", ["endless", "hang"])
def test_the_jvm_does_not_outlive_a_killed_python(launch, behaviour):
    python, jvm = deciding(launch, behaviour)
    python.kill()
    assert wait_until(lambda: all_ended([jvm]), 20)


@pytest.mark.ifogsim
@pytest.mark.skipif(os.name != "posix", reason="Windows cannot send Ctrl-C to one process")
@pytest.mark.parametrize("behaviour", ["endless", "hang"])
def test_ctrl_c_ends_the_run_and_reaps_the_jvm(launch, behaviour):
    python, jvm = deciding(launch, behaviour)
    python.send_signal(signal.SIGINT)
    assert ending(python, 20) == (1, "error: interrupted\n")
    assert not jvm.is_running()


@pytest.mark.ifogsim
def test_the_run_after_a_lost_jvm_gets_a_new_one_and_both_are_reaped():
    with open_engine("ifogsim") as engine:
        first = engine.jvm.process
        with pytest.raises(RunError, match="the JVM ended during the run"):
            engine.simulate(*TABLES, lambda live: first.kill() or 0)
        assert engine.simulate(*TABLES, first_node).response_time.tolist() == [2, 2]
    assert None not in (first.returncode, engine.jvm.process.returncode)
    with pytest.raises(RunError, match="closed"):
        engine.simulate(*TABLES, first_node)


@pytest.mark.ifogsim
def test_the_token_is_on_no_command_line_and_the_jvm_opens_no_port():
    with open_engine("ifogsim") as engine:
        token, jvm = engine.jvm._listener.token, psutil.Process(engine.jvm.process.pid)
        engine.simulate(*TABLES, first_node)
        assert token not in str([jvm.cmdline(), jvm.environ()])
        connections = getattr(jvm, "net_connections", None) or jvm.connections
        assert [each.status for each in connections()] == [psutil.CONN_ESTABLISHED]


@pytest.mark.jvm
def test_a_jvm_that_cannot_start_shows_its_own_error():
    engine = ChildEngine("ifogsim", [find_jdk().java, "-Xmx1k", "Main"])
    with pytest.raises(RunError, match=r"(?s)the JVM could not start \(exit status 1\).*heap"):
        engine.simulate(*TABLES, first_node)


@pytest.mark.ifogsim
def test_a_jvm_of_another_version_is_refused_and_reaped(monkeypatch):
    monkeypatch.setattr(link, "PROTOCOL", 0)
    with open_engine("ifogsim") as engine:
        with pytest.raises(RunError, match="another version of fogbridge"):
            engine.simulate(*TABLES, first_node)
        assert engine.jvm.process.returncode is not None


@pytest.mark.ifogsim
def test_four_runs_share_a_cold_cache_with_accents_in_its_path_and_decimal_commas(
    launch, tmp_path, monkeypatch
):
    real = require_ifogsim()
    monkeypatch.setenv("FOGBRIDGE_CACHE", str(cache := tmp_path / "mon café à Zürich"))
    for part in real.class_path:
        copy = cached_home() / part.relative_to(real.home)
        copy.parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if part.is_dir() else shutil.copy)(part, copy)
    monkeypatch.setenv("IFOGSIM_HOME", str(cached_home()))
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-Duser.language=de -Duser.country=DE")
    runs = [launch(driver("ifogsim", "finish"), env={**os.environ, "LC_ALL": "C"}) for _ in range(4)]
    assert {ending(run) for run in runs} == {(0, f"deciding\nifogsim {real.version} gives [1.5, 1.5]\n")}
    assert len(list(cache.rglob("fogbridge.jar"))) == 1


@pytest.mark.ifogsim
def test_the_jar_is_compiled_once_and_again_only_if_damaged():
    jar = class_path(find_jdk(), require_ifogsim())[0]
    built = jar.stat().st_mtime_ns
    assert class_path(find_jdk(), require_ifogsim())[0].stat().st_mtime_ns == built
    jar.write_bytes(jar.read_bytes()[:5000])
    with open_engine("ifogsim") as engine:
        assert engine.simulate(*TABLES, first_node).end == 2
