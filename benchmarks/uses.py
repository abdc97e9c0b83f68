"""What `benchmarks.commands` times: each feature through each interface, in a small form and a large one."""

import shlex
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import SEED

SMALL, LARGE = 100, 10_000  # requests
EXAMPLES = Path(__file__).parents[1] / "examples"
FILES = {
    "mine.py": (EXAMPLES / "my_policy.py").read_text(encoding="utf-8"),
    "modules.py": (EXAMPLES / "application" / "policy.py").read_text(encoding="utf-8"),
    "watcher.py": """
import numpy as np
class Watcher:
    late = 0
    def place(self, request, nodes):
        return np.where(nodes.fits, nodes.objective, np.inf).argmin()
    def finished(self, request, result):
        self.late += result.late
    def metrics(self, result):
        return {"seen_late": self.late}
""",
    "planner.py": """
import numpy as np
def plan(problem):
    plans = np.random.randint(len(problem.topology), size=(100, len(problem)))
    return plans[problem.evaluate(plans).argmin()]
""",
}
"""They are written to the folder in which the uses run."""

_SIX = "--policies cheapest,round-robin,fdqn,wodrl,priced,optimal"  # which every version has
_OWN_GENERATOR = shlex.quote(str(EXAMPLES / "own_generator.yaml"))
_STALE = "--set 'view={delay: 0.5, hide: [slowdown]}'"
_SLOWDOWN = "--set requests.kinds=4 --set 'slowdown={low: 1, high: 4}'"
_GYM = """
env = api.gym_env(scenario); env.reset(); done = False
while not done: done = env.step(env.action_masks().argmax())[2]
"""
_ZOO = """
env = api.pettingzoo_env(scenario); env.reset()
for _ in range(len(scenario.requests)): env.step(env.last()[0]["action_mask"].argmax())
"""
_RULE = "lambda request, nodes: nodes.fits.argmax()"


class Use(NamedTuple):
    """Each form is the arguments of `python`. Results go to `out`, and those of the use before to `last`."""

    name: str
    small: list[str]
    large: list[str] | None = None
    needs_ifogsim: bool = False


def fogbridge(text: str) -> list[str]:
    return ["-m", "bridge", *shlex.split(text), "--set", f"seed={SEED}", "--out", "out"]


def _sizes(scenario: str) -> list[tuple[str, int]]:
    """The scenario and the number of requests of each form."""
    return [("small", 40) if scenario == "hot-spots" else (scenario, SMALL), (scenario, LARGE)]


def _command(name: str, text: str, large: bool = True) -> Use:
    command, scenario, *options = text.split(" ")
    forms = (
        fogbridge(f"{command} {each} {' '.join(options)} --set requests.count={count}")
        for each, count in _sizes(scenario)[: 1 + large]
    )
    return Use(name, *forms)


def _script(name: str, scenario: str, code: str) -> Use:
    opening = "from bridge import api\nscenario = api.load({!r}, {}, {{'requests.count': {}}})\n"
    return Use(name, *(["-c", opening.format(each, SEED, count) + code] for each, count in _sizes(scenario)))


def _program(name: str, text: str, larger: str | None = None) -> Use:
    return Use(name, fogbridge(text), fogbridge(f"{text} --set {larger}") if larger else None, True)


def _on_last(command: str) -> Use:
    return Use(f"`{command}` of that", *[["-m", "bridge", command, "last", "--out", "out"]] * 2)


FIRST = {
    "`compare hot-spots`": fogbridge("compare hot-spots"),
    "`run offloading --policy greedy`": fogbridge("run offloading --policy greedy"),
}
"""Each as the first command after an install."""

USES = [
    Use("`--help`", ["-m", "bridge", "--help"]),
    _command("`resolve`", "resolve hot-spots"),
    _command("`solve`, cost to 1e-3", "solve hot-spots --gap 1e-3"),
    _command("`solve`, under queues to 50%", "solve offloading --gap 0.5"),
    _command("`run`, a rule, builtin", "run hot-spots --policy cheapest --engine builtin"),
    _command("`run`, a user's policy", "run hot-spots --policy mine.py:place"),
    _command("`run`, links and deadlines", "run deadlines --policy greedy"),
    _command(
        "`run`, stale view, `finished`", f"run offloading --policy watcher.py:Watcher {_STALE} {_SLOWDOWN}"
    ),
    _command("`run`, `min-min` on makespan", "run wodrl-balancing --policy min-min --set objective=makespan"),
    _command("`run`, a user's planner", "run hot-spots --policy planner.py:plan --engine builtin"),
    Use("`run`, a user's generator", fogbridge(f"run {_OWN_GENERATOR} --policy greedy")),
    _command("`train fdqn`, cost", "train hot-spots --policy fdqn", large=False),
    _command("`train wodrl`, cost", "train hot-spots --policy wodrl", large=False),
    _command("`train fdqn`, under queues", "train offloading --policy fdqn", large=False),
    _command("`compare`, two rules", "compare hot-spots --policies cheapest,nearest --engine builtin"),
    _on_last("rerun"),
    _on_last("report"),
    Use(
        "`compare`, a user's policy, 20 seeds", fogbridge("compare small --policies mine.py:place --seeds 20")
    ),
    Use(
        "`compare`, six policies; large is `hot-spots --seeds 4`",
        fogbridge(f"compare small {_SIX}"),
        fogbridge(f"compare hot-spots {_SIX} --seeds 4"),
    ),
    _command("`sweep`, 4 points", "sweep hot-spots --vary paths.gateways=1,2,4,8 --policies cheapest", False),
    _script("`api.run`, a function", "hot-spots", f"api.run(scenario, {_RULE}, 'builtin')"),
    _script(
        "`api.compare`, a function", "hot-spots", f"api.compare(scenario, [{_RULE}], 1, 'builtin').means"
    ),
    _script("Gymnasium, an episode", "hot-spots", _GYM),
    _script("PettingZoo, an episode under queues", "offloading", _ZOO),
    _program("a program, a rule", "run DCNSFog --policy nearest", "fields.numOfCamerasPerArea=32"),
    _program(
        "a program, a user's policy", "run DCNSFog --policy modules.py:place", "fields.numOfCamerasPerArea=32"
    ),
    _program("a program, `compare` with `optimal`", "compare VRGameFog --policies original,optimal"),
    _program("mobility, a user's policy", "run TranslationServiceFog --policy modules.py:place"),
    _program("microservices, a user's policy", "run MicroservicesAppSample1 --policy modules.py:place"),
]
