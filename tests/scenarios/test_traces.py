import gzip
import json
import tracemalloc

import numpy as np
import pytest

from scenarios.errors import InputError
from scenarios.loading import from_document

# Each instance has a CPU size of its own, so that it can be recognised. Instance 0 has 50 more events.
EVENTS = [(7, index, (0, 116, 120)[index % 3], (index + 1) / 1000) for index in [*range(60), *[0] * 50]]
FORMS = {
    "dictionary.csv": ",collection_id,instance_index,priority,resource_request\n"
    + "".join(f"0,{c},{i},{p},\"{{'cpus': {cpu}, 'memory': 0.5}}\"\n" for c, i, p, cpu in EVENTS)
    + "0,8,0,0,\n0,9,0,0,\"{'cpus': 0.0, 'memory': 0.5}\"\n",
    "dotted.csv": "collection_id,instance_index,priority,resource_request.cpus,resource_request.memory\n"
    + "".join(f"{c},{i},{p},{cpu},0.5\n" for c, i, p, cpu in [*EVENTS, (8, 0, 0, ""), (9, 0, 0, 0)]),
    "official.json.gz": "".join(
        json.dumps(
            {"collection_id": str(c), "instance_index": str(i), "priority": str(p)}
            | ({} if cpu is None else {"resource_request": {"cpus": cpu, "memory": 0.5}})
        )
        + "\n"
        for c, i, p, cpu in [*EVENTS, (8, 0, 0, None), (9, 0, 0, 0)]
    ),
}


