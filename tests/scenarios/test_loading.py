import json

import jsonschema
import numpy as np
import pytest

from scenarios.errors import InputError
from scenarios.files.yamlfile import read_yaml
from scenarios.loading import BUNDLED, bundled_names, from_document, load_scenario
from scenarios.results.export import write_scenario
from tests.helpers import ROOT, build, fogbridge, random_scenario

PLAIN = "nodes:\n  - {name: a, cpu: 2}\nrequests:\n  - {cpu: 1}\n"
BOMB = "a0: &a0 [x, x, x, x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}, *a{n}]\n" for n in range(30)
)


@pytest.fixture
def load(tmp_path):
    def read(text, **options):
        (path := tmp_path / "s.yaml").write_text(text, encoding="utf-8")
        return load_scenario(path, **options)

    return read


def test_names_stay_as_typed_and_exponents_are_numbers(load):
    names = ["no", "01", "1.10", "null", "2024-01-02", "1e3"]
    scenario = load(
        "nodes:\n" + "".join(f"- {{name: {name}, cpu: 1e-5}}\n" for name in names) + "requests: [{cpu: 010}]"
    )
    assert list(scenario.topology.names) == names
    assert (scenario.topology.cpu[0], scenario.requests.cpu[0]) == (1e-5, 10)


def test_anchors_and_merges_work(load):
    scenario = load(
        "nodes:\n- &a {name: a, cpu: 2, mips: 5}\n- {<<: *a, name: b, cpu: 3}\nrequests: [{cpu: 1}]"
    )
    assert (scenario.topology.cpu.tolist(), scenario.topology.mips.tolist()) == ([2, 3], [5, 5])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLAIN + "objectve: cost", "line 5: objectve: unknown key; did you mean 'objective'"),
        (PLAIN + "seed: 1\nseed: 2", "line 6: the key 'seed' is repeated"),
        (PLAIN + "version: 3\nnew_key: 1", "line 5: scenario format version 3 is newer"),
        (PLAIN + "seed: -1", "line 5: seed: should be greater than or equal to 0"),
        (
            PLAIN + "  - {cpu: 1, duraton: 3}",
            r"line 5: requests\[1\]: unknown column 'duraton'; did you mean 'duration'",
        ),
        (PLAIN + "  - {cpu: .nan}", r"line 5: requests\[1\]: cpu '.nan' is not a number"),
        (PLAIN + "  - {cpu: 1, tier: clowd}", "line 5: .*tier 'clowd' is unknown; did you mean 'cloud'"),
        (PLAIN + "paths: [{gateway: g, node: b}]", "line 5: .*node 'b' is unknown"),
        (PLAIN + "paths: [{gateway: g, node: a}, {gateway: g, node: a}]", "duplicate row"),
        (PLAIN + "paths: {gateways: 2}", "the column 'gateway' is missing"),
        (
            PLAIN.replace("cpu: 1", "cpu: 1, gateway: g2") + "paths: {gateways: 1}",
            "line 4: .*gateway 'g2' is unknown",
        ),
        ("nodes: {}\nrequests:\n  cuont: 5", "line 3: requests.cuont: unknown key; did you mean 'count'"),
        ("nodes: {load: {egde: 1}}\nrequests: {count: 5}", "line 1: nodes.load.*'edge'"),
        ("nodes: {}\nrequests: []", "line 2: requests: the table is empty"),
        ("nodes: {}", "requests: Field required"),
        ("nodes: {}\nrequests: {count: 1e12}", "requests.count: should be less than or equal to"),
        ("nodes: {edge: 19000}\nrequests: {count: 4000000}", "too many requests x nodes"),
        ("nodes: !!python/object/apply:os.getcwd []", "line 1: the tag .* is not allowed"),
        ("nodes:\n\t- a", "line 2: not valid YAML.*tabs"),
        ("", "not a scenario file"),
        pytest.param(BOMB, "expands to more than the limit", id="aliases"),
        pytest.param("nodes: " + "[" * 100, "nested deeper than the limit", id="nesting"),
        ("nodes: &a [*a]", "names no finished anchor"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_line(load, text, message):
    with pytest.raises(InputError, match=rf"s\.yaml.*{message}"):
        load(text)


def test_explicit_requests_without_a_training_table_are_in_sample(load):
    assert load(PLAIN).in_sample
    assert not load(PLAIN + "training_requests: [{cpu: 2}]").in_sample


def test_overrides_change_and_remove_keys():
    scenario = load_scenario(
        "small", 3, {"requests.count": 7, "paths.gateways": None, "policies.a.py:B.c": 1}
    )
    assert (scenario.seed, len(scenario.requests), len(scenario.topology.gateways)) == (3, 7, 10)
    assert scenario.settings == {"a.py:B": {"c": 1}}


@pytest.mark.parametrize(
    "scenario",
    [
        load_scenario("small"),
        random_scenario(1, requests=20, leases=True),
        build(
            [{"name": name, "cpu": 1} for name in ("=1+1", "'=x", 'a,"b"', "-")],
            [{"cpu": 0.1, "gateway": "@g"}],
        ),
    ],
)
def test_a_written_scenario_loads_back_to_the_same_arrays(scenario, tmp_path):
    again = load_scenario(write_scenario(scenario, tmp_path))
    for table in ("topology", "requests", "training_requests"):
        assert getattr(again, table).digest == getattr(scenario, table).digest
    assert (again.name, again.seed, again.in_sample) == (scenario.name, scenario.seed, scenario.in_sample)


def test_bundled_scenarios_have_their_stated_sizes():
    sizes = {name: len(load_scenario(name).requests) for name in bundled_names()}
    assert sizes == {
        "small": 40,
        "hot-spots": 5000,
        "fdqn-table2": 40000,
        "wodrl-balancing": 20000,
        "offloading": 4000,
        "deadlines": 6000,
    }


def test_the_published_schema_is_current_and_judges_files_as_we_do():
    schema = json.loads((ROOT / "docs" / "scenario.schema.json").read_bytes())
    assert schema == json.loads(fogbridge("schema").stdout), (
        "run: fogbridge schema > docs/scenario.schema.json"
    )
    for path in [
        *BUNDLED.glob("*.yaml"),
        ROOT / "examples/first.yaml",
        ROOT / "examples/own_data/scenario.yaml",
    ]:
        jsonschema.validate(read_yaml(path).data, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"nodes": [{"name": "a", "cpus": 1}], "requests": "r.csv"}, schema)
    jsonschema.validate({"extra": ["cpus"], "nodes": [{"name": "a", "cpus": 1}], "requests": "r.csv"}, schema)


def test_streams_are_separate():
    base = {"nodes": {}, "paths": {}, "requests": {"count": 200}}
    first, wider = from_document(base), from_document(base, {"paths.gateways": 20, "requests.skew": 1})
    assert first.requests.digest == from_document(base).requests.digest != first.training_requests.digest
    assert first.requests.digest != from_document(base, {"seed": 1}).requests.digest
    np.testing.assert_array_equal(first.requests.cpu, wider.requests.cpu)
    np.testing.assert_array_equal(first.requests.arrival, wider.requests.arrival)
    np.testing.assert_array_equal(first.topology.latency, wider.topology.latency[:10])
