"""Generated nodes can hold a trace's requests, and what no node can hold is said."""

import json
from pathlib import Path

import numpy as np
import pytest

from bridge import api
from scenarios.errors import WARNING
from scenarios.loading import from_document
from tests.helpers import cli, put, random_document

pytestmark = pytest.mark.usefixtures("here")


def pods(seed=0, count=300, lifetime=100):
    """Short-lived, and one of them far larger than the rest."""
    rng = np.random.default_rng(seed)
    rows = [
        f"p{n},{rng.integers(1, 9) * 1000},{rng.integers(1, 40) * 1024},{1 + 7 * (n == 5)},LS,{n},"
        f"{n + rng.integers(1, lifetime)}\n"
        for n in range(count)
    ]
    put("pods.csv", "name,cpu_milli,memory_mib,num_gpu,qos,creation_time,deletion_time\n" + "".join(rows))
    return {"trace": "pods.csv", "count": count}


def warnings(scenario):
    return " ".join(note for note in scenario.notes if note.startswith(WARNING))


def test_each_resource_is_sized_for_its_peak():
    scenario = from_document({"nodes": {"edge": 3, "load": 0.8}, "requests": pods()})
    topology, requests = scenario.topology, scenario.requests
    now = requests.arrival[:, None]
    held = (requests.arrival <= now) & (now < requests.arrival + requests.duration)
    peaks = (held @ requests.demand(topology).T).max(axis=0)
    assert topology.resources == ("cpu", "memory", "gpu")
    assert peaks / topology.capacity[:, topology.tier == 2].sum(axis=1) == pytest.approx([0.8] * 3)
    assert "peak load" not in warnings(scenario)


def test_no_node_is_too_small_for_a_request_and_the_lighter_load_is_said():
    scenario = from_document({"nodes": {}, "requests": pods(lifetime=5)})
    assert scenario.topology.capacity[:, -1].tolist() == [8, 39, 8]
    assert "peak load is less than nodes.load (edge 0." in warnings(scenario)
    assert api.run(scenario, "cheapest", "builtin").rows[0]["admitted"] == 300


def test_real_machines_have_their_gpus_only_where_requests_need_some():
    put("m.csv", "sn,cpu_milli,memory_mib,gpu,model\n" + "".join(f"m{n},9000,99000,2,T4\n" for n in range(8)))
    nodes = {"trace": "m.csv", "cloud": 0, "medium": 0, "edge": 2}
    scenario = from_document({"nodes": nodes, "requests": pods()})
    assert scenario.topology.gpu.tolist() == [8, 8] and "m.csv: columns not read: model." in scenario.notes
    assert from_document({"nodes": nodes, "requests": {"count": 5}}).topology.resources == ("cpu", "memory")


@pytest.mark.parametrize("seed", range(12))
def test_the_requests_that_fit_nowhere_are_counted(seed):
    scenario = from_document(random_document(seed, requests=12, nodes=5, gateways=3, load=4))
    topology, requests = scenario.topology, scenario.requests
    fits = (requests.demand(topology)[:, :, None] <= topology.capacity[:, None, :]).all(axis=0)
    nowhere = ~(fits & topology.eligible[requests.gateway, requests.tier]).any(axis=1)
    counts = [int(note.split()[1]) for note in scenario.notes if "fit nowhere" in note]
    assert sum(counts) == nowhere.sum()


@pytest.mark.parametrize(
    "command",
    [
        "resolve",
        "run --policy cheapest --engine builtin",
        "compare --policies cheapest --seeds 2 --engine builtin --jobs 1",
        "sweep --policies cheapest --vary nodes.0.cpu=2,3 --engine builtin --jobs 1",
    ],
)
def test_every_command_warns_and_keeps_it_in_the_record(command, capsys):
    put("t.csv", "cpu,tier\n1,edge\n5,edge\n1,cloud\n")
    document = {
        "nodes": [{"name": "near", "cpu": 2}, {"name": "far", "cpu": 9}],
        "paths": [{"gateway": "g", "node": "near"}],
        "requests": {"trace": "t.csv", "count": 3},
    }
    put("s.yaml", json.dumps(document))
    name, *options = command.split()
    assert cli(name, "s.yaml", *options, "--out", "out") == 0
    said, record = capsys.readouterr(), Path("out/provenance.json").read_text(encoding="utf-8")
    for text in [said.err, record, *([] if name == "resolve" else [" ".join(said.out.split())])]:
        assert text.count("1 of 3 requests fit nowhere: they are larger than every node") == 1
        assert "their gateway reaches no node of their tier (1 cloud)" in text
        assert "1 of 2 nodes are out of every gateway's reach (far)" in text
        assert "processor utilisation follow from those, and are not the trace's" in text
    if name == "run":
        assert cli("rerun", "out") == 0 and "t.csv gives no lengths" in capsys.readouterr().out


def test_resolve_shows_the_load_of_each_tier_in_use(capsys):
    requests = [{"arrival": at, "cpu": 1, "length": 300, "duration": 1.5} for at in range(4)]
    put("s.yaml", json.dumps({"nodes": [{"cpu": 4, "mips": 500, "cores": 2}], "requests": requests}))
    assert cli("resolve", "s.yaml") == 0
    header, *rows = capsys.readouterr().out.splitlines()[2:]
    assert header.endswith("peak load  processor load")
    assert [row.split() for row in rows] == [["edge", "1", "4", "0.5", "0", "0.5", "0.3"]]
