"""Skips the tests whose JDK, Gradle, iFogSim or torch is absent, and says so in the run's last lines.

A test marked `ifogsim` gets the user's real copy through IFOGSIM_HOME. Every other test finds none, and so
behaves the same on every machine.
"""

import importlib.util
import os
import shutil
from collections import Counter, defaultdict

import pytest

from bridge.jvm.jdk import find_jdk
from bridge.runs.engines import require_ifogsim
from policies.registry import NO_TORCH
from scenarios.errors import InputError, RunError

NEEDS = {"jvm": ("jvm",), "gradle": ("jvm", "gradle"), "ifogsim": ("jvm", "ifogsim")}
TITLES = {"jvm": "a real JVM", "gradle": "Gradle", "ifogsim": "real iFogSim"}
NOT_EVERYWHERE = ("torch", "stable_baselines3", "sb3_contrib")  # an Intel Mac may have none of them
ABSENT = [name for name in NOT_EVERYWHERE if not importlib.util.find_spec(name)]


def pytest_configure(config):
    # Now, because the session's scratch cache will hide the user's.
    config.pluginmanager.register(Requirements(), "fogbridge-requirements")


def find_gradle():
    if not shutil.which("gradle"):
        raise RunError("Gradle is not on PATH")


def skip_for_want_of_a_package(report):
    """Many tests train `fdqn` along the way, so they are known by how they fail."""
    for name in ABSENT if report.failed else ():
        said = report.longreprtext + report.capstderr
        if f"No module named '{name}'" in said or (name == "torch" and NO_TORCH in said):
            report.outcome, report.longrepr = (
                "skipped",
                (report.fspath, 0, f"Skipped: {name} is not installed"),
            )
    return report


class Requirements:
    def __init__(self):
        self.found, self.absent = {}, {}
        self.ran, self.skipped = Counter(), defaultdict(list)
        for need, find in {"jvm": find_jdk, "gradle": find_gradle, "ifogsim": require_ifogsim}.items():
            try:
                self.found[need] = find()
            except (InputError, RunError) as error:
                self.absent[need] = str(error)

    def why_not(self, marker):
        return next((self.absent[need] for need in NEEDS[marker] if need in self.absent), None)

    def pytest_collection_modifyitems(self, items):
        for item in items:
            for marker in NEEDS:
                if item.get_closest_marker(marker):
                    item.user_properties.append(("needs", marker))  # these reach xdist's controller
                    if reason := self.why_not(marker):
                        item.add_marker(pytest.mark.skip(reason=reason))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item):
        os.environ.pop("IFOGSIM_HOME", None)
        if item.get_closest_marker("ifogsim") and "ifogsim" in self.found:
            os.environ["IFOGSIM_HOME"] = str(self.found["ifogsim"].home)

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self):
        return skip_for_want_of_a_package((yield))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self):
        return skip_for_want_of_a_package((yield))

    def pytest_runtest_logreport(self, report):
        for marker in (marker for key, marker in report.user_properties if key == "needs"):
            if report.skipped and not hasattr(report, "wasxfail"):
                self.skipped[marker].append(report.longrepr[-1].removeprefix("Skipped: "))
            elif report.when == "call":
                self.ran[marker] += 1

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter):
        yield  # after pytest's own summary
        for marker, title in TITLES.items():
            if (reasons := self.skipped[marker]) or self.ran[marker]:
                why = f" ({'; '.join(dict.fromkeys(reasons))})" if reasons else ""
                line = f"Tests with {title}: {self.ran[marker]} ran, {len(reasons)} skipped{why}"
                terminalreporter.write_line(line, yellow=bool(reasons))
