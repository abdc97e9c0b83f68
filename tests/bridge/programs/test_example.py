"""examples/application in real iFogSim, with the gateway and the application as separate processes."""

import csv
import json
import re

import pytest

from bridge.jvm.jar import class_path, compile_jar, joined
from bridge.jvm.jdk import find_jdk
from bridge.runs.engines import require_ifogsim
from tests.bridge.jvm.support import ROOT, ending, read_until
from tests.helpers import FOGBRIDGE, cli

pytestmark = pytest.mark.ifogsim
EXAMPLE = ROOT / "examples" / "application"
VARIANTS = {
    "Greenhouse": ("", ""),
    "Edgewards": ("new ModulePlacementPython", "new org.fog.placement.ModulePlacementEdgewards"),
    "Two": (
        "CloudSim.startSimulation()",
        """Application other = Application.createApplication("other", user);
        other.addAppModule("solo", 1);
        ModuleMapping fixed = ModuleMapping.createModuleMapping();
        fixed.addModuleToDevice("solo", "hub-2");
        controller.submitApplication(other,
            new ModulePlacementPython(devices, sensors, actuators, other, fixed));
        CloudSim.startSimulation()""",
    ),
    "Quits": ("CloudSim.startSimulation()", "System.exit(0)"),
    "Returns": (
        "CloudSim.startSimulation()",
        "CloudSim.terminateSimulation(900); CloudSim.startSimulation()",
    ),
}


@pytest.fixture(scope="module")
def java(tmp_path_factory):
    """The command, less the name of the variant to run."""
    folder, jdk = tmp_path_factory.mktemp("my app"), find_jdk()
    source = (EXAMPLE / "Greenhouse.java").read_text(encoding="utf-8")
    for name, change in VARIANTS.items():
        (folder / f"{name}.java").write_text(source.replace(*change).replace("Greenhouse", name), "utf-8")
    libraries = class_path(jdk, require_ifogsim())
    compile_jar(jdk, list(folder.glob("*.java")), libraries, folder / "app.jar")
    return [jdk.java, "-Duser.language=de", "-cp", joined([folder / "app.jar", *libraries])]


@pytest.fixture
def both(launch, java, own_cache, tmp_path):
    def both(policy, variant="Greenhouse", *more):
        application = launch([*java, variant])
        read_until(application, "Waiting for `fogbridge application`")
        command = [*FOGBRIDGE, "application", "--policy", policy, "--out", tmp_path / "out", *more]
        gateway = launch(command)
        read_until(gateway, "Start your iFogSim application")
        return ending(gateway), ending(application)

    return both


def results(tmp_path):
    def rows(name):
        return list(csv.DictReader((tmp_path / "out" / name).read_text(encoding="utf-8").splitlines()))

    summary = json.loads((tmp_path / "out" / "summary.json").read_text(encoding="utf-8"))
    return summary, rows("placements.csv"), rows("node_results.csv")


def test_the_example_runs_and_every_beds_loop_completes(both, tmp_path):
    (status, said), (java_status, _) = both(f"{EXAMPLE / 'policy.py'}:place")
    summary, placements, _ = results(tmp_path)
    assert (status, java_status) == (0, 0) and "loop delay" in said
    assert [row["node"] for row in placements[:3]] == ["bed-1-1", "hub-1", "cloud"]
    readings = 6 * (2000 - 50) / 20  # six probes, from time 50 to 2000
    assert summary["loops"][0]["completed"] > 0.95 * readings


def test_replaying_edgewards_plan_gives_edgewards_results(both, launch, java, tmp_path):
    _, printed = ending(launch([*java, "Edgewards"]))
    plan = re.findall(r"Creating (\S+) on device (\S+)", printed)
    (tmp_path / "replay.py").write_text(
        "def place(request, nodes):\n"
        f"    planned = [i for i, name in enumerate(nodes.name) if (request.module, name) in {plan}]\n"
        "    return min((i for i in planned if nodes.route[i]), key=lambda i: nodes.hops[i])\n",
        encoding="utf-8",
    )
    both(f"{tmp_path / 'replay.py'}:place")
    summary, _, nodes = results(tmp_path)
    energies = re.findall(r"(\S+) : Energy Consumed = (\S+)", printed)
    assert {row["node"]: float(row["energy"]) for row in nodes} == {name: float(e) for name, e in energies}
    assert summary["loops"][0]["delay"] == float(re.search(r"VALVE\] ---> (\S+)", printed)[1])
    assert summary["network_usage"] == float(re.search(r"Total network usage = (\S+)", printed)[1])


def test_a_simulation_that_ends_without_system_exit_has_results_too(both, tmp_path):
    assert [status for status, _ in both("cheapest", "Returns")] == [0, 0]
    assert results(tmp_path)[0]["end"] == 900


def test_one_gateway_serves_all_the_applications_of_a_simulation(both):
    (status, said), (java_status, java_said) = both("soonest", "Two")
    assert (status, java_status) == (0, 0) and "Creating solo on device hub-2" in java_said, said


def test_an_application_that_quits_early_leaves_no_results(both, tmp_path):
    (status, said), _ = both("nearest", "Quits")
    assert status == 1 and "ended before its simulation did" in said and not (tmp_path / "out").exists()


def test_a_policy_that_hangs_stops_both_sides_at_the_timeout(both, tmp_path):
    (tmp_path / "slow.py").write_text("def place(request, nodes):\n    while True: pass\n", encoding="utf-8")
    (status, said), (java_status, _) = both(f"{tmp_path / 'slow.py'}:place", "Greenhouse", "--timeout", "0.3")
    assert (status, java_status) == (1, 1) and "timeout of 0.3 s" in said and "module 'filter'" in said


@pytest.mark.parametrize("policy", ["wodrl", "priced", "optimal"])
def test_a_policy_that_needs_a_scenario_is_refused(policy, capsys):
    assert cli("application", "--policy", policy) == 2 and "scenario" in capsys.readouterr().err


def test_a_policys_exception_stops_both_sides_with_the_cause(both, tmp_path):
    (tmp_path / "mine.py").write_text("def place(request, nodes):\n    return {}[1]\n", encoding="utf-8")
    (status, said), (java_status, java_said) = both(f"{tmp_path / 'mine.py'}:place")
    assert (status, java_status) == (1, 1) and 'mine.py", line 2' in said
    assert "the policy raised KeyError for module 'filter'" in java_said
