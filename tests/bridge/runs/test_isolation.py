"""Every run starts from the policy as it was given, and meets nothing that another run left behind."""

import importlib
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from bridge import api
from bridge.runs import host
from scenarios.errors import InputError, PolicyError
from tests.bridge.runs.support import CHEAP, DEAR, SCENARIO, costs, scenario_file, signed
from tests.helpers import cli, fogbridge, put

SPOILT_BY_USE = "(1 if len(helper.seen) + len(numpy.seen) <= 4 else -1)"
LEAKY = signed(
    SPOILT_BY_USE,
    setup="import helper, numpy\nnumpy.seen = getattr(numpy, 'seen', [])",
    step="helper.seen.append(1); numpy.seen.append(1)",
)


@pytest.fixture
def namesakes():
    for folder, sign in (("a", 1), ("b", -1), (".", 0)):
        put(f"{folder}/config.py", f"SIGN = {sign}")
        put(f"{folder}/policy.py", signed("config.SIGN", step="import config"))


def test_two_policies_each_get_their_own_helper(namesakes, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    specs = ["a/policy.py:place", "b/policy.py:place"]
    assert api.compare(SCENARIO, specs, jobs=1).summary["cost"].tolist() == [CHEAP, DEAR]
    assert [api.run(SCENARIO, spec).summary["cost"][0] for spec in specs] == [CHEAP, DEAR]
    ready = [api.train(SCENARIO, spec) for spec in specs]
    assert [api.run(SCENARIO, each).summary["cost"][0] for each in ready] == [CHEAP, DEAR]
    assert api.compare(SCENARIO, ready).summary["cost"].tolist() == [CHEAP, DEAR]
    assert "config" not in sys.modules


@pytest.mark.parametrize(
    ("jobs", "method", "engine"),
    [
        (1, host.START_METHOD, "builtin"),
        (2, host.START_METHOD, "builtin"),
        (1, "spawn", "builtin"),
        pytest.param(1, host.START_METHOD, "ifogsim", marks=pytest.mark.ifogsim),
        pytest.param(1, "spawn", "ifogsim", marks=pytest.mark.ifogsim),
    ],
)
def test_no_state_passes_from_seed_to_seed_not_even_in_a_library(jobs, method, engine, monkeypatch):
    monkeypatch.setattr(host, "START_METHOD", method)
    put("helper.py", "seen = []")
    put("mine.py", LEAKY)
    summary = api.compare(SCENARIO, ["mine.py", "cheapest"], 3, engine, jobs=jobs).summary
    assert summary["cost"].tolist() == [CHEAP] * 6 and summary["response_time_mean"].tolist() == [2] * 6


def test_torch_is_seeded_whenever_a_policy_imports_it():
    put("mine.py", "def place(request, nodes):\n    import torch\n    return int(torch.randint(8, ()))\n")
    alone = api.run("small", "mine.py", timeout=60).summary["cost"][0]
    assert (
        api.compare("small", ["first=mine.py", "second=mine.py"], jobs=1).summary["cost"].tolist()
        == [alone] * 2
    )


def test_a_function_goes_with_its_modules_as_the_notebook_has_them(monkeypatch):
    put("knobs.py", "SIGN = 1\ncalls = 0\ndef count():\n    global calls\n    calls += 1\n")
    put("late.py", "FACTOR = 0")
    monkeypatch.syspath_prepend(Path.cwd())
    knobs, late = map(importlib.import_module, ("knobs", "late"))
    knobs.SIGN, late.FACTOR = -1, 1

    def place(request, nodes):
        import late

        knobs.count()
        assert knobs.calls == request.row + 1
        return (knobs.SIGN * late.FACTOR * nodes.cost).argmin()

    try:
        assert api.compare(SCENARIO, [place], 3, timeout=30, jobs=1).summary["cost"].tolist() == [DEAR] * 3
        assert knobs.calls == 0
    finally:
        del sys.modules["knobs"], sys.modules["late"]


def test_a_script_needs_no_main_guard_and_may_use_a_cached_function():
    script = (
        "import functools\nfrom bridge import api\n@functools.cache\ndef node():\n    return 1\n"
        "class Mine:\n    def place(self, request, nodes):\n        return 0\n"
        f"print(api.compare({SCENARIO}, [Mine(), lambda request, nodes: node()], 2).summary['cost'].tolist())"
    )
    put("script.py", script)
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, encoding="utf-8", timeout=120)
    assert done.stdout == f"{[float(CHEAP), float(DEAR)] * 2}\n", done.stderr


class Locked:
    def __init__(self):
        self.lock, self.seen = threading.Lock(), 0

    def place(self, request, nodes):
        self.seen += 1
        return int(self.seen > 2)


def test_an_object_that_cannot_be_pickled_still_runs_but_takes_no_timeout():
    result = api.compare(SCENARIO, [Locked(), "cheapest"], 2 if host.START_METHOD == "fork" else 1)
    assert set(result.summary["cost"]) == {CHEAP}
    with pytest.raises(InputError, match="a timeout needs a worker process"):
        api.run(SCENARIO, Locked(), timeout=5)


def test_a_single_run_uses_the_very_object_unless_it_has_a_timeout():
    seen = []
    api.run(SCENARIO, lambda request, nodes: seen.append(request.row))
    assert seen == [0, 1]
    with pytest.raises(PolicyError, match=r"timeout of 0\.3 s.*row=1"):
        api.run(SCENARIO, lambda request, nodes: sum(range(10**18 * request.row)), timeout=0.3)


METHODS = ("__init__", "train", "save", "start", "place")


@pytest.mark.parametrize("method", ["import", *METHODS, "load"])
def test_sys_exit_anywhere_in_a_policy_is_a_failure_with_a_message(method, capsys):
    bodies = "".join(f"    def {name}(self, *given): leave('{name}')\n" for name in (*METHODS, "load"))
    leave = f"import sys\ndef leave(at):\n    at == '{method}' and sys.exit(0)\n"
    put("mine.py", f"{leave}leave('import')\nclass P:\n{bodies}")
    model = ["--model", "mine.py"] * (method == "load")
    assert cli("run", scenario_file(), "--policy", "mine.py:P", *model) == 1
    assert "the policy raised SystemExit" in capsys.readouterr().err


def test_the_timeout_covers_start(capsys):
    put("mine.py", "class P:\n    place = None\n    def start(self, task):\n        sum(range(10**18))\n")
    assert cli("run", scenario_file(), "--policy", "mine.py:P", "--timeout", 0.3) == 1
    assert "(--timeout) in start" in (told := capsys.readouterr().err) and "line 4, in start" in told


def test_a_policy_has_the_terminal_in_a_single_run_and_loses_nothing_that_it_wrote():
    setup = "import atexit\nlog = open('log', 'w')\nsign = int(input())\natexit.register(print, 'goodbye')"
    put("mine.py", signed("sign", setup, step="log.write('x')"))
    done = fogbridge("run", scenario_file(), "--policy", "mine.py", "--out", "out", input="-1\n")
    assert "goodbye" in done.stdout and costs() == [DEAR] and Path("log").read_text(encoding="utf-8") == "xx"
