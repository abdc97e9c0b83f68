"""Every column is used, carried or named; positions; totals; workbooks."""

import json

import openpyxl
import pytest

from bridge import api
from scenarios.errors import InputError
from scenarios.files.yamlfile import parse_yaml
from scenarios.loading import from_document, load_scenario

NODES = [{"name": "a", "cpu": 99, "memory": 99}]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def requests(tmp_path):
    def read(content, top=None, **block):
        (tmp_path / "r.csv").write_text(content, encoding="utf-8")
        table = {"csv": "r.csv", **block} if block else "r.csv"
        return from_document({"nodes": NODES, "requests": table, **(top or {})})

    return read


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save("book.xlsx")


def test_a_column_is_used_carried_or_named(requests):
    scenario = requests("id,cpu,Owner,weight\n1,2,ann,3\n", {"extra": ["weight"]})
    assert (scenario.requests.cpu[0], scenario.requests.extra["weight"][0]) == (2, 3)
    assert scenario.notes == ("r.csv: columns not read: id, Owner.",)
    listed = from_document({"nodes": NODES, "requests": [{"cpu": 1}, {"cpu": 1, "Owner": "ann"}]})
    assert listed.notes == ("scenario: requests: columns not read: Owner.",)


@pytest.mark.parametrize(
    ("title", "ours"),
    [
        ("memroy", "memory"),
        ("Memory (GB)", "memory"),
        ("RAM MB", "memory"),
        ("MI", "length"),
        ("TaskLength", "length"),
        ("arrival_time", "arrival"),
        ("lease", "duration"),
        ("Input file size [MB]", "input_size"),
    ],
)
def test_a_lookalike_is_refused_with_a_line_that_mends_it(requests, title, ours):
    with pytest.raises(InputError, match=f"did you mean '{ours}'") as refusal:
        requests(f"cpu,{title}\n1,8\n")
    line = parse_yaml(str(refusal.value).splitlines()[1], "").data
    assert getattr(from_document({"nodes": NODES} | line).requests, ours).tolist() == [8]
    assert title in requests(f"cpu,{title}\n1,8\n", ignore=[title]).notes[0]


def test_a_mapping_does_not_hide_a_slip_but_another_word_gets_only_a_hint(requests):
    with pytest.raises(InputError, match=r"columns: \{cpu: cpu, memory: memroy\}"):
        requests("cpu,memroy\n1,8\n", columns={"cpu": "cpu"})
    assert "RAM (if it is memory" in requests("cpu,RAM\n1,8\n", columns={"cpu": "cpu"}).notes[0]


def test_a_slip_in_one_row_of_a_list_is_refused():
    with pytest.raises(InputError, match=r"requests\[1\]: unknown column 'memroy'"):
        from_document({"nodes": NODES, "requests": [{"memory": 1}, {"memroy": 1}]})


def test_version_1_says_that_it_does_not_read_later_columns(requests):
    scenario = requests("cpu,deadline,gpu_cost\n1,2,3\n", {"version": 1})
    assert not scenario.requests.uses("deadline")
    assert "deadline (read from version: 2), gpu_cost" in scenario.notes[0]


def test_unfamiliar_headings_are_listed(requests):
    with pytest.raises(InputError, match=r"headings are Wann, Wie viel.*\n.*columns: \{length: HEADING\}"):
        requests("Aufträge\nWann;Wie viel\n1,5;2\n")


@pytest.mark.parametrize(
    "saved",
    [
        "gateway,2,300\nb,4,600\n",
        "gateway 2   300\n b 4 600 \n",
        "gateway;2,0;300\nb;4,0;600\n",
        "My tasks\n\ngateway,2,300\nb,4,600\n",
        "Job,When,How much\na,2,300\nb,4,600\n",
        "Job,x,x\na,2,300\nb,4,600\nTotal,6,900\n",
    ],
)
def test_positions_need_no_header(requests, saved):
    table = requests(saved, columns={"arrival": 2, "length": 3}).requests
    assert (table.arrival.tolist(), table.length.tolist()) == ([2, 4], [300, 600])


def test_a_bad_first_row_is_no_header(requests):
    with pytest.raises(InputError, match="line 1: length '3x' is not a number"):
        requests("1,3x\n2,4\n", columns={"length": 2})
    with pytest.raises(InputError, match="no column 3; it has 2"):
        requests("1,3\n", columns={"length": 3})


def test_lists_with_only_mi_and_mips(requests, tmp_path):
    (tmp_path / "n.txt").write_text("500\n2000\n", encoding="utf-8")
    nodes = {"csv": "n.txt", "columns": {"mips": 1}, "defaults": {"queue": "fifo", "cores": 2}}
    scenario = requests("Length MI\n1000\n4000\n", {"nodes": nodes}, columns={"length": 1})
    topology = scenario.topology
    assert (topology.names, topology.mips.tolist(), topology.cores[1]) == (("n1", "n2"), [500, 2000], 2)
    assert (scenario.requests.length.tolist(), scenario.notes) == ([1000, 4000], ())


@pytest.mark.parametrize("saved", ["VM ID,mips\n7,1\n", "mips,id\n1,7\n", ",mips\nv7,1\n"])
def test_an_id_names_a_node(tmp_path, saved):
    (tmp_path / "n.csv").write_text(saved, encoding="utf-8")
    assert from_document({"nodes": "n.csv", "requests": [{"cpu": 1}]}).topology.names[0].endswith("7")


