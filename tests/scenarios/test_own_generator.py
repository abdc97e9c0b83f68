import hashlib
import random
import sys
from pathlib import Path

import numpy as np
import pytest

from scenarios.errors import InputError, describe
from scenarios.loading import from_document, load_scenario
from tests.helpers import cli, put

pytestmark = pytest.mark.usefixtures("here")


def generate(body, seed=5, parameters="seed", top="", **settings):
    put("gen.py", f"import numpy as np\n{top}\ndef make({parameters}):\n    {body}\n")
    requests = {"python": "gen.py:make", **settings}
    return from_document({"seed": seed, "nodes": [{"name": "a"}], "requests": requests})


@pytest.mark.parametrize(
    "body",
    [
        "return [{'arrival': x, 'Input size': 2, 'deadline': d} for x, d in zip(t, (1, None))]",
        "return {'arrival': t, 'Input size': 2, 'deadline': np.array([1, np.nan])}",
        "return pd.DataFrame({'arrival': t, 'input_size': 2, 'deadline': pd.array([1, None], 'Int64')})",
    ],
)
def test_rows_columns_and_frames_give_the_exact_numbers(body):
    draw = "t = np.random.default_rng(seed).random(2) * scale; "
    scenario = generate(draw + body, parameters="seed, scale=1", top="import pandas as pd", scale=3)
    requests = scenario.requests
    assert requests.arrival.tolist() == (np.random.default_rng(5).random(2) * 3).tolist()
    assert (requests.input_size.tolist(), requests.deadline.tolist()) == ([2, 2], [1, np.inf])
    assert not scenario.in_sample


def test_training_gets_another_seed_and_ignoring_it_is_in_sample():
    seeds = [generate("return {'length': [n]}", seed, "n").training_requests.length[0] for seed in range(3)]
    assert len(set(seeds)) == 3
    assert all(2**31 <= seed < 2**32 for seed in seeds)
    assert generate("return {'length': [1]}").in_sample


def test_no_state_is_left_in_modules_or_the_global_generators():
    put("counter.py", "calls = []")
    before = random.getstate(), list(sys.path)
    body = "own.append(1); counter.calls.append(1); "
    body += "return {'length': [len(own), len(counter.calls), random.random()]}"
    for seed in (1, 2):
        scenario = generate(body, seed, top="import counter, random; own = []")
        assert scenario.requests.length.tolist() == [1, 1, random.Random(seed).random()]
    assert before == (random.getstate(), sys.path)
    assert "counter" not in sys.modules


def test_the_file_its_modules_and_its_data_are_inputs():
    put("beside.py", "")
    put("size.txt", "7")
    body = "open('log.txt', 'a').close(); return {'length': Path('size.txt').read_text()}"
    scenario = generate(body, top="import beside; from pathlib import Path")
    files = "gen.py", "beside.py", "size.txt"
    assert scenario.inputs == {name: hashlib.sha256(Path(name).read_bytes()).hexdigest() for name in files}


def test_every_table_may_come_from_a_function_beside_the_scenario():
    Path("study").mkdir()
    put(
        "study/gen.py",
        "def nodes(seed, count): return {'name': [f'n{i}' for i in range(count)]}\n"
        "def paths(seed, nodes): return {'gateway': 'g', 'node': nodes, 'latency': seed}\n"
        "def slow(seed, nodes): return [{'kind': 'k', 'node': nodes[1], 'factor': 3}]\n"
        "def asks(seed, gateways): return {'gateway': gateways, 'kind': 'k', 'mine': 4}\n",
    )
    tables = {"nodes": "nodes, count: 5", "paths": "paths", "slowdown": "slow", "requests": "asks"}
    put(
        "study/s.yaml",
        "extra: [mine]\n" + "".join(f"{k}: {{python: gen.py:{v}}}\n" for k, v in tables.items()),
    )
    scenario = load_scenario("study/s.yaml", 2, {"nodes.count": 2})
    assert scenario.topology.latency.tolist() == [[2, 2]]
    assert scenario.topology.slowdown[1].tolist() == [1, 3]
    assert scenario.requests.extra["mine"].tolist() == [4]


@pytest.mark.parametrize(
    ("body", "keys", "cause"),
    [
        (
            "return [{'length': 1}, {'length': -1}]",
            {},
            "gen.py:make with seed 5, row 1: length '-1' is negative",
        ),
        ("return {'lenght': [1]}", {}, "unknown column 'lenght'; did you mean 'length'"),
        ("return {'length': [1], 'cpu': [1, 2]}", {}, "length has 1, cpu has 2"),
        ("return {'length': np.ones((2, 2))}", {}, "a cell must be one number or name"),
        ("return []", {}, "the table is empty"),
        ("return {'length': []}", {}, "the table is empty"),
        ("pass", {}, "a DataFrame, not NoneType"),
        ("return [1]", {}, "row 0 is of type int"),
        ("return {'length': np.random.default_rng().random(2)}", {}, "it gave two different tables"),
        ("pass", {"parameters": "seed, rate=1", "rat": 2}, "no parameter 'rat'; did you mean 'rate'"),
        ("pass", {"parameters": ""}, "it must take the seed"),
        ("pass", {"parameters": "seed, rate"}, "missing a required argument: 'rate'"),
        ("pass", {"python": "gen.py:mak"}, "defines no function 'mak'; did you mean 'make'"),
        ("pass", {"python": "gone.py:make"}, "gone.py: cannot read it"),
        ("pass", {"python": "gen.py"}, "should be FILE.py:FUNCTION"),
        ("return (", {}, "SyntaxError"),
        ("raise SystemExit(0)", {}, "SystemExit"),
    ],
)
def test_mistakes_are_named(body, keys, cause):
    with pytest.raises(InputError, match=cause):
        generate(body, **keys)


def test_an_exception_shows_only_the_users_frames():
    with pytest.raises(InputError) as caught:
        generate("return 1 / 0")
    told = describe(caught.value)
    assert 'gen.py", line 4, in make\n    return 1 / 0' in told
    assert told.count("File ") == 1


def test_a_result_reruns_without_the_function():
    generate("return {'arrival': np.random.default_rng(seed).random(9)}")
    put("s.yaml", "nodes: [{name: a}]\nrequests: {python: gen.py:make}")
    assert (
        cli("compare", "s.yaml", "--policies", "random", "--seeds", 2, "--engine", "builtin", "--out", "out")
        == 0
    )
    Path("gen.py").unlink()
    assert cli("rerun", "out") == 0
