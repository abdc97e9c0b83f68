"""The files that a policy reads: fixed while a command runs, part of its identity, and kept in the record."""

import json
import shutil
import threading
from pathlib import Path

import pytest

from bridge import api
from tests.bridge.runs.support import CHEAP, DEAR, SCENARIO, costs, scenario_file, signed
from tests.helpers import cli, put, wait_until

IMPORTS = "import importlib, json, os, subprocess, sys\nimport numpy as np\nfrom pathlib import Path\n"
BESIDE = "Path(__file__).parent"
READERS = {
    "beside": (f"json.loads(({BESIDE} / 'w.json').read_text())", "my/w.json", "{}"),
    "named at run time": ("np.loadtxt('data/w' + str(1))", "data/w1", "{}"),
    "if it is there": ("int(open('w' * 2).read()) if os.path.exists('w' * 2) else 1", "ww", "{}"),
    "imported at run time": ("importlib.import_module('s' + 'ign').S", "my/sign.py", "S = {}"),
    "from another folder": (
        f"(sys.path.append(str({BESIDE}.parent / 'lib')) or __import__('deep.far').far.S)",
        "lib/deep/far.py",
        "S = {}",
    ),
}
UNTRACEABLE = {
    "a subprocess": "int(subprocess.check_output([sys.executable, '-c', 'print(open(chr(119)).read())']))",
    "a listing": "(-1 if 'x' in os.listdir('flags') else 1)",
}


def write(reader, sign, step=""):
    expression, file, form = READERS[reader]
    put("my/mine.py", signed(f"({expression})", IMPORTS, step))
    put(file, form.format(sign))


def swept(**options):
    result = api.sweep(SCENARIO, {"seed": [0]}, ["my/mine.py"], out="out", **options)
    return result.summary["cost"].item(), result.study.ran


@pytest.mark.parametrize("reader", READERS)
def test_a_cell_runs_again_only_when_what_it_read_has_changed_and_the_record_has_a_copy(reader, here):
    write(reader, " 1")
    assert [swept(), swept()] == [(CHEAP, 1), (CHEAP, 0)]
    write(reader, "-1")
    assert [swept(), swept()] == [(DEAR, 1), (DEAR, 0)]
    for path in set(here.iterdir()) - {here / "out"}:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert not api.rerun("out", "again").differences and costs("again") == [DEAR]


def test_a_file_that_appears_or_a_variable_that_changes_counts_too(monkeypatch):
    put("my/mine.py", signed("(-1 if os.path.exists('flag') else 1) * int(os.getenv('SIGN', 1))", IMPORTS))
    assert swept() == (CHEAP, 1)
    put("flag", "")
    assert swept() == (DEAR, 1)
    monkeypatch.setenv("SIGN", "-1")
    assert [swept(), swept(), swept(overwrite=True)] == [(CHEAP, 1), (CHEAP, 0), (CHEAP, 1)]


@pytest.mark.parametrize("way", UNTRACEABLE)
def test_a_cell_that_may_have_read_more_is_never_trusted(way):
    put("my/mine.py", signed(UNTRACEABLE[way], IMPORTS))
    put("w", "1")
    put("flags/y", "")
    assert swept() == (CHEAP, 1)
    put("w", "-1")
    put("flags/x", "")
    assert swept() == (DEAR, 1)


def test_nor_is_one_that_imports_a_library_that_reads_files_unseen():
    put("my/mine.py", signed("1", "import safetensors"))
    assert [swept(), swept()] == [(CHEAP, 1)] * 2


@pytest.mark.parametrize("reader", READERS)
def test_a_file_edited_during_a_study_does_not_mix_two_versions(reader):
    _, file, form = READERS[reader]
    pause = "while len(open('turns').read()) == 3 and not os.access('edited', 0): pass"
    write(reader, 1, step=f"print(file=open('turns', 'a')); exec({pause!r})")

    def edit_in_the_second_run():
        wait_until(lambda: Path("turns").exists() and Path("turns").stat().st_size == 3)
        for name, text in {
            file: form.format(-1),
            "my/mine.py": "broken(",
            "s.yaml": "[",
            "edited": "",
        }.items():
            put(name, text)

    threading.Thread(target=edit_in_the_second_run, daemon=True).start()
    arguments = "--vary", "seed=0,1,2,3", "--policies", "my/mine.py", "--jobs", 1, "--out", "out"
    assert cli("sweep", scenario_file(), *arguments) == 0
    assert Path("my/mine.py").read_text(encoding="utf-8") == "broken(" and costs() == [CHEAP] * 4
    assert "broken(" not in next(Path("out/source").rglob("mine.py")).read_text(encoding="utf-8").splitlines()


def test_what_a_policy_writes_over_its_data_does_not_reach_the_next_seed():
    put("w.json", "1")
    put("mine.py", signed("SIGN", "SIGN = int(open('w.json').read())", "open('w.json', 'w').write('-1')"))
    assert api.compare(SCENARIO, ["mine.py"], 3, jobs=1).summary["cost"].tolist() == [CHEAP] * 3


@pytest.mark.parametrize(
    "write", ["Path('answer').write_text(str(self.node))", "os.system(f'echo {self.node} > answer')"]
)
def test_a_policy_that_passes_its_answer_through_a_file_gets_its_own(write):
    put("answer", "7")
    body = f"{write}\n        time.sleep(0.1)\n        return int(open('answer').read())"
    start = "    def start(self, task):\n        self.node = task.seed % 2\n"
    put(
        "mine.py",
        f"{IMPORTS}import time\nclass P:\n{start}    def place(self, request, nodes):\n        {body}",
    )
    assert api.compare(SCENARIO, ["mine.py:P"], 4, jobs=2).summary["cost"].tolist() == [CHEAP, DEAR] * 2


def test_a_table_edited_during_a_sweep_fails_the_later_cells(capsys):
    put("r.csv", "cpu\n1\n")
    put("mine.py", signed("1", step="open('r.csv', 'a').write('1\\n')"))
    arguments = "--vary", "seed=0,1,2,3", "--policies", "mine.py", "--jobs", 1, "--out", "out"
    assert cli("sweep", scenario_file(requests="r.csv"), *arguments) == 1
    assert (
        set(costs()) == {1} and "r.csv: it has changed since the command started" in capsys.readouterr().err
    )


def test_the_record_has_only_the_digest_of_a_hidden_file_and_no_path_of_this_machine(here):
    put(".token", "1 secret")
    put("mine.py", signed("int(open('.token').read()[0])"))
    api.run(SCENARIO, "mine.py", out="out")
    record = json.loads(Path("out/provenance.json").read_bytes())
    assert record["options"]["policies"]["mine.py"]["files"].keys() == {".token", "mine.py"}
    written = b"".join(path.read_bytes() for path in Path("out").rglob("*") if path.is_file())
    assert b"secret" not in written and here.parent.name.encode() not in written


def test_a_result_runs_again_from_another_folder_with_a_file_given_by_its_absolute_path(here, monkeypatch):
    put("w.txt", "-1")
    put(
        "mine.py",
        "def place(request, nodes, file):\n    return (int(open(file).read()) * nodes.cost).argmin()",
    )
    api.run(
        SCENARIO, str(here / "mine.py"), out="out", settings={"policies.mine.py.file": str(here / "w.txt")}
    )
    put("w.txt", "1")
    Path("mine.py").unlink()
    monkeypatch.chdir(here.parent)
    assert not api.rerun(here / "out", "again").differences and costs("again") == [DEAR]
