"""No column or row of a trace is lost in silence."""

import openpyxl
import pytest

from scenarios.errors import InputError
from scenarios.loading import from_document
from tests.helpers import put

pytestmark = pytest.mark.usefixtures("here")

GOOD = "".join(f"{row},{row + 1},7\n" for row in range(20))


def sampled(text, name="t.csv", extra=(), **block):
    if text:
        put(name, text)
    return from_document({"nodes": [{"mips": 1}], "extra": list(extra), "requests": {"trace": name, **block}})


@pytest.mark.parametrize("first", ["arrival", "deadline"])
def test_columns_are_used_carried_or_named_also_when_the_sample_is_a_stored_one(first, monkeypatch):
    text = f"{first},length,Owner,Weight,rack\n1,10,zoé,0.5,r1\n2,20,bob,,r2\nTotal,30,,,\n"
    for _ in range(2):
        scenario = sampled(text, extra=["owner", "weight"], count=2)
        requests = scenario.requests
        rows = zip(requests.length, requests.extra["owner"], map(str, requests.extra["weight"]), strict=True)
        assert set(rows) == {(10, "zoé", "0.5"), (20, "bob", "nan")}
        assert scenario.notes[1:] == (
            "t.csv: columns not read: rack.",
            "t.csv, line 4: left out, as a row of totals.",
        )
        monkeypatch.setattr("scenarios.sources.traces.requests.Scan", None)


@pytest.mark.parametrize("title", ["memroy", "Memory (GB)"])
def test_a_look_alike_is_refused_with_the_line_to_write(title):
    text = f"cpu,{title}\n1,8\n"
    with pytest.raises(InputError) as error:
        sampled(text)
    assert f"columns: {{memory: {title}}}" in str(error.value)
    assert sampled(text, columns={"memory": title}).requests.memory.tolist() == [8]
    assert title in sampled(text, ignore=[title]).notes[1]


def test_unfamiliar_headings_are_listed_and_a_file_with_none_is_read_by_position():
    with pytest.raises(InputError, match=r"headings are id, when, effort\.(.|\n)*columns: {length: HEADING}"):
        sampled("id,when,effort\n1,2,3\n")
    assert sorted(sampled("1,2,3\n4,5,6\n", count=2, columns={"cpu": 2}).requests.cpu) == [2, 5]


def test_a_trace_may_be_a_sheet_and_name_the_gateways():
    book = openpyxl.Workbook()
    for row in [["gateway", "length"], ["north", 5], ["south", 6]]:
        (book["Log"] if "Log" in book else book.create_sheet("Log")).append(row)
    book.active.append([1, 2])
    book.save("t.xlsx")
    scenario = sampled("", "t.xlsx", sheet="Log", count=2)
    names = [scenario.topology.gateways[each] for each in scenario.requests.gateway]
    assert dict(zip(names, scenario.requests.length, strict=True)) == {"north": 5, "south": 6}


def test_a_few_bad_rows_are_left_out_and_counted():
    bad = "-5,1,7\n3,oops,7\n4,inf,7\narrival,cpu,length\n5,1,7,9\n6,,7\n"
    scenario = sampled("arrival,cpu,length\n" + bad + GOOD, count=20)
    assert scenario.requests.cpu.tolist() == list(range(1, 21))
    assert "26 rows: 20 instances drawn" in scenario.notes[0]
    assert "Left out: 5 that cannot be read; 1 with no cpu." in scenario.notes[0]
    assert "The first row that cannot be read is t.csv, line" in scenario.notes[1]


def test_so_is_a_broken_line_of_json_whose_unread_fields_are_named():
    scenario = sampled('{"length": 1, "Who": "a"}\n{"length": 2}\n{"leng', "t.jsonl", count=2)
    assert "1 that cannot be read" in scenario.notes[0] and "not read: who" in scenario.notes[1]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (GOOD + "1,-1,7\n" * 11, "line 22: cpu '-1' is negative. 11 of 31 rows cannot be read"),
        ("1,2 cores,7\n" * 3, "line 2: cpu '2 cores' is not a number. 3 of 3 rows"),
        (GOOD + '1,"1,250",7\n', "line 22: cpu '1,250' is ambiguous"),
    ],
    ids=["many", "all", "ambiguous"],
)
def test_many_bad_rows_and_doubtful_numbers_are_errors(rows, message):
    with pytest.raises(InputError, match=message):
        sampled("arrival,cpu,length\n" + rows)


