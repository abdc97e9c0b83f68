import csv
import errno
import json

import numpy as np
import pytest

from scenarios.errors import InputError, RunError
from scenarios.files.writing import write_csv, write_json
from scenarios.loading import from_document, load_scenario
from scenarios.results.export import write_scenario
from scenarios.results.folder import ResultFolder


def opened(out, subject="a", **options):
    return ResultFolder(
        out, "run", subject, lambda _, was: was.subject != subject and "it differs", **options
    )


def write(out, text, subject="a", names=("placements.csv",), **options):
    folder = opened(out, subject, **options)
    with folder.writing() as (stage, _):
        for name in names:
            (stage / name).write_text(text, encoding="utf-8")
    return folder.path


def contents(folder):
    return {
        path.name: path.read_text(encoding="utf-8")
        for path in folder.iterdir()
        if path.name != "provenance.json"
    }


def test_the_same_command_replaces_its_own_files_and_no_others(tmp_path):
    write(tmp_path, "old", names=["placements.csv", "curve.csv"])
    (tmp_path / "notes.txt").write_text("mine", encoding="utf-8")
    write(tmp_path, "new")
    assert contents(tmp_path) == {"placements.csv": "new", "notes.txt": "mine"}


def test_another_result_is_replaced_only_on_request(tmp_path):
    write(tmp_path, "old")
    with pytest.raises(InputError, match=r"holds the result of run \(a\)"):
        opened(tmp_path, "b")
    assert contents(write(tmp_path, "new", "b", overwrite=True)) == {"placements.csv": "new"}


def test_numbers_that_the_same_experiment_no_longer_gives_are_kept_aside(tmp_path):
    for rows in ("7,1,0.5", "7,1,0.25\n8,2,0.5", "7,1,0.5\n8,3,0.5"):
        write(tmp_path, f"seed,cost,thinking_time\n{rows}", names=["summary.csv"])
    (kept,) = tmp_path.glob("earlier/*/summary.csv")
    assert "8,2" in kept.read_text(encoding="utf-8") and (kept.parent / "provenance.json").exists()


def test_work_that_resumes_returns_to_its_own_folder_and_passes_over_another_experiments(here):
    folders = [write(None, "x", subject, resumes="usual").name for subject in "abab"]
    assert folders == ["usual", "usual-2"] * 2


def test_a_clash_found_late_loses_neither_side(tmp_path):
    (tmp_path / "curve.csv").write_text("mine", encoding="utf-8")
    with pytest.raises(InputError, match="This time the results are in"):
        write(tmp_path, "new", names=["curve.csv"])
    assert sorted(path.read_text(encoding="utf-8") for path in tmp_path.rglob("curve.csv")) == ["mine", "new"]


def test_a_failure_while_writing_leaves_the_earlier_result(tmp_path):
    write(tmp_path, "old")
    with (
        pytest.raises(RunError, match="No space left"),
        opened(tmp_path).writing() as (stage, _),
    ):
        (stage / "summary.json").write_text("half", encoding="utf-8")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert contents(tmp_path) == {"placements.csv": "old"}


def test_without_out_each_result_gets_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert [write(None, text).name for text in "xy"] == ["run-a", "run-a-2"]


@pytest.mark.parametrize(
    ("change", "message"), [({"version": 3}, "newer"), ({"files": ["../x"]}, "outside the folder")]
)
def test_a_record_that_is_later_or_points_elsewhere_is_refused(tmp_path, change, message):
    record = write(tmp_path, "old") / "provenance.json"
    write_json(record, json.loads(record.read_bytes()) | change)
    with pytest.raises(InputError, match=message):
        write(tmp_path, "new")


def test_text_is_no_formula_and_numbers_are_exact(tmp_path):
    numbers = np.array([-0.1 - 0.2, np.nan, 1e-300, np.inf])
    write_csv(
        tmp_path / "t.csv",
        {"=name": ["=1+1", None, 'a,"b"', "@x"], "x": numbers, "mixed": [-1, "-1", np.nan, True]},
    )
    with (tmp_path / "t.csv").open(encoding="utf-8", newline="") as file:
        assert list(csv.reader(file)) == [
            ["'=name", "x", "mixed"],
            ["'=1+1", "-0.30000000000000004", "-1"],
            ["", "", "'-1"],
            ['a,"b"', "1e-300", ""],
            ["'@x", "inf", "True"],
        ]


def test_a_copy_that_must_be_of_version_1_keeps_its_later_columns(tmp_path):
    scenario = from_document(
        {
            "version": 1,
            "nodes": [{"name": "a"}, {"name": "b", "cores": 2}],
            "paths": [{"gateway": "a", "node": "b"}],  # it does not reach the node that has its name
            "requests": [{"deadline": 0.5, "input_size": 1}],
        }
    )
    assert load_scenario(write_scenario(scenario, tmp_path)).digest == scenario.digest
