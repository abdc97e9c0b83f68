"""Programs that fogbridge starts, unedited, in real iFogSim."""

import re
import subprocess
from pathlib import Path

import pytest

from bridge import api
from bridge.jvm.jar import joined
from bridge.programs.launch import REPEATABLE, find_runtime
from bridge.programs.program import Program, ProgramSource
from scenarios.errors import InputError, RunError, describe
from tests.bridge.jvm.support import ROOT
from tests.helpers import cli, put

pytestmark = pytest.mark.ifogsim
FIGURES = ["loop_delay", "loops_completed", "lost_tuples", "network_usage", "energy", "cost"]
SHORT = {"fields.org.fog.utils.Config.MAX_SIMULATION_TIME": 400}
PRELUDE = """
        if (arguments.length > 0 && arguments[0].equals("files")) {
            var file = java.nio.file.Path.of(".\\\\data\\\\n.txt");
            System.out.println("read " + java.nio.file.Files.readString(file) + System.getProperty("my.word")
                + Helper.draw());
            java.nio.file.Files.writeString(file, "changed");
        }
        if (arguments.length > 0 && arguments[0].equals("quits")) {
            return;
        }
        if (arguments.length > 0 && arguments[0].equals("swallows")) {
            try {
                Integer.parseInt("many");
            } catch (Exception e) {
                e.printStackTrace();
            }
        }
        Log.disable();"""


@pytest.fixture
def study(tmp_path, monkeypatch):
    """The example as a user would have it, with Edgewards, a helper class and a data file."""
    monkeypatch.chdir(tmp_path)
    source = (ROOT / "examples" / "application" / "Greenhouse.java").read_text(encoding="utf-8")
    source = source.replace("new ModulePlacementPython", "new org.fog.placement.ModulePlacementEdgewards")
    put("Study.java", source.replace("Greenhouse", "Study").replace("\n        Log.disable();", PRELUDE))
    put("Helper.java", "class Helper { static long draw() { return new java.util.Random().nextLong(); } }")
    put("Unused.java", "this does not compile")
    put("data/n.txt", "seven ")
    return "Study.java"


@pytest.fixture
def data():
    if not find_runtime().data:
        pytest.skip("this iFogSim lacks its data files; run `fogbridge install-ifogsim` again")


def run(program, policy, seed=None, **settings):
    return api.run(program, policy, progress=False, seed=seed, settings=SHORT | settings)


def figures(result):
    return result.summary[FIGURES].to_numpy().tolist()


def test_original_prints_what_the_bare_program_does_with_that_seed():
    runtime, result = (
        find_runtime(),
        api.run("org.fog.test.perfeval.VRGameFog", "original", seed=3, progress=False),
    )
    seeding = [*REPEATABLE, f"-javaagent:{runtime.start}=3"]
    command = [
        runtime.jdk.java,
        *seeding,
        "-cp",
        joined(runtime.libraries),
        "org.fog.test.perfeval.VRGameFog",
    ]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert re.sub("EXECUTION TIME.*", "", result.output) == re.sub("EXECUTION TIME.*", "", printed)
    row = result.rows[0]
    assert row["loop_delay"] == float(re.search(r"DISPLAY\] ---> (\S+)", printed)[1])
    assert row["network_usage"] == float(re.search(r"network usage = (\S+)", printed)[1])


def test_a_program_gets_its_arguments_files_and_seed_and_changes_nothing(study):
    def said(seed):
        result = run(study, "nearest", seed, args=["files"], **{"properties.my.word": "eight "})
        assert result.study.entries[0].run.files["written/data/n.txt"] == b"changed"
        return re.search(r"read seven eight (\S+)", result.output)[1]

    assert said(1) == said(1) != said(2)
    assert Path("data/n.txt").read_text(encoding="utf-8") == "seven "


def test_a_comparison_is_graded_written_and_run_again_without_its_sources(study, capsys):
    put("mine.py", "def place(request, nodes):\n    return nodes.eligible.argmax()\n")
    policies = "original,optimal,mine.py:place"
    assert (
        cli("compare", study, "--policies", policies, "--set", "objective=cost", "--jobs", "1", "--out", "a")
        == 0
    )
    assert "gap are the model's" in capsys.readouterr().out and Path("a/report.html").exists()
    drawing = Path("a/figures/topology.svg").read_text(encoding="utf-8")
    assert "optimal (offline)" in drawing and "level 2" in drawing
    Path(study).unlink(), Path("mine.py").unlink()
    again = api.rerun("a", progress=False)
    original, optimal, mine = again.result.rows
    assert not again.differences and optimal["objective_gap"] == 0 < mine["objective_gap"]
    assert optimal["objective_value"] <= original["objective_value"] and optimal["cost"] < mine["cost"]


