"""Finding a JDK, and what `fogbridge doctor` makes of it. Shell scripts stand in for other JDKs."""

import os

import pytest

from bridge.cli import doctor
from bridge.jvm.jdk import find_jdk
from scenarios.errors import RunError


@pytest.fixture
def fake_jdk(tmp_path, monkeypatch):
    if os.name != "posix":
        pytest.skip("the stand-in JDK is a shell script")
    monkeypatch.delenv("JAVA_HOME", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))

    def make(says, status=0, tools=("java", "javac")):
        for tool in tools:
            (tmp_path / tool).write_text(f"#!/bin/sh\necho '{says}' >&2\nexit {status}\n", encoding="utf-8")
            (tmp_path / tool).chmod(0o755)

    return make


@pytest.mark.parametrize("version", ["17.0.15", "21", "26-ea"])
def test_a_new_enough_jdk_is_found(fake_jdk, version):
    fake_jdk(f'Picked up JAVA_TOOL_OPTIONS: -Xmx1g\nopenjdk version "{version}" 2025-04-15')
    assert find_jdk().version == version


@pytest.mark.parametrize("version", ["1.8.0_392", "11.0.2"])
def test_an_old_jdk_is_named_with_the_fix(fake_jdk, version):
    fake_jdk(f'java version "{version}"')
    with pytest.raises(RunError, match=f"is Java {version}, which is too old. Install a JDK 17"):
        find_jdk()


def test_a_runtime_without_a_compiler_is_no_jdk(fake_jdk):
    fake_jdk('openjdk version "21"', tools=["java"])
    with pytest.raises(RunError, match="no JDK on PATH: both java and javac are needed"):
        find_jdk()


@pytest.mark.jvm
def test_a_java_that_cannot_start_shows_its_own_error(monkeypatch):
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-XX:+NoSuchOption")
    with pytest.raises(RunError, match="Unrecognized VM option 'NoSuchOption'"):
        find_jdk()


def test_the_doctor_passes_a_machine_without_java_and_gives_each_fix(fake_jdk, capsys):
    assert doctor.run(None) == 0
    missing = [line for line in capsys.readouterr().out.splitlines() if line.startswith("missing")]
    for fix in ("fogbridge install-ifogsim", "Install a JDK 17", "gradle.org"):
        assert any(fix in line for line in missing)


@pytest.mark.ifogsim
def test_the_doctor_tries_ifogsim_and_fails_once_the_jdk_is_gone(capsys, monkeypatch, tmp_path):
    assert doctor.run(None) == 0
    assert "ifogsim: a trial run" in capsys.readouterr().out
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    assert doctor.run(None) == 1
    assert "broken   JDK" in capsys.readouterr().out