def test_columns_that_only_share_a_word_with_ours_are_no_error(requests):
    titles = "Response time, cpu_time, gpu_type, DDL (if it is deadline, say so)."
    assert requests("length,Response time,cpu_time,gpu_type,DDL\n1,1,1,x,1\n").notes[0].endswith(titles)


def test_tiers_are_translated(requests):
    scenario = requests("cpu,Class\n1,Fog\n1,cloud\n", columns={"tier": "Class"}, tiers={"fog": "edge"})
    assert [scenario.topology.tiers[code] for code in scenario.requests.tier] == ["edge", "cloud"]


@pytest.mark.parametrize("count", [2, 2000, 4500])
def test_a_row_of_totals_is_no_request(requests, count):
    scenario = requests("id,cpu\n" + "".join(f"{row},2\n" for row in range(count)) + f"Total,{2 * count}\n")
    assert len(scenario.requests) == count
    assert f"r.csv, line {count + 2}: left out, as a row of totals." in scenario.notes


@pytest.mark.parametrize(
    "saved",
    [
        "cpu\n1\n2\n3\n",
        "kind,cpu\nfft,1\nfft,1\nmean,1\n",
        "kind,cpu\nfft,1\nsum,1\n",
        "kind,cpu\nfft,1\nfft,2\ntotal,7\n",
        "id,cpu\na,1\nb,2\n,4\n",
    ],
)
def test_rows_that_only_resemble_totals_stay(requests, saved):
    assert len(requests(saved).requests) == saved.count("\n") - 1


def test_a_workbook_reads_like_its_csv_files(requests):
    rows = [["Tasks of May"], [], [None, "cpu", "length"], [None, 0.5, 1234.567], [None, "2", 10]]
    workbook(Notes=[["hello"]], Tasks=rows, Nodes=[["name", "cpu"], [7, 99]])
    for sheet in ("tasks", 2):
        scenario = from_document({"nodes": "book.xlsx", "requests": {"csv": "book.xlsx", "sheet": sheet}})
        assert scenario.topology.names == ("7",)
        assert scenario.requests.digest == requests("cpu,length\n0.5,1234.567\n2,10\n").requests.digest
    with pytest.raises(InputError, match="no sheet 'Task'; did you mean 'Tasks'"):
        from_document({"nodes": NODES, "requests": {"csv": "book.xlsx", "sheet": "Task"}})


def test_a_workbook_loses_nothing_in_silence(tmp_path):
    workbook(Cover=[["Our data"]], May=[["cpu"], [1]], June=[["cpu"], [2]])
    assert (
        "May is read as requests; `sheet:` chooses another: Cover, June"
        in from_document({"nodes": NODES, "requests": "book.xlsx"}).notes[0]
    )
    for cell, cause in (("=1+1", "is a formula with no saved value"), ("#DIV/0!", "is not a number")):
        workbook(May=[["cpu", "duration"], [1, cell]])
        with pytest.raises(InputError, match=f"sheet May, row 2: duration .* {cause}"):
            from_document({"nodes": NODES, "requests": "book.xlsx"})
    (tmp_path / "book.xlsx").write_bytes(b"cpu\n1\n")
    with pytest.raises(InputError, match="not an Excel workbook"):
        from_document({"nodes": NODES, "requests": "book.xlsx"})


@pytest.fixture
def project(tmp_path):
    """A scenario in a folder of its own, and an `r.csv` both there and in the working folder."""
    (tmp_path / "in").mkdir()
    files = {
        "in/s.yaml": "nodes: n.csv\nrequests: r.csv",
        "in/n.csv": "name,cpu,rack\na,9,x",
        "in/r.csv": "cpu\n1",
        "r.csv": "cpu,owner\n2,ann",
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content, encoding="utf-8")
    return tmp_path


def test_a_file_in_a_setting_is_relative_to_the_working_folder(project):
    assert load_scenario("in/s.yaml").requests.cpu.tolist() == [1]
    for given in ("r.csv", project / "r.csv", {"csv": "r.csv"}, {"trace": "r.csv", "count": 1}):
        scenario = load_scenario("in/s.yaml", overrides={"requests": given, "training_requests": "in/r.csv"})
        assert (scenario.requests.cpu.tolist(), scenario.topology.names) == ([2], ("a",))
    assert (
        "r.csv" in load_scenario("small", overrides={"requests.trace": "r.csv", "requests.count": 1}).inputs
    )


def test_a_sweep_says_each_note_once_and_records_it(project, capsys):
    vary = {"requests": ["in/r.csv", "r.csv"]}
    result = api.sweep("in/s.yaml", vary, ["cheapest"], 2, "builtin", "out", jobs=1)
    said = capsys.readouterr().err
    notes = json.loads((result.folder / "provenance.json").read_bytes())["notes"]
    assert [note.split()[-1] for note in notes] == ["rack.", "owner."]
    assert [said.count(note) for note in notes] == [1, 1]


def test_a_file_in_a_sweep_file_is_relative_to_that(project):
    plan = "scenario: s.yaml\npolicies: [cheapest]\nsweeps: {a: {vary: {requests: [r.csv]}}}"
    (project / "in/plan.yaml").write_text(plan, encoding="utf-8")
    result = api.sweep("in/plan.yaml", engine="builtin", jobs=1, progress=False)
    assert set(result.study.inputs) == {"in/n.csv", "in/r.csv"}
    assert [point.labels for point in result.experiment.points] == [{"requests": "r.csv"}]