def test_a_sweep_varies_a_field_and_a_crash_of_edgewards_spoils_only_the_original():
    settings = {"fields.numOfCamerasPerArea": 6, "fields.org.fog.utils.Config.MAX_SIMULATION_TIME": 60}
    with pytest.raises(api.Incomplete, match="1 of 4 cells failed") as raised:
        api.sweep(
            "DCNSFog", {"fields.numOfAreas": [1, 17]}, ["original", "optimal"], settings=settings, jobs=1
        )
    result = raised.value.result
    assert "at org.fog.placement.ModulePlacementEdgewards" in result.failed["failure"][0]
    # With one area, Edgewards puts 3,600 MIPS on a device of 2,800.
    assert result.summary["overbooked"].tolist() == [1, 0, 0] and result.rows[-1]["decisions"] == 2 * 102


def test_the_model_of_network_usage_is_close_to_the_simulation():
    for policy in ("original", "optimal"):
        row = api.run("VRGameFog", policy, settings={"objective": "network_usage"}, progress=False).rows[0]
        assert row["network_usage"] == pytest.approx(row["objective_value"], rel=0.1)


def test_a_planner_can_score_by_simulation(study):
    scores = {}

    def plan(problem):
        plans = problem.decode([[0.5] * len(problem), [1] * len(problem)])
        scores["seen"] = problem.evaluate(plans, simulate=True)
        return plans[scores["seen"].argmin()]

    row = run(study, plan).rows[0]
    assert row["offline"] and row["loop_delay"] == min(scores["seen"]) < max(scores["seen"])


def test_a_learner_trains_on_the_placement_problem(study):
    result = run(study, "wodrl", **{"policies.wodrl.rounds": 2, "policies.wodrl.effort": 0.05})
    assert len(result.curve) == 2 and result.rows[0]["overbooked"] == 0 and result.rows[0]["in_sample"]


def test_a_placement_class_of_the_users_own_is_taken_over_with_the_same_results(study):
    source, call = Path(study).read_text(encoding="utf-8"), "application, mapping)"
    put(
        "Own.java",
        source.replace("Study", "Own").replace(call, call + " { int seen = currentCpuLoad.size(); }"),
    )
    assert (
        figures(run("Own.java", "cheapest"))
        == figures(run(study, "cheapest"))
        != figures(run(study, "all-cloud"))
    )


def test_a_mapping_is_taken_over_but_for_the_gateways_own_modules():
    placements = run("TwoApps", "nearest").placements
    assert set(placements[placements.outcome == "pinned"].module) == {"client", "client_1"}
    assert "cloud" not in set(placements[placements.module == "concentration_calculator"].node)


def test_the_policy_is_asked_again_at_each_handover(data):
    original, nearest = (run("TranslationServiceFog", policy) for policy in ("original", "nearest"))
    moves = nearest.placements[nearest.placements.module == "processingModule"]
    assert moves.node.tolist()[1:] == re.findall(
        r"Migrating processingModule from \S+ to (\S+)", original.output
    )
    assert len(moves) > 5 and nearest.rows[0]["loop_delay"] == pytest.approx(original.rows[0]["loop_delay"])
    with pytest.raises(InputError, match="for programs on a fixed tree"):
        run("TranslationServiceFog", "optimal")


def test_microservices_are_placed_with_the_resources_then_free(data):
    program, free = "CardiovascularHealthMonitoringApplication", []

    def place(request, nodes):
        free.append((nodes.free_cpu.sum(), request.cpu))
        return (nodes.latency + 1e9 * ~nodes.fits).argmin()

    assert figures(run(program, place)) == figures(
        run(program, "original")
    )  # whose logic also takes the nearest
    assert len(free) == 10 and free[1][0] == pytest.approx(free[0][0] - free[0][1])


def test_a_program_that_swallows_its_exception_is_a_failed_run(study):
    with pytest.raises(RunError, match=r"raised an exception \(exit status 0\)") as raised:
        run(study, "nearest", args="swallows")
    assert "\tat Study.main" in describe(raised.value)


@pytest.mark.parametrize(
    ("program", "settings", "error", "message"),
    [
        ("Study.java", {"args": "quits"}, RunError, "ended before its simulation began"),
        ("Unused.java", {}, InputError, "does not compile"),
        ("org.fog.test.perfeval.VRGameFig", {}, InputError, "VRGameFog"),
        ("DCNSFog", {"fields.numOfArea": 2}, InputError, "it has numOfAreas, numOfCamerasPerArea, CLOUD"),
        ("DCNSFog", {"propertys.a": 2}, InputError, "did you mean 'properties'"),
    ],
)
def test_a_mistake_is_named(study, program, settings, error, message):
    with pytest.raises(error, match=message):
        run(program, "nearest", **settings)


def test_an_object_plans_as_it_was_trained_even_if_it_is_empty():
    class Table(dict):
        def train(self, task):
            self["key"] = 1

        def plan(self, problem):
            return problem.decode([self.get("key", 0)] * len(problem))

    placements = run("VRGameFog", Table()).placements
    assert set(placements["node"][placements["outcome"] == "admitted"]) == {"cloud"}


def test_a_saved_program_of_a_later_format_is_refused(tmp_path):
    (program := ProgramSource("VRGameFog").load({})).write(tmp_path)
    file = tmp_path / program.file_name
    assert Program.read(file).digest == program.digest
    file.write_bytes(file.read_bytes().replace(b'"version": 1', b'"version": 2'))
    with pytest.raises(InputError, match="program format version 2 is newer"):
        Program.read(file)