@pytest.fixture
def write(tmp_path):
    def file(name, text):
        (tmp_path / name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
        return str(tmp_path / name)

    return file


def sampled(trace, seed=0, **block):
    return from_document({"seed": seed, "nodes": {}, "requests": {"trace": trace, **block}})


def test_every_form_of_the_google_trace_gives_the_same_sample(write):
    scenarios = [sampled(write(name, text), count=20) for name, text in FORMS.items()]
    assert len({scenario.requests.digest for scenario in scenarios}) == 1
    requests = scenarios[0].requests
    assert requests.tier.tolist() == [(round(cpu * 1000) - 1) % 3 for cpu in requests.cpu]
    for scenario in scenarios:
        assert "112 rows: 20 instances drawn, 20 others for training" in scenario.notes[0]
        assert "1 with an empty request; 1 with no CPU; 70 not drawn" in scenario.notes[0]
        assert "Generated: gateway, response_size, arrival, length." in scenario.notes[0]


def test_an_instance_counts_once_however_many_events_it_has(write):
    trace = write("t.csv", FORMS["dotted.csv"])
    drawn = np.concatenate([sampled(trace, seed, count=15).requests.cpu for seed in range(100)])
    assert 10 < (drawn == 0.001).sum() < 40  # a quarter of the seeds


@pytest.mark.parametrize("block", [{}, {"count": 30}, {"count": 50}, {"count": 500, "repeat": True}])
def test_training_and_evaluation_share_no_instance(write, block):
    scenario = sampled(write("t.csv", FORMS["dotted.csv"]), **block)
    assert len(scenario.requests) == len(scenario.training_requests) == block.get("count", 30)
    assert not set(scenario.requests.cpu) & set(scenario.training_requests.cpu)
    assert "repeat" in block or len(set(scenario.requests.cpu)) == len(scenario.requests)


def test_nor_do_they_when_training_has_its_own_block(write):
    blocks = {
        key: {"trace": write(name, FORMS[name]), "count": 30}
        for key, name in [("requests", "dotted.csv"), ("training_requests", "dictionary.csv")]
    }
    scenario = from_document({"nodes": {}, **blocks})
    assert len({*scenario.requests.cpu, *scenario.training_requests.cpu}) == 60


def test_asking_for_more_than_there_is_says_how_many_there_are(write):
    with pytest.raises(InputError, match="only 60 usable instances; lower count"):
        sampled(write("t.csv", FORMS["dotted.csv"]), count=61)


def test_alibaba_pods_become_leases(write):
    header = "name,cpu_milli,memory_mib,num_gpu,qos,creation_time,deletion_time\n"
    scenario = sampled(
        write("p.csv", header + "a,500,2048,1,LS,10,25\nb,4000,512,0,BE,5,\nc,1,1,0,BE,7,7\n"), count=2
    )
    requests = scenario.requests
    assert np.transpose(
        [requests.arrival, requests.duration, requests.cpu, requests.memory, requests.tier]
    ).tolist() == [
        [0, np.inf, 4, 0.5, 0],
        [5, 15, 0.5, 2, 2],
    ]
    assert "1 with no lifetime" in scenario.notes[0] and not len(scenario.training_requests)


@pytest.mark.parametrize(
    ("name", "text", "cpu"),
    [
        ("m.csv", "sn,cpu_milli,memory_mib\n" + "".join(f"n{i},2000,1024\n" for i in range(300)), 2),
        (
            "m.json.gz",
            '{"machine_id": "1"}\n'
            + "".join(
                f'{{"machine_id": "{i // 2}", "capacity": {{"cpus": 0.5, "memory": 1}}}}\n'
                for i in range(600)
            ),
            0.5,
        ),
    ],
    ids=["alibaba", "google"],
)
def test_machines_are_grouped_in_the_papers_ratio(write, name, text, cpu):
    nodes = {"trace": write(name, text), "cloud": 1, "medium": 1, "edge": 2}
    topology = from_document({"nodes": nodes, "requests": {"count": 5}}).topology
    assert (topology.cpu / cpu).tolist() == topology.memory.tolist() == [240, 15, 4, 4]
    with pytest.raises(InputError, match="needs 503, but has only 300 usable machines"):
        from_document({"nodes": nodes | {"cloud": 2}, "requests": {"count": 5}})


def test_eua_positions_give_great_circle_distances(write):
    nodes = {
        "trace": write("s.csv", "SITE_ID,LATITUDE,LONGITUDE\n1,-61,144\n2,-60,144.1\n"),
        "medium": 0,
        "cloud": 1,
        "edge": 2,
    }
    paths = {"trace": write("u.csv", "Latitude,Longitude\n-60,144\n"), "gateways": 1}
    document = {"nodes": nodes, "paths": paths, "requests": {"count": 5}}
    topology = from_document(document).topology
    km = dict(zip(topology.names, topology.distance[0], strict=True))
    assert (km["site-1"], km["site-2"]) == pytest.approx((111.195, 11.1195 / 2), rel=1e-4)
    within = from_document(document, {"paths.radius": 1}).topology
    assert np.array(within.names)[within.route[0]].tolist() == ["cloud-1", "site-2"]


def test_any_csv_is_read_through_a_mapping(write):
    trace = write("j.csv", "Job;Kind;Millicores\nx;Fast;500\nx;Fast;500\ny;slow;1500,5\nz;slow;\n")
    mapping = {
        "columns": {"id": "Job", "cpu": "Millicores", "tier": "Kind"},
        "tiers": {"fast": "edge", "slow": "cloud"},
    }
    scenario = sampled(trace, count=2, scale={"cpu": 0.001}, **mapping)
    assert dict(zip(scenario.requests.tier, scenario.requests.cpu, strict=True)) == pytest.approx(
        {2: 0.5, 0: 1.5005}
    )
    with pytest.raises(InputError, match="no column 'Milicores'; did you mean 'millicores'"):
        sampled(trace, columns={"cpu": "Milicores", "id": "Job"})


def test_memory_follows_the_sample_and_not_the_file(write):
    peaks = []
    for rows in (100, 10_000, 60_000):  # the first only loads what is imported late
        trace = write(f"{rows}.csv", "id,cpu\n" + "".join(f"{row},1\n" for row in range(rows)))
        tracemalloc.start()
        sampled(trace, count=50)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.3 * peaks[1]


def test_a_stored_sample_is_the_same_and_follows_the_file(write):
    trace = write("g.csv", "gateway,cpu\ng2,1\ng1,2\n")
    document = {"nodes": {}, "paths": {"gateways": 2}, "requests": {"trace": trace, "count": 2}}
    first, again = from_document(document), from_document(document)
    assert (first.requests.digest, first.notes) == (again.requests.digest, again.notes)
    assert dict(zip(again.requests.cpu, again.requests.gateway, strict=True)) == {1: 1, 2: 0}
    write("g.csv", "gateway,cpu\ng2,1\ng1,3\n")
    assert sorted(from_document(document).requests.cpu) == [1, 3]
