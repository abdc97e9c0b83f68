"""Halves that are started by hand find each other: a real JVM, with and without Gradle."""

import json
import os
import shutil
import socket
import stat
import sys
from pathlib import Path

import pytest

from bridge.jvm.rendezvous import notice_board
from bridge.runs.engines import ifogsim_version
from tests.bridge.jvm.support import ROOT, driver, ending, read_until
from tests.helpers import FOGBRIDGE, all_ended, cli, wait_until

pytestmark = [pytest.mark.jvm, pytest.mark.usefixtures("own_cache")]


def waiting(launch, behaviour="finish", **options):
    gateway = launch(driver("gradle", behaviour), **options)
    read_until(gateway, "run `gradle run` in java/")
    return gateway


def test_java_may_start_first_and_passes_over_stale_addresses(launch, dry_run):
    killed = waiting(launch)
    killed.kill()
    killed.wait()
    with socket.socket() as deaf:  # a port of ours that takes no calls, under an id that is in use again
        deaf.bind(("127.0.0.1", 0))
        lines = os.getpid(), deaf.getsockname()[1], "token", "python", "label"
        (notice_board() / "reused.gateway").write_text("\n".join(map(str, lines)), encoding="utf-8")
        (notice_board() / "torn.gateway").write_text("12", encoding="utf-8")
        java = launch(dry_run)
        said = read_until(java, "Waiting for `fogbridge gateway`")
        for pid in (killed.pid, os.getpid()):
            assert f"stale address: gateway {pid} has gone. Start `fogbridge gateway` again" in said
        assert "DRY RUN" in said and "fogbridge install-ifogsim" in said
        assert ending(waiting(launch)) == (0, "deciding\nbuiltin (dry run) None gives [1.5, 1.5]\n")
        assert ending(java)[0] == 0
    assert sorted(notice.stem for notice in notice_board().iterdir()) == ["reused", "torn"]


def test_with_two_gateways_java_picks_neither_until_told_and_fails_if_the_run_does(launch, dry_run):
    other, failing = waiting(launch), waiting(launch, "fail")
    if os.name == "posix":
        assert {stat.S_IMODE(notice.stat().st_mode) for notice in notice_board().iterdir()} == {0o600}
    status, said = ending(launch(dry_run))
    assert status == 1 and "2 gateways are waiting" in said and "-Pgateway=" in said
    assert f"{other.pid}  gradle finish" in said and f"{failing.pid}  gradle fail" in said

    status, said = ending(launch(dry_run, env={**os.environ, "FOGBRIDGE_GATEWAY": str(failing.pid)}))
    assert status == 1 and "error: the run failed in the gateway: the policy fell over" in said
    assert ending(failing)[0] == 1 and other.poll() is None


def test_java_ends_when_its_gateway_is_killed(launch, dry_run):
    gateway, java = waiting(launch, "hang"), launch(dry_run)
    read_until(gateway, "deciding")
    gateway.kill()
    status, said = ending(java, 20)
    assert status == 1 and "the Python side went away" in said


def test_the_gateway_ends_when_java_is_killed(launch, dry_run):
    gateway, java = waiting(launch, "endless"), launch(dry_run)
    read_until(gateway, "deciding")
    java.kill()
    status, said = ending(gateway, 20)
    assert status == 1 and "the Java side went away" in said


@pytest.fixture
def gradle_run(launch, tmp_path):
    """Starts a bare `gradle run` in a copy of java/, from a terminal in which no environment is active."""
    project = tmp_path / "mon dépôt" / "java"
    shutil.copytree(ROOT / "java", project, ignore=shutil.ignore_patterns("build", ".gradle"))
    path = [folder for folder in os.get_exec_path() if Path(folder) != Path(sys.executable).parent]
    bare = {
        name: value for name, value in os.environ.items() if name not in ("VIRTUAL_ENV", "FOGBRIDGE_PYTHON")
    }
    bare |= {"PATH": os.pathsep.join(path)} if sys.prefix != sys.base_prefix else {}
    return lambda: launch([shutil.which("gradle"), "run"], cwd=project, env={"LANG": "C.UTF-8", **bare})


@pytest.mark.gradle
@pytest.mark.ifogsim
def test_gradle_run_finds_a_waiting_gateway_and_runs_real_ifogsim(launch, gradle_run, here):
    run = "small", "--policy", "soonest", "--out"
    gateway = launch(
        [*FOGBRIDGE, "gateway", *run, "by-hand"], cwd=here, env={**os.environ, "IFOGSIM_HOME": ""}
    )
    read_until(gateway, "run `gradle run` in java/")
    status, said = ending(gradle_run(), 300)
    assert status == 0 and "DRY RUN" not in said and "warning:" not in said, said
    assert ending(gateway)[0] == 0 and cli("run", *run, "managed") == 0
    assert (here / "by-hand/placements.csv").read_bytes() == (here / "managed/placements.csv").read_bytes()
    versions = json.loads((here / "by-hand/provenance.json").read_bytes())["versions"]
    assert versions["ifogsim"] == ifogsim_version("ifogsim")  # that of Gradle's copy, as the gateway had none


@pytest.mark.gradle
def test_gradle_run_may_start_first_and_without_ifogsim_is_a_dry_run_that_leaves_no_process(
    launch, gradle_run
):
    gradle = gradle_run()
    said = read_until(gradle, "Waiting for `fogbridge gateway`")
    family = gradle.children(recursive=True)
    gateway = waiting(launch)
    said += gradle.stdout.read()
    assert gradle.wait() == 0 and "DRY RUN" in said and "fogbridge install-ifogsim" in said, said
    assert ending(gateway) == (0, "deciding\nbuiltin (dry run) None gives [1.5, 1.5]\n")
    assert wait_until(lambda: all_ended(family), 20)