EVENTS = "collection_id,instance_index,priority,resource_request.cpus,resource_request.memory"


def tiers(scenario):
    requests = scenario.requests
    return {cpu: scenario.topology.tiers[tier] for cpu, tier in zip(requests.cpu, requests.tier, strict=True)}


def test_an_alloc_set_and_its_tasks_do_not_both_count():
    rows = ["1,0,200,8,1,1,0", "2,0,200,3,1,0,1", "3,0,200,1,1,0,0"]
    both = sampled("\n".join([f"{EVENTS},collection_type,alloc_collection_id", *rows]), count=2)
    assert sorted(both.requests.cpu) == [1, 8] and "1 inside an alloc set" in both.notes[0]
    types = sampled("\n".join([f"{EVENTS},collection_type", *(row[:-2] for row in rows)]), count=2)
    assert sorted(types.requests.cpu) == [1, 3] and "1 of an alloc set" in types.notes[0]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        (EVENTS, "7,{0},{0},{1},1"),
        ("job ID,task index,priority,CPU request,memory request", "7,{0},{0},{1},1"),
        ("", "0,,7,{0},55,0,dXNlcg==,3,{0},{1},1,0.1,0"),
    ],
)
def test_the_priorities_of_2011_have_their_own_bands(header, row):
    scenario = sampled("\n".join([header, *(row.format(n, n + 1) for n in range(12))]), count=12)
    assert [tiers(scenario)[n + 1] for n in range(12)] == ["cloud"] * 2 + ["medium"] * 7 + ["edge"] * 3
    assert "read as those of 2011" in " ".join(scenario.notes)


def test_low_priorities_among_those_of_2019_are_free_unless_tiers_says_otherwise():
    text = f"{EVENTS},start_time,time\n1,0,9,1,1,0,50\n2,0,117,2,1,0,70\n"
    scenario = sampled(text, count=2)
    assert tiers(scenario) == {1: "cloud", 2: "medium"} and "not read: start_time, time" in scenario.notes[1]
    changed = sampled(text, extra=["priority"], count=2, tiers={"9": "edge"}, columns={"arrival": "time"})
    assert tiers(changed) == {1: "edge", 2: "medium"} and changed.requests.arrival.tolist() == [0, 20]
    assert changed.requests.extra["priority"].tolist() == [9, 117]
    with pytest.raises(InputError, match="'high' is no priority"):
        sampled(text, tiers={"high": "edge"})


def test_pods_without_times_load_with_their_share_of_gpus():
    header = "name,cpu_milli,memory_mib,num_gpu,gpu_milli\n"
    requests = sampled(header + "a,1000,1024,1,250\nb,2000,1024,4,1000\nc,3000,1024,0,0\n", count=3).requests
    assert dict(zip(requests.cpu, requests.gpu, strict=True)) == {1: 0.25, 2: 4, 3: 0}
    with pytest.raises(InputError, match="tiers: no pod has the qos 'fast'"):
        sampled("name,cpu_milli,memory_mib,qos\na,1,1,LS\n", tiers={"fast": "cloud"})


def test_a_public_traces_columns_may_be_mapped_again_or_ignored():
    text = "name,cpu_milli,memory_mib,num_gpu,qos,creation_time,deadline\na,1000,1,1,BE,5,2\n"
    scenario = sampled(text, columns={"kind": "qos"}, ignore=["num_gpu", "creation_time"])
    requests = scenario.requests
    assert (tiers(scenario), scenario.topology.kinds[requests.kind[0]]) == ({1: "cloud"}, "BE")
    assert (requests.gpu[0], requests.deadline[0]) == (0, 2) and "arrival" in scenario.notes[0]
    with pytest.raises(InputError, match="none of our columns"):
        sampled(f"{EVENTS}\n1,0,9,1,1\n", ignore=["priority"])
